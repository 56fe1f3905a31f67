"""What is said about knowledge that could not be read."""

import re
from dataclasses import dataclass

_UNSAFE_TO_SHOW = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out, as Python would, the characters that a terminal obeys instead of showing."""
    return _UNSAFE_TO_SHOW.sub(lambda character: ascii(character[0])[1:-1], text)


class DocumentError(ValueError):
    """The knowledge cannot be used. The message names the file, the place and the cause."""


class UnreadableError(Exception):
    """A reader gives up on its file, which becomes a notice."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = place


@dataclass(frozen=True)
class Notice:
    """A file, or a part of one, that was left out or may be misread. Its `str` is one line that is safe to print."""

    source: str
    cause: str
    place: str = ""

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return printable(f"{where}: {self.cause}")
