"""Chat messages, as any client sends them, to exchanges."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from modeling_mike import InputError
from modeling_mike.pipeline_mike import MAX_TURNS, check_sentence, check_text, checked_list

Messages = Sequence[Mapping[str, Any]]

INSTRUCTING_ROLES = ("system", "developer")  # Accepted and unread: replies come from the documents alone.


class Exchange(NamedTuple):
    utterance: str
    reply: str
    message: Mapping[str, Any]  # the assistant's, which may name its "knowledge"


def read_messages(messages: Messages) -> tuple[list[Exchange], str]:
    """The finished exchanges, and the utterance that awaits a reply. A user's messages in a row are one utterance."""
    exchanges = []
    unanswered: list[str] = []
    for number, message in enumerate(checked_list(messages, "messages", 2 * MAX_TURNS)):
        place = f"messages[{number}]"
        if not isinstance(message, Mapping) or "role" not in message:
            raise InputError(f'{place} must be a dict with "role" and "content", not {reprlib.repr(message)}.')
        role, content = message["role"], message.get("content")
        if role == "user":
            unanswered.append(_text(content, f'{place}["content"]'))
        elif role == "assistant":
            if message.get("knowledge") is not None:
                check_sentence(message["knowledge"], f'{place}["knowledge"]')
            exchanges.append(Exchange("\n".join(unanswered), _text(content or "", f'{place}["content"]'), message))
            unanswered = []
        elif role not in INSTRUCTING_ROLES:
            raise InputError(f'{place}["role"] must be "user", "assistant" or "system", not {reprlib.repr(role)}.')
    if not unanswered:
        raise InputError("messages must end with one from the user.")
    return exchanges, "\n".join(unanswered)


def _text(content: Any, place: str) -> str:
    if isinstance(content, list):
        for number, part in enumerate(content):
            if not isinstance(part, Mapping) or not isinstance(part.get("text"), str):
                raise InputError(f'{place}[{number}] must be a part with "text", not {reprlib.repr(part)}.')
        content = "\n".join(part["text"] for part in content)
    check_text(content, place)
    return content
