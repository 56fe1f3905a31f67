"""An answer in the two shapes of /v1/responses: a whole response, or a stream of events."""

import json
from collections.abc import Iterator
from typing import Any

from .answers import MODEL, Answer


def whole(answer: Answer) -> dict[str, Any]:
    status = "incomplete" if answer.is_cut else "completed"
    part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
    message = {"id": f"msg_{answer.id}", "type": "message", "role": "assistant", "status": status, "content": [part]}
    return {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": answer.created,
        "model": MODEL,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if answer.is_cut else None,
        "output": [message],
        "tools": [],
        "tool_choice": "none",
        "parallel_tool_calls": False,
        "store": False,
        "usage": {
            "input_tokens": answer.tokens_read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": answer.tokens_written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.tokens_read + answer.tokens_written,
        },
        MODEL: answer.extras,  # apart, since this protocol has a "status" of its own
    }


def events(answer: Answer) -> Iterator[str]:
    response = whole(answer)
    [message] = response["output"]
    [part] = message["content"]
    begun: Any = response | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    place = {"item_id": message["id"], "output_index": 0, "content_index": 0}
    steps: list[tuple[str, dict[str, Any]]] = [
        ("created", {"response": begun}),
        ("in_progress", {"response": begun}),
        ("output_item.added", {"output_index": 0, "item": message | {"status": "in_progress", "content": []}}),
        ("content_part.added", {**place, "part": part | {"text": ""}}),
        *(("output_text.delta", {**place, "delta": word, "logprobs": []}) for word in answer.words),
        ("output_text.done", {**place, "text": answer.text, "logprobs": []}),
        ("content_part.done", {**place, "part": part}),
        ("output_item.done", {"output_index": 0, "item": message}),
        (response["status"], {"response": response}),
    ]
    for number, (step, fields) in enumerate(steps):
        event = {"type": f"response.{step}", "sequence_number": number, **fields}
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
