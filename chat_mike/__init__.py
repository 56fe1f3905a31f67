"""Answering from your own documents, and the `mike` command.

`Assistant` joins `documents` (files to pieces), `retrieval` (pieces to a turn's pool), the model and `writing`.
The terminal, the page and the server are fronts over it. All of that may import `modeling_mike`,
but never `training_mike`, `datasets` or `evaluate`. Only when `mike compare`, `show`, `sheet` or `tally` is
asked for does `cli` hand over to `training_mike.comparison`.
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
