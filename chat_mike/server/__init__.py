"""The HTTP server of `mike serve`: OpenAI's chat protocol over an `Assistant`.

    access (who may ask) -> app (routes, the queue) -> requests -> Assistant -> completions

It holds no rule about answering. It may import `Assistant` and its types, and only this package imports FastAPI.
"""

from .access import Access
from .app import create_app

__all__ = ["Access", "create_app"]
