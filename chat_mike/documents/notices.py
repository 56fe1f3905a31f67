"""What is said about knowledge that could not be read."""

from dataclasses import dataclass

from common_mike import printable


def one_printable_line(text: str) -> str:
    return printable(text).replace("\n", r"\n")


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
        return one_printable_line(f"{where}: {self.cause}")
