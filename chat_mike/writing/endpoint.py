"""Any OpenAI-compatible endpoint as a writer.

No message here repeats the URL, the server's words or a library's, since any of them may hold the key.
"""

import json
import math
import os
import time
from http import HTTPStatus
from typing import Any

import httpx2

from modeling_mike import InputError

from .prompt import MAX_REPLY_TOKENS, prompt
from .seam import Conversation, Passage, WriterError

KEY_VARIABLE = "MIKE_WRITER_KEY"
TIMEOUT_VARIABLE = "MIKE_WRITER_TIMEOUT"
DEFAULT_SECONDS = 20
MAX_SECONDS = 3600
MAX_RESPONSE_BYTES = 2**20
ROUTE = "/chat/completions"
PORTS = range(1, 2**16)

REFUSED_KEY = f"wants a valid key in {KEY_VARIABLE}"
REFUSALS: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: 'refused the request, perhaps for the model\'s name after "#"',
    HTTPStatus.UNAUTHORIZED: REFUSED_KEY,
    HTTPStatus.FORBIDDEN: REFUSED_KEY,
    HTTPStatus.NOT_FOUND: "has no such model or path",
    HTTPStatus.TOO_MANY_REQUESTS: "is limiting the rate of requests",
}


class Endpoint:
    """`address` is the API's base URL, then "#" and the model's name if the server needs one."""

    name = "endpoint"

    def __init__(self, address: str) -> None:
        base, _, self.model = address.partition("#")
        self.url = _chat_url(base)
        self.seconds = _seconds()
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.client = httpx2.Client(headers=headers, timeout=self.seconds, follow_redirects=False)

    def write(self, conversation: Conversation, passage: Passage) -> str:
        request = {"messages": prompt(conversation, passage), "temperature": 0, "max_tokens": MAX_REPLY_TOKENS}
        if self.model:
            request["model"] = self.model
        try:
            reply = _reply(self._post(request))
        except (httpx2.TimeoutException, TimeoutError):
            raise WriterError(f"took more than {self.seconds:g} seconds") from None
        except httpx2.HTTPError:
            raise WriterError("cannot be reached") from None
        if self._key and self._key in reply and self._key not in passage.titled:
            raise WriterError("put the key in its reply")
        return reply

    def _post(self, request: dict[str, Any]) -> bytes:
        # The client's timeout is for each read, so alone it would wait for ever on a server that trickles.
        deadline = time.monotonic() + self.seconds
        with self.client.stream("POST", self.url, json=request) as response:
            if not response.is_success:
                raise WriterError(f"{REFUSALS.get(response.status_code, 'failed')} (HTTP {response.status_code})")
            body = bytearray()
            for part in response.iter_bytes():
                body += part
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > MAX_RESPONSE_BYTES:
                    raise WriterError(f"sent more than {MAX_RESPONSE_BYTES:,} bytes")
        return bytes(body)


def _reply(body: bytes) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        # Some servers leave a reasoning model's thoughts before its reply.
        reply = (choice["message"]["content"] or "").rpartition("</think>")[-1]
        reply.encode()  # JSON can spell half a character, which nothing can show.
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise WriterError("sent no chat completion") from None
    if choice.get("finish_reason") in ("length", "content_filter"):
        raise WriterError("did not finish its reply")
    return reply


def _chat_url(base: str) -> httpx2.URL:
    try:
        url = httpx2.URL(base)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port is not None and url.port not in PORTS):
        raise InputError("The writer is no folder, and an endpoint is written as http://localhost:11434/v1#MODEL.")
    if url.userinfo or url.query:
        raise InputError(f"The writer's URL may have no password and no query. Put the key in {KEY_VARIABLE}.")
    return url.copy_with(path=(url.path.rstrip("/").removesuffix(ROUTE) or "/v1") + ROUTE)


def _seconds() -> float:
    try:
        seconds = float(os.environ.get(TIMEOUT_VARIABLE) or DEFAULT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"{TIMEOUT_VARIABLE} must be a number of seconds, above 0 and at most {MAX_SECONDS:,}.")
    return seconds
