"""The HTTP server of `mike serve`: OpenAI's two chat protocols over an `Assistant`.

    access (who may ask) -> app (routes, the queue) -> requests -> Assistant -> answers -> completions, responses

It holds no rule about answering. The page in `web` shares its `access` and `hosting`.
"""

from .access import Access
from .app import create_app
from .hosting import http_server

__all__ = ["Access", "create_app", "http_server"]
