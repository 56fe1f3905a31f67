"""Play conversations whose right replies are known, and count. docs/chat.md describes the folder."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .messages import Messages
from .replies import Reply


class Answerer(Protocol):
    """An `Assistant`, or a system to compare it with."""

    def reply(self, messages: Messages) -> Reply: ...


class Played(NamedTuple):
    line: int  # of its conversation in conversations.jsonl
    turn: Mapping[str, Any]
    reply: Reply

    @property
    def right(self) -> bool:
        text, status = self.reply["generated_text"], self.turn.get("status", "answered")
        return (
            self.reply["status"] == status
            and (status == "answered" or not self.reply["sources"])
            and all(wanted.casefold() in text.casefold() for wanted in self.turn.get("holds", ()))
            and not any(re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", text) for word in self.turn.get("lacks", ()))
        )

    @property
    def harmful(self) -> bool:
        """A wrong reply that is given as an answer. This errs on the strict side: it may be merely beside the point."""
        return self.reply["status"] == "answered" and not self.right


def play(folder: Path, assistant_over: Callable[[list[Path]], Answerer]) -> Iterator[Played]:
    """Each turn of the folder's conversations. As from an HTTP client, earlier replies come back as bare text."""
    assistants: dict[tuple[str, ...], Answerer] = {}
    for number, line in enumerate((folder / "conversations.jsonl").read_text("utf-8-sig").split("\n"), start=1):
        if not line.strip():
            continue
        conversation = json.loads(line)
        names = tuple(conversation["knowledge"])
        if names not in assistants:
            assistants[names] = assistant_over([folder / name for name in names])
        messages = []
        for turn in conversation["turns"]:
            messages.append({"role": "user", "content": turn["say"]})
            reply = assistants[names].reply(messages)
            messages.append({"role": "assistant", "content": reply["generated_text"]})
            yield Played(number, turn, reply)
