"""Errors and notices tell the user what could not be read."""

from dataclasses import dataclass

from common_mike import printable


def one_printable_line(text: str) -> str:
    return printable(text).replace("\n", r"\n")


class DocumentError(ValueError):
    """The knowledge cannot be used. The message names the file, the place and the cause."""


class UnreadableError(Exception):
    """A reader gives up on its file. The cause, and the place if one is given after it, become a notice."""


@dataclass(frozen=True)
class Notice:
    """A notice names what was left out or may be misread. Its `str` is one line that is safe to print."""

    source: str
    cause: str
    place: str = ""

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return one_printable_line(f"{where}: {self.cause}")
