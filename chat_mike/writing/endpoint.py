"""Any OpenAI-compatible endpoint as a writer.

No message here repeats the URL, the server's words or a library's, since any of them may hold the key.
"""

import json
import math
import os
import re
import time
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

import httpx2

from modeling_mike import InputError

from .prompt import MAX_REPLY_TOKENS, prompt
from .seam import Conversation, Passage, WriterError

KEY_VARIABLE = "MIKE_WRITER_KEY"
TIMEOUT_VARIABLE = "MIKE_WRITER_TIMEOUT"
FIELDS_VARIABLE = "MIKE_WRITER_FIELDS"
DEFAULT_SECONDS = 20
THINKING_TOKENS = 4096
THOUGHTS = ("reasoning", "reasoning_content")  # where servers put them in a message
MAX_SECONDS = 3600
MAX_RESPONSE_BYTES = 2**20
ROUTE = "/chat/completions"
PORTS = range(1, 2**16)

REFUSED_KEY = f"wants a valid key in {KEY_VARIABLE}"
REFUSED_MODEL = 'wants the name of one of its models after "#"'
UNKNOWN_MODEL = re.compile(r"(invalid|unknown) model|model.{0,80}(required|not found|not exist)", re.IGNORECASE)
MALFORMED = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: REFUSED_KEY,
    HTTPStatus.FORBIDDEN: REFUSED_KEY,
    HTTPStatus.NOT_FOUND: "has no such model or path",
    HTTPStatus.TOO_MANY_REQUESTS: "is limiting the rate of requests",
}

Fields = dict[str, Any]  # of a request. One whose value is None is left out.


class Endpoint:
    """`address` is the API's base URL, then "#" and the model's name if the server needs one."""

    name = "endpoint"

    def __init__(self, address: str) -> None:
        base, _, self.model = address.partition("#")
        self.url = _chat_url(base)
        self.seconds = _seconds()
        self.fields: Fields = {"temperature": 0, "max_tokens": MAX_REPLY_TOKENS}
        self.users_fields = _users_fields()
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.client = httpx2.Client(headers=headers, follow_redirects=False)

    def write(self, conversation: Conversation, passage: Passage) -> str:
        request = {"messages": prompt(conversation, passage), **({"model": self.model} if self.model else {})}
        try:
            reply = self._negotiate(request)
        except (httpx2.TimeoutException, TimeoutError):
            raise WriterError(f"took more than {self.seconds:g} seconds") from None
        except httpx2.HTTPError:
            raise WriterError("cannot be reached") from None
        if self._key and self._key in reply and self._key not in passage.titled:
            raise WriterError("put the key in its reply")
        return reply

    def _negotiate(self, request: dict[str, Any]) -> str:
        """Ask again for as long as the response shows which of our own fields to change. The changes are kept."""
        deadline, fields, tried = time.monotonic() + self.seconds, self.fields, []
        while True:
            tried.append(fields)
            sent = {name: value for name, value in (request | fields | self.users_fields).items() if value is not None}
            status, body = self._post(sent, deadline)
            if status in MALFORMED:
                refused = _refused_field(body, sent)
                cause = f'refused the field "{refused}"' if refused else "refused the request"
                cause = f"{REFUSED_MODEL if refused == 'model' else cause} (HTTP {status})"
                fields = fields if refused in self.users_fields else _in_place_of(refused, fields)
            elif not httpx2.codes.is_success(status):
                raise WriterError(f"{REFUSALS.get(status, 'failed')} (HTTP {status})")
            elif (reply := _reply(body)) is not None:
                return reply
            else:
                cause, fields = "did not finish its reply: it spent all its tokens on thinking", _for_a_thinker(fields)
            if fields in tried:
                raise WriterError(cause)
            self.fields = fields

    def _post(self, request: dict[str, Any], deadline: float) -> tuple[int, bytes]:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        with self.client.stream("POST", self.url, json=request, timeout=seconds) as response:
            body = bytearray()
            for part in response.iter_bytes():
                body += part
                # The client's timeout is for each read, so alone it would wait for ever on a server that trickles.
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > MAX_RESPONSE_BYTES:
                    raise WriterError(f"sent more than {MAX_RESPONSE_BYTES:,} bytes")
        return response.status_code, bytes(body)


def _refused_field(body: bytes, sent: Iterable[str]) -> str | None:
    """The one that the error gives as its "param", or else the first that it names. Most messages say "model"."""
    text = body.decode(errors="replace")
    names = [*re.findall(r'"param":\s*"(\w+)"', text), *(word for word in re.findall(r"\w+", text) if word != "model")]
    named = next((name for name in names if name in sent and name != "messages"), None)
    return named or ("model" if UNKNOWN_MODEL.search(text) else None)


def _in_place_of(refused: str | None, fields: Fields) -> Fields:
    if refused == "max_tokens":  # as OpenAI's reasoning models do, whose thoughts count against the limit
        return fields | {"max_tokens": None, "max_completion_tokens": THINKING_TOKENS}
    if refused == "reasoning_effort" and fields.get(refused) == "none":
        return fields | {refused: "low"}
    return fields | {refused: None} if refused in ("temperature", "reasoning_effort") else fields


def _for_a_thinker(fields: Fields) -> Fields:
    """Ask it not to think, and give it room in case it must."""
    return {"reasoning_effort": "none"} | fields | ({"max_tokens": THINKING_TOKENS} if fields["max_tokens"] else {})


def _reply(body: bytes) -> str | None:
    """None if a reasoning model was cut off. Some servers leave its thoughts before its reply."""
    try:
        choice = json.loads(body)["choices"][0]
        content = choice["message"]["content"] or ""
        content.encode()  # JSON can spell half a character, which nothing can show.
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise WriterError("sent no chat completion") from None
    has_thought = not content or "think>" in content or any(map(choice["message"].get, THOUGHTS))
    if choice.get("finish_reason") == "length" and has_thought:
        return None
    if choice.get("finish_reason") in ("length", "content_filter"):
        raise WriterError("did not finish its reply")
    return content.rpartition("</think>")[-1]


def _users_fields() -> Fields:
    try:
        fields = json.loads(os.environ.get(FIELDS_VARIABLE, "").strip() or "{}")
        json.dumps(fields, allow_nan=False)
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or not fields.keys().isdisjoint(["messages", "stream"]):
        example = '{"reasoning_effort": "low"}'
        raise InputError(f'{FIELDS_VARIABLE} must be a JSON object such as {example}, with no "messages" or "stream".')
    return fields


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
