"""The one exception that bad data raises."""

from collections.abc import Iterator
from contextlib import contextmanager

from common_mike import UserError, printable


class DataError(UserError, ValueError):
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
