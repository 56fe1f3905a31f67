"""An answer in the two shapes of /v1/chat/completions: a whole completion, or a stream of chunks."""

import json
from collections.abc import Iterator
from typing import Any

from .answers import MODEL, Answer


def whole(answer: Answer) -> dict[str, Any]:
    message = {"role": "assistant", "content": answer.text, "refusal": None}
    choices = _only_choice(_finish_reason(answer), message=message)
    return {**_head(answer, "chat.completion"), "choices": choices, "usage": _usage(answer), **answer.extras}


def events(answer: Answer, with_usage: bool) -> Iterator[str]:
    def chunk(**fields: Any) -> str:
        return f"data: {json.dumps({**_head(answer, 'chat.completion.chunk'), **fields})}\n\n"

    # Clients keep the first chunk's extra fields, or the last one's.
    yield chunk(choices=_only_choice(delta={"role": "assistant", "content": ""}), **answer.extras)
    for word in answer.words:
        yield chunk(choices=_only_choice(delta={"content": word}))
    yield chunk(choices=_only_choice(_finish_reason(answer), delta={}), **answer.extras)
    if with_usage:
        yield chunk(choices=[], usage=_usage(answer))
    yield "data: [DONE]\n\n"


def _head(answer: Answer, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{answer.id}", "object": kind, "created": answer.created, "model": MODEL}


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.is_cut else "stop"


def _usage(answer: Answer) -> dict[str, int]:
    read, written = answer.tokens_read, answer.tokens_written
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _only_choice(finish_reason: str | None = None, **content: Any) -> list[dict[str, Any]]:
    return [{"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}]
