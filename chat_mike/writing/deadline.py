"""Waiting a limited time for a call, without stopping it. Hanging up on Ollama would cancel a model's loading."""

import math
import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

from modeling_mike import InputError

from .seam import WriterError

DEFAULT_SECONDS, MAX_SECONDS = 20, 3600
MAX_LATE_CALLS = 2  # One that hangs must not stop the next, but more would only queue behind each other.


class Deadline:
    """The time that the `role`, "writer" or "judge", has for a turn. A call that `may_hang` cannot delay the exit."""

    def __init__(self, role: str, may_hang: bool = True) -> None:
        self.variable, self.may_hang = f"MIKE_{role.upper()}_TIMEOUT", may_hang
        self.late: set[Future[Any]] = set()
        try:
            self.seconds = float(os.environ.get(self.variable) or DEFAULT_SECONDS)
        except ValueError:
            self.seconds = math.nan
        if not 0 < self.seconds <= MAX_SECONDS:
            raise InputError(f"{self.variable} must be a number of seconds, above 0 and at most {MAX_SECONDS:,}.")

    def run(self, call: Callable[[], Any]) -> Any:
        """Return the call's result in time, or raise a `WriterError`."""
        if len(self.late) >= MAX_LATE_CALLS:
            raise WriterError("is still busy with earlier turns")
        future: Future[Any] = Future()
        Thread(target=_settle, args=(future, call), daemon=self.may_hang).start()
        if not wait([future], self.seconds).done:
            self.late.add(future)
            future.add_done_callback(self.late.discard)
            raise WriterError(f"took more than {self.seconds:g} seconds ({self.variable})")
        return future.result()


def _settle(future: Future[Any], call: Callable[[], Any]) -> None:
    try:
        future.set_result(call())
    except WriterError as error:
        future.set_exception(error)
    except BaseException as error:  # Its text is not shown, since it may hold a key.
        future.set_exception(WriterError(f"failed with {type(error).__name__}"))
