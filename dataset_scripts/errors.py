"""The one exception that bad data raises."""

from collections.abc import Iterator
from contextlib import contextmanager


def printable(text: str) -> str:
    """Spell out, as Python would, every character but the newline that a terminal would obey or hide."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


class DataError(ValueError):
    """Data that cannot be used. The message names the file, the place in it and the cause, and is safe to print."""

    def __init__(self, message: str = "") -> None:
        super().__init__(printable(message))


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any `DataError` raised inside."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None
