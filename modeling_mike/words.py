"""The words of an English text that carry its meaning."""

import re
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(ations?|ments?|ings?|ie[sd]|e[sd]|ly|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"([a-z])\1$")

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


def stem(word: str) -> str:
    """Equal for "cancel", "Cancelled" and "cancelling". A word with a digit in it, such as a code, stays whole."""
    word = word.casefold()
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word)) if word.isalpha() else word


def content_words(text: str) -> list[str]:
    """The distinct words that are not function words, in order and as written."""
    return list(dict.fromkeys(word for word in _WORD.findall(text) if word.casefold() not in FUNCTION_WORDS))


@lru_cache(maxsize=2**16)
def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


def names(text: str) -> list[str]:
    """The content words that have a digit, or a capital letter that no sentence's start explains."""
    openings = set(re.findall(r"(?:^|[.!?]\s)\W*([A-Z][a-z]+)\b", text))
    return [word for word in content_words(text) if word not in openings and not (word.isalpha() and word.islower())]
