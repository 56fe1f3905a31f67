"""Telling a user what is wrong."""

import sys
from io import TextIOWrapper

_OF_ORDINARY_TEXT = "\n\u00a0\u202f\u3000\u200c\u200d"  # Also spaces, and the joiners of Persian words and emoji.


class UserError(Exception):
    """A failure that a command reports in a line, with no traceback. The message says where it lies, and why."""


def printable(text: str) -> str:
    """Spell out, as Python would, every character but the newline that a terminal would obey or hide."""
    return "".join(c if c.isprintable() or c in _OF_ORDINARY_TEXT else ascii(c)[1:-1] for c in text)


def escape_unencodable_output() -> None:
    """Have standard output spell out a character that its encoding lacks, as a redirected one on Windows lacks "λ"."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
