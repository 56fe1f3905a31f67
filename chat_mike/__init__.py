"""Answering from your own documents, and the `mike` command.

`Assistant` joins `documents` (files to pieces), `retrieval` (pieces to a turn's passages), `ranking` (the model),
`policy` (what is said) and `writing`. The terminal, the page and the server are fronts over it. None of that needs
`training_mike`, `datasets` or `evaluate`: only `teaching` does, and the commands that `cli` hands over to it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .assistant import Assistant

__all__ = ["Assistant"]


def __getattr__(name: str) -> Any:
    # It brings torch, which takes seconds that `mike --help` and the readers have no need to spend.
    if name in __all__:
        return getattr(import_module(".assistant", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
