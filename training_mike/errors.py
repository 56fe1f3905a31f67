"""Failures in the course of a job, as opposed to bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common_mike import UserError
from modeling_mike import InputError


class JobError(UserError, RuntimeError):
    """The job cannot go on. The message says why, and what to do."""


@contextmanager
def saving(path: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # On a full disk, torch, safetensors and tokenizers each raise their own kind.
        cause = str(error).partition("\n")[0]
        raise JobError(
            f"{path}: could not be written ({cause}). If the disk is full, free some space and run the same command "
            "again: it resumes from the last whole checkpoint."
        ) from error


@contextmanager
def blaming(flags: str) -> Iterator[None]:
    """Name these flags if `Trainer` meets a missing package or a wrong setting while it builds what they describe."""
    try:
        yield
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"{flags} cannot be used: {error}") from error
