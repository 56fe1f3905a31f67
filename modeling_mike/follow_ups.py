"""An English utterance as a question that stands alone, since pretrained readers know no conversation.

| Before                      | Utterance           | Form     | Restated                     |
|-----------------------------|---------------------|----------|------------------------------|
| What is the Danube?         | How long is it?     | pronoun  | How long is Danube?          |
| How long is the Amazon?     | And the Danube?     | ellipsis | How long is the Danube?      |
| How do I set a timeout?     | What's the default? | short    | timeout: What's the default? |

A long message has the form "preamble": its closing question is the plain one, and the whole of it the restated.

A restatement is a guess. The selector reads it beside the plain question, and learns how far to trust each form.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from .pools import Entry
from .words import content_words, names, stem, stems

MAX_WORDS = 40  # of a question, as read
PREAMBLE_WORDS = 20  # a longer message is read for its closing question
SHORT_WORDS = 2  # with so few content words, a question may have left its subject out
ELLIPSIS_WORDS = 6
SUBJECT_WORDS = 4
SIBLING_SIMILARITY = 0.2  # of word vectors, as between "kettle" and "blender"

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_SECTION_NUMBER = re.compile(r"^\d[\d.]*\.\d* ")
_PRONOUN = re.compile(
    r"\b(?:(?P<person>he|she|him|his|her)|it|its|they|them|their)\b"
    r"|\b(?:that|this|those|these|one|there)\b(?: one)?(?=\W*$| (?:be|is|are|to|for|in|on|with|off|mean|work|cost)\b)",
    re.IGNORECASE,
)
# An "it" that stands for nothing, as in "Is it safe to ...", or for something in an earlier clause of the message.
_LEANS_ON_NOTHING = re.compile(r"\b(?:is it|it is|it's|does it|will it) \w+ (?:to|that|if)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;!?] | (?:and|but|so|if|when) ")
_PREPOSITIONS = ("for", "on", "in", "at", "with", "without", "to", "from", "by", "after", "before", "during")
_POSSESSIVES = ("its", "their", "his")
_ELLIPSIS = re.compile(
    r"(?:(?:ok|okay|thanks|and|but|so)\W+)*(?:(?:what|how) about|same for|and)\s+"
    r"(?!(?:what|how|who|when|where|why|which|is|are|was|were|do|does|did|can|will|should|then)\b)(?P<new>.+?)\W*",
    re.IGNORECASE,
)

WordVectors = Callable[[Sequence[str]], Tensor]  # [words, width], each of length 1


class Query(NamedTuple):
    plain: str
    restated: str  # the same as `plain` where nothing was left out
    form: str | None = None

    @property
    def best_guess(self) -> str:
        """Pronouns and ellipses nearly always lean on the past; a question that is merely short often does not."""
        return self.restated if self.form in ("pronoun", "ellipsis") else self.plain

    @property
    def whole(self) -> str:
        """A whole question in as many of the user's own words as can be."""
        return self.restated if self.form == "ellipsis" else self.plain


class Past(NamedTuple):
    """What an utterance can lean on."""

    question: str = ""  # the previous one, as restated
    pick: Entry | None = None  # the last sentence that was picked
    declined: bool = False  # the previous question got no sentence
    topic: str = ""


def restate_last(
    utterances: Sequence[str], picks: Sequence[Entry | None], topic: str, word_vectors: WordVectors
) -> Query:
    """The last of the utterances. Each earlier one has its pick, and may itself lean on those before it."""
    past = Past(topic=topic)
    for utterance, pick in zip(utterances[:-1], picks, strict=True):
        asked = restate(utterance, past, word_vectors)
        question = asked.best_guess if stems(asked.plain) else past.question
        past = Past(question, pick or past.pick, declined=pick is None, topic=topic)
    return restate(utterances[-1], past, word_vectors)


def restate(utterance: str, past: Past, word_vectors: WordVectors) -> Query:
    message = " ".join(utterance.split()[-3 * MAX_WORDS :])
    question = closing_question(message)
    plain = as_question(question)
    if question != message:
        return Query(plain, as_question(message), "preamble")
    ellipsis = _ELLIPSIS.fullmatch(question)
    if ellipsis and past.question and len(ellipsis["new"].split()) <= ELLIPSIS_WORDS and not _PRONOUN.search(question):
        return Query(plain, as_question(substitute(past.question, ellipsis["new"], word_vectors)), "ellipsis")
    pronoun = leaning_pronoun(plain)
    subject = subject_in_hand(past, person=bool(pronoun and pronoun["person"]))
    if not subject or stems(subject) <= stems(plain):
        return Query(plain, plain)
    if pronoun:
        subject += "'s" if pronoun[0].lower() in _POSSESSIVES else ""
        return Query(plain, plain[: pronoun.start()] + subject + plain[pronoun.end() :], "pronoun")
    if len(content_words(plain)) <= SHORT_WORDS:
        return Query(plain, f"{subject}: {plain}", "short")
    return Query(plain, plain)


def closing_question(message: str) -> str:
    """A short message whole; of a long one, the last sentence with a question mark, or else the last."""
    if len(message.split()) <= PREAMBLE_WORDS:
        return message
    sentences = _SENTENCE_END.split(message)
    return next((sentence for sentence in reversed(sentences) if sentence.endswith("?")), sentences[-1])


def as_question(text: str) -> str:
    """With a capital and a question mark, so that how people type changes no score."""
    text = " ".join(text.split()[-MAX_WORDS:]).rstrip("?!. ")
    return f"{text[:1].upper()}{text[1:]}?"


def leaning_pronoun(question: str) -> re.Match[str] | None:
    pronoun = _PRONOUN.search(question)
    if not pronoun or _LEANS_ON_NOTHING.search(question):
        return None
    *earlier_clauses, _ = _CLAUSE_END.split(question[: pronoun.start()])
    return None if len(content_words(" ".join(earlier_clauses))) > 1 else pronoun


def headings(title: str) -> list[str]:
    """Outermost first, from "Kettle > Care" or "Canada: Geography"."""
    return title.replace(" > ", ": ").split(": ")


def subject_in_hand(past: Past, person: bool) -> str:
    """What the previous question and its answer both name; failing that, what either does."""
    title, text = (past.pick.title, past.pick.text) if past.pick else (past.topic, "")
    asked = names(past.question) if person else content_words(past.question)
    in_title, in_text = ([word for word in asked if stem(word) in stems(part)] for part in (title, text))
    heading = content_words(_SECTION_NUMBER.sub("", headings(title)[0 if person else -1]))
    choices = (in_title, asked, heading) if past.declined else (in_title, in_text, heading, asked)
    return " ".join(next(filter(None, choices), [])[-SUBJECT_WORDS:])


def substitute(question: str, new: str, word_vectors: WordVectors) -> str:
    """`question` with `new` in place of the word or name that is most like it, or else of its last."""
    question, opening = question.rstrip("?"), new.split()[0].lower()
    old_words = [word for word in content_words(question) if stem(word) not in stems(new)]
    new_words = [word for word in content_words(new) if stem(word) not in stems(question)]
    if not (old_words and new_words):
        return f"{question} {new}"
    old_names = names(question)
    similarity = (word_vectors(old_words) @ word_vectors(new_words).T).amax(1)
    if names(f"and {new}"):
        similarity += similarity.new_tensor([SIBLING_SIMILARITY * (word in old_names) for word in old_words])
    has_sibling = similarity.max() >= SIBLING_SIMILARITY
    if opening in _PREPOSITIONS and not has_sibling:
        return f"{question.rpartition(f' {opening} ')[0] or question} {new}"
    sibling = old_words[int(similarity.argmax()) if has_sibling else -1]
    name = "|".join(old_names) if sibling in old_names else sibling
    return re.sub(rf"\b(?:(?:{name}) )*{sibling}(?: (?:{name}))*\b", " ".join(new_words), question, count=1)
