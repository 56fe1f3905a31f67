"""A request for a completion, read and checked before it joins the queue."""

from codecs import BOM_UTF8
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from modeling_mike.pipeline_mike import MAX_CHARACTERS, MAX_TURNS

from ..messages import read_messages
from .errors import ApiError

MAX_BODY_BYTES = 2_000_000
MAX_STOPS = 16

# What MIKe cannot do, each with the values that do not ask for it. Any other unknown field is ignored.
UNSUPPORTED: dict[str, list[Any]] = {
    "tools": [[]],
    "tool_choice": ["none", "auto"],
    "functions": [[]],
    "function_call": ["none", "auto"],
    "web_search_options": [],
    "n": [1],
    "logprobs": [False],
    "response_format": [{"type": "text"}],
    "modalities": [["text"]],
}


class Message(BaseModel):
    """Other keys are dropped: the text alone tells what a conversation was about."""

    role: str
    content: Any = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


def _as_list(stop: Any) -> Any:
    return [stop] if isinstance(stop, str) else stop


class ChatRequest(BaseModel):
    model_config = ConfigDict(extra="allow")

    messages: list[Message] = Field(max_length=2 * MAX_TURNS, fail_fast=True)
    topic: str | None = Field(None, max_length=MAX_CHARACTERS)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_completion_tokens: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    stop: Annotated[list[str] | None, BeforeValidator(_as_list)] = Field(None, max_length=MAX_STOPS)

    @property
    def conversation(self) -> list[dict[str, Any]]:
        return [message.model_dump() for message in self.messages]

    def texts(self) -> list[str]:
        """What the user and the assistant have said."""
        exchanges, utterance = read_messages(self.conversation)
        return [*(text for each in exchanges for text in (each.utterance, each.reply)), utterance]


async def read_request(request: Request) -> ChatRequest:
    try:
        chat = ChatRequest.model_validate_json(await _read_body(request))
    except ValidationError as error:
        first = error.errors()[0]
        param = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"]).lstrip(".")
        raise ApiError(HTTPStatus.BAD_REQUEST, f"{param or 'The body'}: {first['msg']}.", param=param or None) from None
    for name, harmless in UNSUPPORTED.items():
        if getattr(chat, name, None) not in [None, *harmless]:
            message = f'"{name}" is not supported: MIKe gives one reply, in plain text, from its documents.'
            raise ApiError(HTTPStatus.BAD_REQUEST, message, "unsupported_parameter", name)
    read_messages(chat.conversation)  # Malformed ones are refused without waiting their turn.
    return chat


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MAX_BODY_BYTES:
            message = f"The request is larger than the limit of {MAX_BODY_BYTES / 1e6:g} MB."
            raise ApiError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message, "request_too_large")
    return bytes(body.removeprefix(BOM_UTF8))
