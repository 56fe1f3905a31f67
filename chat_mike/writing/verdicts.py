"""A reply's yes or no. "Yes, the warranty lasts two years" follows from its passage, and is false if asked of five."""

import re

from .entailment import Judge
from .omissions import limiting_clauses
from .words import AUXILIARIES, YES, Case, Text, word_set

NO = word_set("nope nah")
# These mean yes or no only in a clause of their own: "Of course, ...", "That's right.", "Not really."
ASSENT = word_set("sure course absolutely certainly definitely indeed exactly correct right true ok okay really answer")
ASSENT_STEMS = Text(" ".join(ASSENT)).content
PRONOUNS = word_set("i we you he she it they there")
DOUBTS = word_set("if whether wonder wondering confirm check verify")
OPEN_QUESTION = re.compile(r"(what|when|where|which|who|why|how)\b(?! about)", re.IGNORECASE)
MIN_CERTAINTY = 0.9  # for a yes or no that answers a question, since a false one does the most harm
MAX_CONTRADICTION = 0.5  # for a yes that only nods to a remark


def verdicts(reply: Text) -> set[bool]:
    """True for a yes, False for a no, in whichever words: "Sure!", "It does.", "No, ...", "You can't."."""
    found = {True} if reply.has_any(YES) else set()
    if reply.has_any(NO) or (reply.lower[:1] == ["no"] and PRONOUNS.intersection(reply.lower[1:2])):
        found.add(False)
    for clause in reply.clauses:
        if clause.content <= ASSENT_STEMS and (clause.is_negative or clause.has_any(ASSENT | AUXILIARIES)):
            found.add(not clause.is_negative)
    return found


def is_borne_out(verdict: bool, case: Case, judge: Judge) -> bool:
    if verdict and limiting_clauses(case.passage):
        return False
    if any(map(may_ask_yes_or_no, case.question.sentences)):
        return answers_question(verdict, case, judge)
    # To a remark, a yes is only a nod. It must not nod to what the passage denies.
    return (
        verdict
        and case.question.numbers <= case.source.numbers
        and judge(case.source.text, case.question.text).contradiction < MAX_CONTRADICTION
    )


def may_ask_yes_or_no(sentence: Text) -> bool:
    """People type "dogs allowed" for a question, so only an open question and a closed remark are known not to."""
    if AUXILIARIES.intersection(sentence.lower[:1]) or sentence.has_any(DOUBTS):
        return True
    return not (OPEN_QUESTION.match(sentence.text) or sentence.text.endswith((".", "!")))


def answers_question(verdict: bool, case: Case, judge: Judge) -> bool:
    """Only a plain question, all of whose words the passage speaks of. In doubt, quoting costs little."""
    question = case.question
    is_plain = AUXILIARIES.intersection(question.lower[:1]) and not question.is_negative and "or" not in question.lower
    if not (is_plain and question.content and question.content <= case.source.content):
        return False
    judgement = judge(case.source.text, statement(question))
    if verdict:
        return judgement.entailment >= MIN_CERTAINTY
    # "Sale items cannot be returned" is no answer to "Can I return items?".
    is_as_narrow = all(clause.content <= question.content for clause in limiting_clauses(case.passage))
    return is_as_narrow and judgement.contradiction >= MIN_CERTAINTY


def statement(question: Text) -> str:
    """Near enough for an entailment model: "Can I park?" gives "I can park", and "Is tea free?" gives "tea free"."""
    verb, subject, *rest = question.words
    return " ".join([subject, verb.lower(), *rest] if subject.lower() in PRONOUNS else [subject, *rest])
