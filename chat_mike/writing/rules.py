"""The part of the check that compares words. It catches what an entailment model lets through, and costs nothing."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .seam import Passage
from .words import FUNCTION_WORDS, Text, is_number, word_set

# What a summary may leave out like any word: 1867, 2,500, 1.7, 19th, 3-4, U.S., &.
ORDINARY_LITERAL = re.compile(r"\d[\d,]*([.–-]\d+)?(st|nd|rd|th|s)?|([a-zA-Z]\.)+[a-zA-Z]|&")
YEAR = re.compile(r"(1[5-9]|20)\d\d")
BOUND = re.compile(r"\b(than|up to|least|most|over|under|above|below|within|before|after|until|about|around|nearly)$")
OPEN_END = re.compile(r"(\S+ )?or (more|less|fewer|over|under|above|below|\w+er)\b")
LIMITS = word_set("if unless except only prohibited forbidden banned")
MIN_WORDS = 4
FIRST_PERSON = word_set("i me my")
ASKS_FOR_NUMBER = re.compile(r"(and )?(when|how (?!(do|does|did|can|to|should|is|are)\b)|what (time|year|size|number))")
ASKS_FOR_NAME = re.compile(r"(and )?(who|where)\b")


class Case(NamedTuple):
    question: Text
    passage: Text
    source: Text  # the passage with its title
    reply: Text

    @classmethod
    def read(cls, question: str, passage: Passage, reply: str) -> "Case":
        return cls(Text(question), Text(passage.text), Text(passage.titled), Text(reply))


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
                has_unit = after and after[0] not in FUNCTION_WORDS and not YEAR.fullmatch(word)
                unit = clause.words[place + 1].removesuffix("s") if has_unit else ""  # in its case: mW is not MW
                yield Quantity(bound[0] if bound else "", word, unit)


def limiting_clauses(text: Text) -> list[Text]:
    return [clause for clause in text.clauses if clause.is_negative or clause.has_any(LIMITS)]


def invents_a_literal(case: Case) -> bool:
    return not (case.reply.literals <= case.source.literals and case.reply.numbers <= case.source.numbers)


def invents_a_name(case: Case) -> bool:
    return not case.reply.names <= set(case.source.lower)


def opens_with_a_new_word(case: Case) -> bool:
    """Its capital letter proves nothing, so it may be a name, or a verdict such as "Affirmative"."""
    openings = [Text(word) for sentence in case.reply.sentences for word in sentence.words[:1] if word[0].isupper()]
    return any(opening.content - case.source.content for opening in openings)


def loses_a_symbol(case: Case) -> bool:
    """A word that lost a character, as "Łódź" does in "odz", cannot be told from a new word. So all must be there."""
    return any(not ORDINARY_LITERAL.fullmatch(word) for word in case.passage.literals - case.reply.literals)


def changes_a_quantity(case: Case) -> bool:
    """As "up to five working days" does in "five working days" and in "up to five days"."""
    known = set(quantities(case.source))
    return not set(quantities(case.reply)) <= known


def changes_a_negation(case: Case) -> bool:
    return case.reply.is_negative != case.passage.is_negative


def widens_a_rule(case: Case) -> bool:
    """Entailment models accept "Items cannot be returned" from "Sale items cannot be returned"."""
    return any(clause.content - case.reply.content for clause in limiting_clauses(case.passage))


def speaks_for_itself(case: Case) -> bool:
    return (case.reply.has_any(FIRST_PERSON) and not case.passage.has_any(FIRST_PERSON)) or "?" in case.reply.text


def is_a_fragment(case: Case) -> bool:
    """A bare "Warsaw" takes its meaning from the question, so the passage can bear it out when it is wrong."""
    return len(case.reply.words) < MIN_WORDS or not case.reply.content


def omits_the_answer(case: Case) -> bool:
    question = case.question.sentences[-1].text.lower()
    return bool(
        (ASKS_FOR_NUMBER.match(question) and case.passage.numbers - case.reply.numbers)
        or (ASKS_FOR_NAME.match(question) and case.passage.names - set(case.reply.lower))
    )


# Each with the words that users see, which go on from "The reply".
RULES: dict[Callable[[Case], bool], str] = {
    invents_a_literal: "has a number, code or symbol that the source lacks",
    invents_a_name: "has a name that the source lacks",
    loses_a_symbol: "loses a code or symbol",
    changes_a_quantity: "changes a number's unit or limit",
    changes_a_negation: "adds or drops a negation",
    widens_a_rule: "leaves out part of a rule",
    speaks_for_itself: "speaks of itself or asks a question",
    opens_with_a_new_word: "says more than the source",
    is_a_fragment: "is not a whole statement",
    omits_the_answer: "leaves out what was asked for",
}
