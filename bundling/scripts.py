"""A folder of documents with a `conversations.yaml`, as conversations in the format of docs/data.md."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from chat_mike.documents import Piece, passage, read_paths, selector_text

SCRIPT = "conversations.yaml"
UNANSWERED_REPLY = "The documents do not cover that."


def read_script(folder: Path) -> Iterator[dict[str, Any]]:
    """Each turn of the script is `[kind, utterance, *quotes]`, where a quote marks a piece that answers."""
    pieces = read_paths([path for path in sorted(folder.iterdir()) if path.name != SCRIPT]).pieces
    knowledge = [{"title": piece["title"], "text": selector_text(pieces, n)} for n, piece in enumerate(pieces)]
    for number, script in enumerate(yaml.load((folder / SCRIPT).read_text("utf-8"), yaml.BaseLoader)):
        turns = []
        for kind, utterance, *quotes in script:
            gold = golds(pieces, quotes)
            if quotes and not gold:
                raise ValueError(f"{folder / SCRIPT}: no piece holds any of {quotes}.")
            response = passage(pieces, gold[0]).text if gold else UNANSWERED_REPLY
            turns.append({"utterance": utterance, "response": response, "gold": gold, "kind": kind})
        yield {"id": f"{folder.name}-{number}", "knowledge": knowledge, "turns": turns}


def golds(pieces: Sequence[Piece], quotes: Sequence[str]) -> list[int]:
    """The quoted pieces, and then any other whose passage shows one of them."""
    quoted = [n for quote in quotes for n, piece in enumerate(pieces) if letters(quote) in letters(piece["text"])]
    showing = [n for n in range(len(pieces)) if set(quoted) & set(passage(pieces, n).numbers)]
    return list(dict.fromkeys(quoted + showing))


def letters(text: str) -> str:
    return re.sub(r"\W", "", text)
