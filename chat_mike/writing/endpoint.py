"""Any OpenAI-compatible endpoint as a writer or a judge.

No message here repeats the URL, the server's words or a library's, since any of them may hold the key.
"""

import json
import os
import re
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

import httpx2
from httpx2 import codes

from modeling_mike import InputError

from .deadline import Deadline
from .prompt import MAX_REPLY_TOKENS, LanguageModel
from .seam import Conversation, Passage, WriterError

THINKING_TOKENS = 4096
LOADING_SECONDS = 600  # for which a late request stays open, so that a server can finish loading its model
MAX_RESPONSE_BYTES = 2**20
ROUTE = "/chat/completions"

REFUSED_MODEL = 'wants the name of one of its models after "#"'
UNKNOWN_MODEL = re.compile(r"(invalid|unknown) model|model.{0,80}(required|not found|not exist)", re.IGNORECASE)
REFUSALS: dict[int, str] = {
    codes.UNAUTHORIZED: "wants a valid key in {prefix}_KEY",
    codes.FORBIDDEN: "wants a valid key in {prefix}_KEY",
    codes.NOT_FOUND: "has no such model or path",
    codes.TOO_MANY_REQUESTS: "is limiting the rate of requests",
}

Fields = dict[str, Any]  # of a request. One whose value is None is left out.
FIRST_FIELDS: Fields = {"temperature": 0, "max_tokens": MAX_REPLY_TOKENS}


class Endpoint(LanguageModel):
    """The `address` is the API's base URL, then "#" and the model's name if the server needs one.

    Each `role`, "writer" or "judge", has variables of its own, so that one's key never goes to the other's host.
    """

    name = "endpoint"

    def __init__(self, address: str, role: str) -> None:
        base, _, self.model = address.partition("#")
        self.url, self.deadline, self.prefix = _chat_url(base, role), Deadline(role), f"MIKE_{role.upper()}"
        self.fields, self.users_fields = FIRST_FIELDS, _users_fields(f"{self.prefix}_FIELDS")
        self._key = os.environ.get(f"{self.prefix}_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self.prefix}_KEY holds a character that no key has.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self.client = httpx2.Client(headers=headers, follow_redirects=False)

    def write(self, conversation: Conversation, passage: Passage) -> str:
        return self.deadline.run(partial(super().write, conversation, passage))

    def complete(self, messages: Conversation, source: str = "") -> str:
        try:
            reply = self._negotiate({"messages": messages, "model": self.model or None})
        except httpx2.HTTPError:
            raise WriterError("cannot be reached") from None
        if self._key and self._key in reply and self._key not in source:
            raise WriterError("put the key in its reply")
        return reply

    def _negotiate(self, request: Fields) -> str:
        """Ask again for as long as the response shows which of our own fields to change, and keep only what worked."""
        fields, tried = self.fields, []
        while fields not in tried:
            tried.append(fields)
            sent = {name: value for name, value in (request | fields | self.users_fields).items() if value is not None}
            status, body = self._post(sent)
            if status in (400, 422):  # The server found fault with the request.
                refused = _refused_field(body, sent)
                cause = f'refused the field "{refused}"' if refused else "refused the request"
                cause = f"{REFUSED_MODEL if refused == 'model' else cause} (HTTP {status})"
                fields = fields if refused in self.users_fields else _in_place_of(refused, fields)
            elif not codes.is_success(status):
                raise WriterError(f"{REFUSALS.get(status, 'failed').format(prefix=self.prefix)} (HTTP {status})")
            elif (reply := _reply(body)) is not None:
                self.fields = fields
                return reply
            else:  # Ask it not to think, and give it room in case it must.
                cause = "did not finish its reply: it spent all its tokens on thinking"
                fields = {"reasoning_effort": "none", **fields, "max_tokens": fields["max_tokens"] and THINKING_TOKENS}
        self.fields = FIRST_FIELDS
        raise WriterError(cause)

    def _post(self, request: Fields) -> tuple[int, bytes]:
        seconds = self.deadline.seconds + LOADING_SECONDS
        end = time.monotonic() + seconds
        with self.client.stream("POST", self.url, json=request, timeout=seconds) as response:
            body = bytearray()
            for part in response.iter_bytes():
                body += part
                # The client's timeout is for each read, so alone it would wait for ever on a server that trickles.
                if time.monotonic() > end:
                    raise WriterError("did not finish its reply")
                if len(body) > MAX_RESPONSE_BYTES:
                    raise WriterError(f"sent more than {MAX_RESPONSE_BYTES:,} bytes")
        return response.status_code, bytes(body)


def _refused_field(body: bytes, sent: Iterable[str]) -> str | None:
    """Find the error's "param", or else the first field that it names. Most errors say "model" in passing."""
    text = body.decode(errors="replace")
    names = [*re.findall(r'"param":\s*"(\w+)"', text), *(word for word in re.findall(r"\w+", text) if word != "model")]
    named = next((name for name in names if name in sent and name != "messages"), None)
    return named or ("model" if UNKNOWN_MODEL.search(text) else None)


def _in_place_of(refused: str | None, fields: Fields) -> Fields:
    if refused == "max_tokens":  # as OpenAI's reasoning models do, whose thoughts count against the limit
        return fields | {"max_tokens": None, "max_completion_tokens": THINKING_TOKENS}
    if refused == "reasoning_effort" and fields.get(refused) == "none":
        return fields | {refused: "low"}
    return fields | {refused: None} if refused in fields else fields


def _reply(body: bytes) -> str | None:
    """Return None if a reasoning model was cut off. Some servers leave its thoughts before its reply."""
    try:
        choice = json.loads(body)["choices"][0]
        content = choice["message"]["content"] or ""
        content.encode()  # JSON can spell half a character, which nothing can show.
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise WriterError("sent no chat completion") from None
    has_thought = (
        not content or "think>" in content or any(map(choice["message"].get, ["reasoning", "reasoning_content"]))
    )
    if choice.get("finish_reason") == "length" and has_thought:
        return None
    if choice.get("finish_reason") in ("length", "content_filter"):
        raise WriterError("did not finish its reply")
    return content.rpartition("</think>")[-1]


def _users_fields(variable: str) -> Fields:
    try:
        fields = json.loads(os.environ.get(variable, "").strip() or "{}")
        json.dumps(fields, allow_nan=False)
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or not fields.keys().isdisjoint(["messages", "stream"]):
        example = '{"reasoning_effort": "low"}'
        raise InputError(f'{variable} must be a JSON object such as {example}, with no "messages" or "stream".')
    return fields


def _chat_url(base: str, role: str) -> httpx2.URL:
    try:
        url = httpx2.URL(base)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or not (url.port is None or 0 < url.port < 2**16):
        raise InputError(f"The {role} is no folder, and an endpoint is written as http://localhost:11434/v1#MODEL.")
    if url.userinfo or url.query:
        raise InputError(f"The {role}'s URL may have no password and no query. Put the key in MIKE_{role.upper()}_KEY.")
    return url.copy_with(path=(url.path.rstrip("/").removesuffix(ROUTE) or "/v1") + ROUTE)
