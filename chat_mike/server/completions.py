"""A reply in the protocol's two shapes: a whole completion, or a stream of chunks."""

import json
import re
import time
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from uuid import uuid4

from modeling_mike.tokenizing import packed_tokens

from ..assistant import Assistant
from ..replies import Reply, citation
from .requests import ChatRequest

MODEL = "mike"
EXTRA_FIELDS = ("status", "sources", "writer", "unchecked", "notice")


class Completion:
    def __init__(self, assistant: Assistant, request: ChatRequest) -> None:
        reply = assistant.reply(request.conversation, request.topic)
        self.head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": MODEL}
        self.extras = {name: value for name, value in reply.items() if name in EXTRA_FIELDS}

        def tokens(text: str) -> int:
            return len(packed_tokens(assistant.processor.tokenizer, text))

        words = re.findall(r"\s*\S+|\s+", _until(request.stop or [], _with_source(reply)))
        limit = request.max_completion_tokens or request.max_tokens
        totals = [total for total in accumulate(map(tokens, words)) if limit is None or total <= limit]
        self.words = words[: len(totals)]
        self.finish_reason = "stop" if self.words == words else "length"
        prompt, completion = sum(map(tokens, request.texts())), max(totals, default=0)
        self.usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}

    def whole(self) -> dict[str, Any]:
        message = {"role": "assistant", "content": "".join(self.words), "refusal": None}
        choices = _only_choice(self.finish_reason, message=message)
        return {**self.head, "object": "chat.completion", "choices": choices, "usage": self.usage, **self.extras}

    def events(self, with_usage: bool) -> Iterator[str]:
        # Clients keep the first chunk's extra fields, or the last one's.
        yield self._event(choices=_only_choice(delta={"role": "assistant", "content": ""}), **self.extras)
        for word in self.words:
            yield self._event(choices=_only_choice(delta={"content": word}))
        yield self._event(choices=_only_choice(self.finish_reason, delta={}), **self.extras)
        if with_usage:
            yield self._event(choices=[], usage=self.usage)
        yield "data: [DONE]\n\n"

    def _event(self, **fields: Any) -> str:
        return f"data: {json.dumps({**self.head, 'object': 'chat.completion.chunk', **fields})}\n\n"


def _with_source(reply: Reply) -> str:
    """For clients that show nothing but the text. An unsure reply names its sources itself."""
    source = "; ".join(map(citation, reply["citations"])) if reply["status"] == "answered" else ""
    return f"{reply['generated_text']}\n\nSource: {source}" if source else reply["generated_text"]


def _until(stops: list[str], text: str) -> str:
    return text[: min((text.index(stop) for stop in stops if stop and stop in text), default=None)]


def _only_choice(finish_reason: str | None = None, **content: Any) -> list[dict[str, Any]]:
    return [{"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}]
