"""The record of what was asked and answered, in the format of `questions`, and what it shows to be missing."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from common_mike import make_private
from modeling_mike import InputError

from ..answering.history import EXCHANGES_READ
from ..answering.intents import plain
from ..answering.messages import Messages, read_messages
from ..answering.ranking import HISTORY_TURNS
from ..answering.replies import STEP_LABEL, Reply, citation, is_small_talk
from .questions import Conversation, is_labelled

logger = logging.getLogger(__name__)

ALIKE = 0.6  # the least cosine between two questions of one group
UNANSWERED = ("not_covered", "unsure")


class Log:
    """A log has a line for each turn. What the assistant said is under "got", so that it never counts as a label."""

    def __init__(self, file: Path) -> None:
        self.file, self.lock = file, Lock()
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as lines:
                first = next(filter(str.strip, lines), None)
            if first and not (first.lstrip().startswith("{") and '"say"' in first):
                raise InputError(f"{file}: exists and is not a log, so it was left alone. Choose another --log.")
            make_private(file)
        self._append(b"")  # fails now rather than at the first question

    def record(
        self, messages: Messages, reply: Reply, topic: str | None = None, files: Sequence[str] | None = None
    ) -> None:
        """Add a turn with the messages that led to it, a whole walk included, so that its line can be played alone."""
        exchanges, utterance = read_messages(messages)
        got = {
            "status": reply["status"],
            "sources": list(map(citation, reply["citations"])),
            "text": reply["generated_text"],
            **{key: value for key, value in reply.items() if key in ("step", "notice") and value},
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        turn = {"say": utterance, **({"files": files} if files else {}), "got": got}
        recent = exchanges[-EXCHANGES_READ:]
        start = next((place for place, each in enumerate(recent) if STEP_LABEL.search(each.reply)), len(recent))
        earlier = [{"say": exchange.utterance} for exchange in recent[max(0, start - HISTORY_TURNS) :]]
        line = {**({"turns": [*earlier, turn]} if earlier else turn), **({"topic": topic} if topic else {})}
        # Readable in any script, yet harmless in a terminal.
        text = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(line, ensure_ascii=False))
        try:
            self._append(f"{text}\n".encode())
        except OSError as error:  # The user still gets the answer.
            logger.warning("%s: a turn was not logged (%s).", self.file, error.strerror or error)

    def _append(self, line: bytes) -> None:
        """Open the file anew for each line, so that it can be moved away or edited while the server runs."""
        with self.lock:
            if not self.file.exists():
                make_private(self.file)
            with self.file.open("a+b", buffering=0) as file:
                if line and file.seekable() and file.tell():
                    file.seek(-1, os.SEEK_END)
                    line = line if file.read() == b"\n" else b"\n" + line
                file.write(line)


class Asked(NamedTuple):
    say: str
    status: str
    after: str  # the message before it, if there was one
    line: int


def logged_turns(conversations: Iterable[Conversation]) -> Iterator[Asked]:
    """Give the logged turns that no one has labelled yet. The end of a walk or a document is no failure."""
    for conversation in conversations:
        after = ""
        for turn in conversation["turns"]:
            if isinstance(got := turn.get("got"), dict) and not is_labelled(turn):
                status = "social" if is_small_talk(str(got.get("text"))) else str(got.get("status"))
                yield Asked(turn["say"], status, after, conversation["line"])
            after = turn["say"]


def like_questions(asked: Sequence[Asked], encode: Callable[[list[str]], Tensor]) -> list[list[Asked]]:
    """Group questions by meaning, the largest group first. Each joins the group whose commonest one is nearest."""
    if not asked:
        return []
    wordings: dict[str, list[Asked]] = {}
    for each in asked:
        wordings.setdefault(plain(each.say), []).append(each)
    repeats = sorted(wordings.values(), key=len, reverse=True)
    vectors = normalize(encode([alike[0].say for alike in repeats]))
    groups: list[list[Asked]] = []
    firsts = torch.empty_like(vectors)
    for alike, vector in zip(repeats, vectors, strict=True):
        if groups and (cosines := firsts[: len(groups)] @ vector).max() >= ALIKE:
            groups[int(cosines.argmax())] += alike
        else:
            firsts[len(groups)] = vector
            groups.append(alike)
    return sorted(groups, key=len, reverse=True)
