"""The one exception that bad data raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class DataError(ValueError):
    """Data that cannot be used. The message names the file, the place in it and the cause."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any `DataError` raised inside."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{place}: {error}") from None
