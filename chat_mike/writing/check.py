"""The check on every writer's reply: word overlap times entailment, and rules for the faults that this score misses."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from math import sqrt
from statistics import fmean

from .seam import Passage
from .words import Text

MIN_SCORE = 0.6  # chosen on BEGIN's validation split, with benchmarks/begin.py
MAX_CONTRADICTION, MAX_EXTRA_CHARACTERS, MIN_WORDS, FEW_WORDS = 0.5, 200, 4, 10

ORDINARY_LITERAL = re.compile(r"\d[\d,]*([.–-]\d+)?(st|nd|rd|th|s)?|([a-zA-Z]\.)+[a-zA-Z]|&")  # 2,500, 19th, U.S.
YEAR_OR_CODE = re.compile(r"(1[5-9]|20)\d\d|[a-z]+\d+")
BOUND = re.compile(  # These are the stems of words that limit a number, as in "up to 5" and "between 3 and 5".
    r"than|up|least|most|over|under|abov|below|within|befor|after|until|about|around|near|approxim|m..imum|everi|\d.*"
)
STEP_BREAK = re.compile(r"[.;] |\b(?:and|then|once|before|after|until)\b")
NEGATION = re.compile(r"(?i)\b(?:no|not(?! only)|never|none|nothing|nobody|nowhere|neither|nor|without)\b")
QUALIFIED = re.compile(r"\b((?:must|should|may|might|some|usually|sometimes|rarely|seldom|before|after) (\w+))")
LIMIT = re.compile(rf"{NEGATION.pattern}|\b(if|unless|except|excluding|only|prohibited|forbidden|banned)\b")
TERMS = re.compile(  # A passage says what people get, pay or have to do, or has a sentence that may limit another.
    r"(?i)\b(if|unless|except|excluding|prohibited|forbidden|banned|you|must|shall|should|free|gets?|receives?|covered"
    r"|allowed|permitted|entitled|eligible|required|needs?|ha(s|ve) to|limit|subject to|as long as)\b"
    r"|[$£€¥]\d|\w\w\. (?-i:[A-Z])"
)
RULING = re.compile(rf"{NEGATION.pattern}|\b(only|your|can|may|per|within|for \d+)\b")  # in the reply's own claim
HISTORY_OR_DEFINITION = re.compile(r"\b(was|were|had|is (a|an|the)|(1[5-9]|20)\d\d)\b")
ASIDE = re.compile(r" \([^()]*\)")
ELABORATION = re.compile(r", (which|including|such as|for example|according to)\b(?!.*\b(only|but|when)\b)[^;]*")
LINKING_VERBS = Text("lasts costs takes holds means")  # "Is" says the same.
YES_OR_NO = re.compile(
    r"(?i)\b(yes|yeah|yep|yup|nope)\b|(^|[.!,] )((that|it|they|we|you|there|is|are|do|does|can|will|not?|of course"
    r"|sure|absolutely|certainly|definitely|indeed|correct|right|true) ?)+([.!,]|$)"
)
QUESTION = re.compile(  # People also ask with no question mark, or in a few keywords.
    r"(?i)\?|\b(if|whether|does)\b|\b(is|are|do|did|can|may|will|has|have) (i|it|you|we|they|there)\b"
    r"|^(is|are|was|were|do|did|can|could|may|will|would|should|must|has|have)\b|^(\S+ ){,7}\S*\w$"
)
OPEN_QUESTION = re.compile(
    r"(?i)(\w+, )?((do|can) you (know|tell me) )?(wh(?!ether)\w+|how)\b(?! about|.*\band (is|are|do|does|can)\b)"
    r"|(oh,? )?really\?"
)
ASKS_FOR_NUMBER = re.compile(r"(?i)(^|[.!?,] |know |me )when\b|\b(how (many|much|long|old)|what (time|year))\b")

Inference = Callable[[str, str], dict[str, float]]  # an `Entailment`


def fault(question: str, passage: Passage, reply: str, infer: Inference) -> str | None:
    """Say what is wrong with the reply, in words that go on from "The reply", or return None if it passes."""
    if reply == passage.text:
        return None
    if len(reply) > len(passage.titled) + MAX_EXTRA_CHARACTERS:
        return "says more than the source"
    if broken := next(broken_rules(*map(Text, (question, passage.title, passage.text, passage.titled, reply))), None):
        return broken
    if YES_OR_NO.search(reply) and infer(passage.titled, question)["contradiction"] > MAX_CONTRADICTION:
        return "agrees with what the source denies"
    return "does not follow from the source" if score(passage.titled, reply, infer) < MIN_SCORE else None


def score(source: str, reply: str, infer: Inference) -> float:
    """Multiply the share of the reply's words that the source has by the root of the chance that the reply follows."""
    known = set(Text(source).stems)
    return fmean([stem in known for stem in Text(reply).stems] or [0]) * sqrt(infer(source, reply)["entailment"])


def broken_rules(question: Text, title: Text, passage: Text, source: Text, reply: Text) -> Iterator[str]:
    """Name each rule that the reply breaks. The `source` is the passage and its title together."""
    if reply.literals - source.literals or reply.numbers - source.numbers or reply.names - source.content:
        yield "has a number, name, code or symbol that the source lacks"
    if not all(map(ORDINARY_LITERAL.fullmatch, Text(ASIDE.sub("", passage.text)).literals - reply.literals)):
        yield "loses a code or symbol"
    if _changes_a_quantity(source, reply):
        yield "changes a number's unit, limit or owner"
    if not _only_informs(passage) and _reorders_steps(passage, reply):
        yield "changes the order of steps"
    if _answers_yes_or_no(question, source, reply):
        yield "has a yes or a no that the source does not give"
    if len(NEGATION.findall(reply.text)) != len(NEGATION.findall(passage.text)):
        yield "adds or drops a negation"
    dropped = [word for both, word in QUALIFIED.findall(passage.text.lower()) if both not in reply.text.lower()]
    if set(Text(" ".join(dropped)).stems).intersection(reply.stems):
        yield "drops a word such as may, must or before"
    if len(reply.words) < MIN_WORDS or "?" in reply.text or {"i", "my"} & set(reply.stems) - set(source.stems):
        yield "is not a whole statement, or speaks of itself"
    if _drops_a_condition(question, title, passage, source, reply):
        yield "leaves out a condition, or what was asked for"


def _only_informs(passage: Text) -> bool:
    return bool(HISTORY_OR_DEFINITION.search(passage.text)) and not TERMS.search(passage.text)


def _changes_a_quantity(source: Text, reply: Text) -> bool:
    """The word before a number may change, unless it is a limit or belongs to another number."""
    known = source.quantities()
    for label, number, unit in reply.quantities():
        has_no_unit = YEAR_OR_CODE.fullmatch(number)
        labels = {own for own, same, own_unit in known if same == number and (has_no_unit or own_unit == unit)}
        is_bound = BOUND.fullmatch(label) or all(map(BOUND.fullmatch, labels))
        if label not in labels and (is_bound or label in {own for own, _, _ in known if own}):
            return True
    return False


def _reorders_steps(passage: Text, reply: Text) -> bool:
    steps = [step for part in STEP_BREAK.split(passage.text) if len(step := Text(part).content) > 1]
    own = [step.difference(*(other for other in steps if other is not step)) & reply.content for step in steps]
    places = [[reply.stems.index(stem) for stem in step] for step in own if step]
    return any(max(first) > min(second) for first, second in pairwise(places))


def _answers_yes_or_no(question: Text, source: Text, reply: Text) -> bool:
    """A yes may only nod to a remark. A word that is taken from the question, and not from the source, is a yes too."""
    questions = filter(QUESTION.search, re.split(r"(?<=[.!?]) ", question.text))
    asked = Text(" ".join(each for each in questions if not OPEN_QUESTION.match(each)))
    if YES_OR_NO.search(reply.text):
        return bool(asked.words or LIMIT.search(source.text) or question.numbers - source.numbers)
    return bool(reply.content & asked.content - source.content)


def _drops_a_condition(question: Text, title: Text, passage: Text, source: Text, reply: Text) -> bool:
    """No list of words finds every condition, so a claim that people will act on must be kept whole."""
    has_terms = TERMS.search(passage.text)
    claim = passage if has_terms else Text(ELABORATION.sub("", passage.text))
    dropped = claim.content - reply.content - LINKING_VERBS.content
    if reply.stems[:1] in (["it"], ["they"]):  # It may stand for one definite noun, or for what has been named.
        subject = passage.content.intersection(takewhile(lambda stem: stem not in reply.stems[1:2], passage.stems))
        is_one_noun = len(subject) == 1 and passage.stems[0] in ("the", "your")
        dropped -= subject if is_one_noun or subject <= question.content | title.content else set()
    if _only_informs(passage) and not NEGATION.search(reply.text):  # It stays true with fewer details.
        asks_for_name = {"who", "where"}.intersection(question.stems) and dropped & passage.names
        lacks_a_name = asks_for_name and reply.names <= question.content | title.content
        return bool(lacks_a_name or (ASKS_FOR_NUMBER.search(question.text) and passage.numbers and not reply.numbers))
    is_the_answer = len(question.content & source.content) >= len(question.content - source.content)
    is_acted_on = has_terms or RULING.search(reply.text)
    return bool(dropped and (is_acted_on or is_the_answer or len(passage.words) <= FEW_WORDS))
