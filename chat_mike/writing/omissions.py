"""What a reply may not leave out. "Delivery is free" follows from "Delivery is free for members", and is false."""

import re
from itertools import takewhile

from .words import YEAR, Case, Text, word_set

# What a summary may leave out like any word: 1867, 2,500, 1.7, 19th, 3-4, U.S., &.
ORDINARY_LITERAL = re.compile(r"\d[\d,]*([.–-]\d+)?(st|nd|rd|th|s)?|([a-zA-Z]\.)+[a-zA-Z]|&")
LIMITING_WORDS = word_set("if unless except excluding only prohibited forbidden banned")
QUALIFIERS = word_set("must should may might some usually sometimes rarely seldom")
BACK_REFERENCES = word_set("it its they their")
DEFINITE = word_set("the this these your our")
HISTORY_OR_DEFINITION = re.compile(rf"\b(was|were|had|{YEAR.pattern}|is (a|an|the))\b")
PERMISSIONS = word_set("can may")
# Signs that a passage says what people get, pay or have to do.
TERMS = re.compile(
    r"\b(you|your|must|shall|should|free|per|gets?|receives?|covered|allowed|permitted|entitled|eligible|required"
    r"|needs?|ha(s|ve) to|limit|within|for \d+|provided that|subject to|as long as|apart from|other than)\b|[$£€¥]\d",
    re.IGNORECASE,
)
CHOICES_AND_DUTIES = word_set("or may might must should")  # small words that cannot be spared
LINKING_VERBS = Text("lasts costs takes holds means").content  # "is" says the same
FEW_WORDS = 10  # So short a sentence has no word to spare.
SECOND_SENTENCE = re.compile(r"[a-z\d]{2}[.!?] [A-Z]")  # A passage has one only where it leans on the other.
ASKS_FOR_NUMBER = re.compile(r"(and )?(when|how (?!(do|does|did|can|to|should|is|are)\b)|what (time|year|size|number))")
ASKS_FOR_NAME = re.compile(r"(and )?(who|where)\b")


def loses_a_symbol(case: Case) -> bool:
    """A word that lost a character, as "Łódź" does in "odz", cannot be told from a new word. So all must be there."""
    return any(not ORDINARY_LITERAL.fullmatch(word) for word in case.passage.literals - case.reply.literals)


def limiting_clauses(text: Text) -> list[Text]:
    return [clause for clause in text.clauses if clause.is_negative or clause.has_any(LIMITING_WORDS)]


def widens_a_rule(case: Case) -> bool:
    """As "Items cannot be returned" does, of "Sale items cannot be returned"."""
    return any(clause.content - case.reply.content for clause in limiting_clauses(case.passage))


def omits_the_answer(case: Case) -> bool:
    question = case.question.sentences[-1].text.lower()
    return bool(
        (ASKS_FOR_NUMBER.match(question) and case.passage.numbers - case.reply.numbers)
        or (ASKS_FOR_NAME.match(question) and case.passage.names - set(case.reply.lower))
    )


def drops_a_qualifier(case: Case) -> bool:
    """As "It causes drowsiness" does, of "It may cause drowsiness"."""
    dropped = QUALIFIERS.difference(case.reply.lower)
    followers = zip(case.passage.lower, case.passage.stems[1:], strict=False)
    return any(word in dropped and stem in case.reply.content for word, stem in followers)


def drops_a_condition(case: Case) -> bool:
    """No list of words finds every condition, so what people will act on must be kept whole."""
    dropped = case.passage.content - case.reply.content - LINKING_VERBS
    dropped |= CHOICES_AND_DUTIES.intersection(case.passage.lower).difference(case.reply.lower)
    return bool(dropped - _replaced_subject(case)) and _may_be_acted_on(case)


def _replaced_subject(case: Case) -> set[str]:
    """The words that a reply's opening "It" or "They" stands for, if a reader can tell what it means.

    That is so where the question or the title has named them, or where they are one definite noun.
    """
    passage, reply = case.passage, case.reply
    if not BACK_REFERENCES.intersection(reply.lower[:2]):
        return set()
    kept = set(reply.lower) - DEFINITE
    subject = Text(" ".join(takewhile(lambda word: word not in kept, passage.lower)))
    is_named = subject.content <= case.question.content | case.title.content
    is_one_noun = len(subject.content) == 1 and DEFINITE.intersection(passage.lower[:1])
    return subject.content if is_named or is_one_noun else set()


def _may_be_acted_on(case: Case) -> bool:
    passage, asked = case.passage, case.question.content
    if TERMS.search(passage.text) or SECOND_SENTENCE.search(passage.text):
        return True
    if HISTORY_OR_DEFINITION.search(passage.text):
        return False
    grants = passage.has_any(PERMISSIONS) and case.reply.has_any(PERMISSIONS)
    is_the_answer = len(asked & case.source.content) >= len(asked - case.source.content)
    return grants or is_the_answer or len(passage.words) <= FEW_WORDS
