"""A request for an answer, in either protocol, read and checked before it joins the queue."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Iterator
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Request
from pydantic import AliasPath, BaseModel, BeforeValidator, Field, PositiveInt, ValidationError

from modeling_mike.pipeline_mike import MAX_CHARACTERS

from ..answering.messages import read_messages
from .errors import ApiError

MAX_BODY_BYTES = 2_000_000
BODY_SECONDS = 20.0
MAX_STOPS = 16
MAX_FILES = 1_000

# What MIKe cannot do, each with the values that do not ask for it. Any other unknown field is ignored. So are
# `tools`, which clients attach to every question, and which a model is free to leave unused.
UNSUPPORTED: dict[str, list[Any]] = {
    "tool_choice": ["none", "auto"],
    "function_call": ["none", "auto"],
    "web_search_options": [],
    "n": [1],
    "logprobs": [False],
    "response_format": [{"type": "text"}],
    "modalities": [["text"]],
    "background": [False],
}
STORED = ("previous_response_id", "conversation", "prompt", "item_reference")  # Each names what a server has kept.
STORES_NOTHING = (
    'MIKe stores nothing, so send the whole conversation as "input". Clients do that if you set `store: false`, '
    "which in Vercel's AI SDK is `providerOptions: { openai: { store: false } }`"
)


Strings = Annotated[list[str] | None, BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Question(BaseModel, extra="allow"):
    messages: list[dict[str, Any]] = Field(fail_fast=True)
    topic: str | None = Field(None, max_length=MAX_CHARACTERS)
    files: Strings = Field(None, max_length=MAX_FILES)
    stream: bool | None = None
    with_usage: bool | None = Field(None, validation_alias=AliasPath("stream_options", "include_usage"))
    max_output_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    stop: Strings = Field(None, max_length=MAX_STOPS)


def _as_messages(items: Any) -> Any:
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


class ResponseRequest(Question):
    messages: Annotated[list[dict[str, Any]], Field(alias="input", fail_fast=True), BeforeValidator(_as_messages)]


async def read_request(request: Request, kind: type[Question]) -> Question:
    try:
        question = kind.model_validate_json(await _read_body(request))
    except ValidationError as error:
        first = error.errors()[0]
        param = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"]).lstrip(".")
        raise ApiError(HTTPStatus.BAD_REQUEST, f"{param or 'The body'}: {first['msg']}.", param=param or None) from None
    for name in _unsupported(question):
        cause = STORES_NOTHING if name in STORED else "MIKe gives one reply, in plain text, from its documents"
        raise ApiError(HTTPStatus.BAD_REQUEST, f'"{name}" is not supported: {cause}.', "unsupported_parameter", name)
    read_messages(question.messages)  # Malformed ones are refused without waiting their turn.
    # The text alone tells what a conversation was about.
    question.messages = [{"role": each["role"], "content": each.get("content")} for each in question.messages]
    return question


def _unsupported(question: Question) -> Iterator[str]:
    fields = question.model_extra or {}
    if any(each.get("type") == "item_reference" or each.keys() == {"id"} for each in question.messages):
        yield "item_reference"
    match fields.get("tool_choice"):
        case {"type": "allowed_tools", "mode": mode} | {"type": "allowed_tools", "allowed_tools": {"mode": mode}}:
            fields = fields | {"tool_choice": mode}
    yield from (name for name, harmless in UNSUPPORTED.items() if fields.get(name) not in [None, *harmless])
    yield from (name for name in STORED if fields.get(name) is not None)
    match fields.get("text"):
        case {"format": {"type": kind}} if kind != "text":
            yield "text.format"


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for part in request.stream():
                body += part
                if len(body) > MAX_BODY_BYTES:
                    message = f"The request is larger than the limit of {MAX_BODY_BYTES / 1e6:g} MB."
                    raise ApiError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message, "request_too_large")
    except TimeoutError:
        message = f"The request did not arrive within {BODY_SECONDS:g} seconds."
        raise ApiError(HTTPStatus.REQUEST_TIMEOUT, message, "timeout", headers={"Connection": "close"}) from None
    return bytes(body.removeprefix(BOM_UTF8))
