"""The part of the check that compares words. It catches what an entailment model lets through, and costs nothing."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from .omissions import drops_a_condition, drops_a_qualifier, loses_a_symbol, omits_the_answer, widens_a_rule
from .words import AUXILIARIES, FUNCTION_WORDS, YEAR, Case, Text, is_number, word_set

# What limits a number: before it, as in "up to 5", or after it, as in "5 kg or less".
BOUND = re.compile(
    r"\b(than|up to|least|most|over|under|above|below|within|before|after|until|about|around|nearly|approximately"
    r"|every|(maximum|minimum)( of)?|\d+( and| to| or)?)$"
)
OPEN_END = re.compile(r"(\S+ )?or (more|less|fewer|over|under|above|below|\w+er)\b")
YEAR_OR_CODE = re.compile(rf"{YEAR.pattern}|[a-z]+\d+")
SEQUENCE = word_set("before after afterwards until first next finally later")
STEP_BREAK = re.compile(rf"[.;] |\b(?:and|then|once|{'|'.join(sorted(SEQUENCE))})\b", re.IGNORECASE)
MIN_WORDS = 4  # of a whole statement
FIRST_PERSON = word_set("i me my")


class Quantity(NamedTuple):
    """Such as Quantity("within", "30", "day")."""

    bound: str
    number: str
    unit: str


def quantities(text: Text) -> Iterator[Quantity]:
    for clause in text.clauses:
        for place, word in enumerate(clause.lower):
            if is_number(word):
                before, after = clause.lower[max(place - 2, 0) : place], clause.lower[place + 1 : place + 4]
                bound = BOUND.search(" ".join(before)) or OPEN_END.match(" ".join(after))
                has_unit = after and after[0] not in FUNCTION_WORDS and not YEAR_OR_CODE.fullmatch(word)
                unit = clause.words[place + 1].removesuffix("s") if has_unit else ""  # in its case: mW is not MW
                yield Quantity(bound[0] if bound else "", word, unit)


def invents_a_literal(case: Case) -> bool:
    return not (case.reply.literals <= case.source.literals and case.reply.numbers <= case.source.numbers)


def invents_a_name(case: Case) -> bool:
    return not case.reply.names <= set(case.source.lower)


def echoes_the_question(case: Case) -> bool:
    """Asked "Has it a timer?", "It has a lid and a timer" is a yes that the source never gave."""
    asks_yes_or_no = any(AUXILIARIES.intersection(sentence.lower[:1]) for sentence in case.question.sentences)
    return asks_yes_or_no and bool((case.reply.content & case.question.content) - case.source.content)


def opens_with_a_new_word(case: Case) -> bool:
    """Its capital letter proves nothing, so it may be a name, or a verdict such as "Affirmative"."""
    openings = [Text(word) for sentence in case.reply.sentences for word in sentence.words[:1] if word[0].isupper()]
    return any(opening.content - case.source.content for opening in openings)


def changes_a_quantity(case: Case) -> bool:
    """As "up to five working days" does in "five working days" and in "up to five days"."""
    known = set(quantities(case.source))
    return not set(quantities(case.reply)) <= known


def moves_a_number(case: Case) -> bool:
    """As "physics in 1911" does, of "physics in 1903 and chemistry in 1911"."""
    known, stated = (
        {(label, word) for label, word in pairwise(text.content_in_order) if is_number(word)}
        for text in (case.passage, case.reply)
    )
    return not dict(known).keys().isdisjoint(label for label, _ in stated - known)


def reorders_steps(case: Case) -> bool:
    """Whatever joins two steps, they must stay in their order. Nor may "after" take the place of "before"."""
    places = {stem: place for place, stem in reversed(list(enumerate(case.reply.stems)))}
    parts = [Text(part).content_in_order for part in STEP_BREAK.split(case.passage.text)]
    counts = Counter(stem for part in parts for stem in set(part))
    own = ([places[stem] for stem in part if counts[stem] == 1 and stem in places] for part in parts if len(part) > 1)
    is_reordered = any(max(first) > min(second) for first, second in pairwise(filter(None, own)))
    return is_reordered or not SEQUENCE.intersection(case.reply.lower) <= set(case.source.lower)


def changes_a_negation(case: Case) -> bool:
    """A further one may be the "No," of an answer, which `verdicts` judges."""
    kept, known = case.reply.negations, case.passage.negations
    return kept < known or (kept > 0 and known == 0)


def speaks_for_itself(case: Case) -> bool:
    return (case.reply.has_any(FIRST_PERSON) and not case.passage.has_any(FIRST_PERSON)) or "?" in case.reply.text


def is_a_fragment(case: Case) -> bool:
    """A bare "Warsaw" takes its meaning from the question, so the passage can bear it out when it is wrong."""
    return len(case.reply.words) < MIN_WORDS or not case.reply.content


# Each with the words that users see, which go on from "The reply".
RULES: dict[Callable[[Case], bool], str] = {
    invents_a_literal: "has a number, code or symbol that the source lacks",
    invents_a_name: "has a name that the source lacks",
    loses_a_symbol: "loses a code or symbol",
    changes_a_quantity: "changes a number's unit or limit",
    moves_a_number: "gives a number to the wrong thing",
    reorders_steps: "changes the order of steps",
    changes_a_negation: "adds or drops a negation",
    widens_a_rule: "leaves out part of a rule",
    speaks_for_itself: "speaks of itself or asks a question",
    opens_with_a_new_word: "says more than the source",
    echoes_the_question: "says more than the source",
    is_a_fragment: "is not a whole statement",
    omits_the_answer: "leaves out what was asked for",
    drops_a_qualifier: "drops a word such as may, must or usually",
    drops_a_condition: "leaves out words that may be a condition",
}
