"""The words of an English text that carry its meaning. Trained weights depend on every rule here."""

import re
from functools import lru_cache

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those some any each every all both other another such same own no not
        i me my myself we us our you your he him his she her it its they them their one ones someone anyone
        something anything what which who whom whose when where why how there here else
        am is are was were be been being do does did done have has had having get gets got
        can could may might must shall should will would s t d m ll re ve don doesn didn isn aren whats
        about after as at before by during for from in into of off on onto out over than through to up with
        and but if or so then because while also too very just still really much many more again ever
        please tell go know want need like ok okay yes well hi hello hey thanks thank""",
    )
)
# As people type them, and the words with which they only ask to go on.
STOP_WORDS = FUNCTION_WORDS | frozenset(
    re.findall(r"\w+", "im ive dont doesnt didnt isnt arent cant wont thats theres hows u pls next now actually sorry")
)

LONGEST_WORD = 40  # letters

_QUESTION = re.compile(r"\?|^\s*(how|why|who|where|what|when)\b", re.IGNORECASE)
_REQUEST = re.compile(r"\b(talk|tell me|to know|to hear)( more)? about (?!(it|that|this|them)\b)", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s")
_OPENING = re.compile(r"(?:^|[.!?]\s)\W{0,8}([A-Z][a-z]+)\b")
_PRONOUN = re.compile(r"\b(it|its|they|them|their|he|she|him|his|her|that|this|those|these|one|there)\b", re.IGNORECASE)
# Applied in order. They are a light form of Porter's, since a checkpoint's code can import no stemmer.
_SUFFIX_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w\w)ie[sd]$", "y"),
        (r"(?<=\w[^sui])s$", ""),
        (r"^(\w*[aeiouy]\w*?)(?:ing|(?<!e)ed)$", r"\1"),
        (r"(?<=\w{3})ment$|(?<=\w{3}[st])ion$", ""),
        (r"(?<=\w\w)e$", ""),
        (r"(?<=\w{4})at$", ""),
        (r"(?<=\w)(\w)\1$", r"\1"),
    )
]


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """Equal for "apply", "Applies" and "applying". A word with a digit in it, such as a code, stays whole."""
    word = word.casefold()
    for suffix, replacement in _SUFFIX_RULES if word.isalpha() and len(word) <= LONGEST_WORD else ():
        word = suffix.sub(replacement, word)
    return word


def content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word.casefold() not in STOP_WORDS]


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


def name_stems(text: str) -> frozenset[str]:
    """Of the words that have a digit, or a capital letter that no sentence's start explains."""
    openings = set(_OPENING.findall(text))
    plain = (word for word in content_words(text) if word not in openings)
    return frozenset(stem(word) for word in plain if not (word.isalpha() and word.islower()))


def last_sentence(text: str) -> str:
    return _SENTENCE_BREAK.split(text.strip())[-1]


def has_pronoun(text: str) -> bool:
    return _PRONOUN.search(text) is not None


def looks_like_question(utterance: str) -> bool:
    """The paper's heuristic for user initiative."""
    return _QUESTION.search(utterance) is not None


def asks(utterance: str) -> bool:
    """A question, or a request that names its subject: "Tell me about tea", but not "Tell me more about it"."""
    return looks_like_question(utterance) or _REQUEST.search(utterance) is not None
