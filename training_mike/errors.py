"""Failures in the course of a job, as opposed to bad input."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from common_mike import UserError
from modeling_mike import InputError


@contextmanager
def explained(failure: str, advice: str = "") -> Iterator[None]:
    """Report any library's error in one line. For a full disk or a failed upload, each raises its own kind."""
    try:
        yield
    except (UserError, InputError):
        raise
    except Exception as error:
        raise UserError(f"{failure} ({' '.join(str(error).split())}). {advice}".strip()) from error


def saving(path: str | Path) -> AbstractContextManager[None]:
    advice = "If the disk is full, free some space and run the same command again: it resumes."
    return explained(f"{path}: could not be written", advice)
