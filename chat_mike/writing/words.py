"""A text as the check reads it: words, of which some must be copied exactly."""

import re
import unicodedata
from functools import cached_property
from typing import NamedTuple

from Stemmer import Stemmer

from modeling_mike.english import STOP_WORDS


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


NEGATIONS = word_set("no not never none nothing nobody nowhere neither nor without")
NUMBER_WORDS = word_set(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    dozen half quarter once twice"""
)
YES = word_set("yes yeah yea yep yup")
AUXILIARIES = word_set("is are was were do does did has have had can could will would shall should may might must")
# A search can ignore these, but they change what a statement says: "some items", "before noon", "you need a permit".
MEANINGFUL = word_set(
    """some any each every all both other another same own one ones else anyone anything much many more too very just
    still about after before during off out over than through up if then because while again ever next now
    need want get gets got go know tell like done dont doesnt didnt isnt arent cant wont s t d m u"""
)
FUNCTION_WORDS = STOP_WORDS - MEANINGFUL
WITHOUT_CONTENT = FUNCTION_WORDS | NEGATIONS | YES

PLAIN_PUNCTUATION = str.maketrans("‘’“”—", "''\"\" ")
OPENING_MARKS, CLOSING_MARKS = "(\"'", ")\"'.,;:!?"
INCHES_OR_FEET = re.compile(r"\d+([./]\d+)?[\"']")
CONTRACTION = re.compile(r"(?<=\w)'(s|m|re|ve|ll|d)\b", re.IGNORECASE)
NEGATIVE_CONTRACTION = re.compile(r"\b(?:(can)(?:not|'t)|(\w+)n't)\b", re.IGNORECASE)
PLAIN_WORDS = re.compile(r"[a-zA-Z']+(-[a-zA-Z']+)*")
INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
YEAR = re.compile(r"(1[5-9]|20)\d\d")
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+")
CLAUSE_BREAK = re.compile(r"(?<=[.!?,;:])\s+|\s[-–]\s")


class Text:
    """`Text("It can't exceed <5 µm.").words == ["It", "can", "not", "exceed", "<5", "µm"]`"""

    def __init__(self, text: str) -> None:
        self.text = " ".join(unicodedata.normalize("NFC", text).translate(PLAIN_PUNCTUATION).split())
        spelled_out = NEGATIVE_CONTRACTION.sub(r"\1\2 not", CONTRACTION.sub("", self.text))
        self.words = [word for written in spelled_out.split() for word in _words(written)]
        self.lower = [word.lower() for word in self.words]

    @property
    def sentences(self) -> list["Text"]:
        return [Text(sentence) for sentence in SENTENCE_BREAK.split(self.text)]

    @property
    def clauses(self) -> list["Text"]:
        return [Text(clause) for clause in CLAUSE_BREAK.split(self.text)]

    @cached_property
    def stems(self) -> list[str]:
        return Stemmer("english").stemWords(self.lower)  # A stemmer cannot be shared between threads.

    @property
    def content_in_order(self) -> list[str]:
        """The stems that carry the meaning."""
        return [stem for word, stem in zip(self.lower, self.stems, strict=True) if word not in WITHOUT_CONTENT]

    @cached_property
    def content(self) -> set[str]:
        return set(self.content_in_order)

    @property
    def numbers(self) -> set[str]:
        return set(filter(is_number, self.lower))

    @property
    def literals(self) -> set[str]:
        """Words in which every character counts: E4104, 255.255.255.0, <5, Łódź, readOnly."""
        return {word for word in self.words if not PLAIN_WORDS.fullmatch(word) or INNER_CAPITAL.search(word)}

    @property
    def names(self) -> set[str]:
        """Capitalised words, but for those that open a sentence."""
        return {word.lower() for s in self.sentences for word in s.words[1:] if word != word.lower() and word != "I"}

    @property
    def negations(self) -> int:
        return sum(word in NEGATIONS for word in self.lower)

    @property
    def is_negative(self) -> bool:
        return self.negations > 0

    def has_any(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.lower)


class Case(NamedTuple):
    """All that the check has before it."""

    question: Text
    passage: Text
    title: Text
    source: Text  # the passage with its title
    reply: Text


def is_number(word: str) -> bool:
    return word in NUMBER_WORDS or any(map(str.isdigit, word))


def _words(written: str) -> list[str]:
    """What stands between two spaces, without its punctuation. "second-hand" is two words, and "--dry-run" one."""
    opened = written.lstrip(OPENING_MARKS)
    if measure := INCHES_OR_FEET.match(opened):
        return [max(measure[0], opened.rstrip(CLOSING_MARKS), key=len)]
    word = opened.rstrip(CLOSING_MARKS)
    if word in ("", "-", "–"):
        return []
    return word.split("-") if PLAIN_WORDS.fullmatch(word) else [word]
