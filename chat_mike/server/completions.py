"""An answer in the two shapes of /v1/chat/completions: a whole completion, or a stream of chunks."""

import json
from collections.abc import Iterator
from typing import Any

from .answers import MODEL, Answer


def whole(answer: Answer) -> dict[str, Any]:
    read, written = answer.tokens_read, answer.tokens_written
    message = {"role": "assistant", "content": answer.text, "refusal": None}
    return {
        **_head(answer, "chat.completion"),
        "choices": [_choice("length" if answer.is_cut else "stop", message=message)],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        **answer.extras,
    }


def events(answer: Answer) -> Iterator[str]:
    def chunk(*choices: dict[str, Any], **fields: Any) -> str:
        return f"data: {json.dumps({**_head(answer, 'chat.completion.chunk'), 'choices': choices, **fields})}\n\n"

    completion = whole(answer)
    # Clients keep the first chunk's extra fields, or the last one's.
    yield chunk(_choice(delta={"role": "assistant", "content": ""}), **answer.extras)
    yield from (chunk(_choice(delta={"content": word})) for word in answer.words)
    yield chunk(_choice(completion["choices"][0]["finish_reason"], delta={}), **answer.extras)
    if answer.with_usage:
        yield chunk(usage=completion["usage"])
    yield "data: [DONE]\n\n"


def _head(answer: Answer, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{answer.id}", "object": kind, "created": answer.created, "model": MODEL}


def _choice(finish_reason: str | None = None, **content: Any) -> dict[str, Any]:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}
