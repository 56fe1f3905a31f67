"""Telling a user what is wrong."""


class UserError(Exception):
    """A failure that a command reports in a line, with no traceback. The message says where it lies, and why."""


def printable(text: str) -> str:
    """Spell out, as Python would, every character but the newline that a terminal would obey or hide."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
