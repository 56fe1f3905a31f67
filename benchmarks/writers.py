"""The share of a writer's replies that survive the check, and the time that the writer and the check add to a turn.

    python benchmarks/writers.py HuggingFaceTB/SmolLM2-135M-Instruct
    python benchmarks/writers.py generator --checkpoint mike-quickstart
    python benchmarks/writers.py 'http://localhost:11434/v1#MODEL'

Each turn of writers.jsonl, which is model-written, comes with its right passage, so that selection plays no part. A
reply is right if it has all that the turn `holds` and no word that it `lacks`. Every reply is printed, to be read.
"""

import argparse
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chat_mike.checking import read_questions
from chat_mike.writing import QUOTATION, Conversation, Passage, Writer, Writing, Written
from modeling_mike.loading import load_checkpoint


def now() -> np.ndarray:
    """Seconds on the clock, and of CPU time. The second is this process's, so without an endpoint's."""
    return np.array([time.perf_counter(), time.process_time()])


class Watched:
    """A writer that keeps its latest reply, which `Writing` rightly gives to no one if it fails, and what it cost."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.name = writer, writer.name
        self.draft = ""
        self.costs: list[np.ndarray] = []

    def write(self, conversation: Conversation, passage: Passage) -> str:
        self.draft, start = "", now()
        try:
            self.draft = self.writer.write(conversation, passage).strip()
        finally:
            self.costs.append(now() - start)
        return self.draft


class Played(NamedTuple):
    turn: dict[str, Any]
    draft: str
    written: Written
    cost: np.ndarray


def is_right(text: str, turn: dict[str, Any]) -> bool:
    """Stricter than `mike check`, since here a lost symbol counts."""
    holds_all = all(wanted.casefold() in text.casefold() for wanted in turn["holds"])
    return holds_all and not any(re.search(rf"(?i)\b{re.escape(word)}\b", text) for word in turn.get("lacks", ()))


def play(writing: Writing, writer: Watched, file: Path) -> Iterator[Played]:
    for questions in read_questions(file):
        conversation = []
        for turn in questions["turns"]:
            conversation.append({"role": "user", "content": turn["say"]})
            writer.draft, start = "", now()
            written = writing.reply(conversation, Passage(turn["passage"], turn["title"]))
            yield Played(turn, writer.draft, written, now() - start)
            conversation.append({"role": "assistant", "content": written.text})


def mean(costs: list[np.ndarray]) -> str:
    seconds, cpu_seconds = np.mean(costs, axis=0)
    return f"{seconds:.2f} s, {cpu_seconds:.2f} s of this process's CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("writer")
    parser.add_argument("--checkpoint", help="for the generator")
    parser.add_argument("--turns", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    args = parser.parse_args()
    writing = Writing(args.writer, *(load_checkpoint(args.checkpoint) if args.checkpoint else ()))
    if writing.writer is None:
        parser.error("A quotation is not checked, and adds no time.")
    writing.writer = writer = Watched(writing.writer)

    played = []
    for one in play(writing, writer, args.turns):
        played.append(one)
        print(f"{one.turn['say']}\n  source: {one.turn['passage']}\n  writer: {one.draft!r}")
        print(f"  {one.written.notice or 'Shown.'}", flush=True)
    survivors = [one for one in played if one.written.writer != QUOTATION]
    copies = sum(one.draft == one.turn["passage"] for one in survivors)
    print(f"\nSurvive: {len(survivors)} of {len(played)}, of which {copies} copy the passage")
    print(f"Right as written: {sum(is_right(one.draft, one.turn) for one in played)}")
    print(f"Right as shown: {sum(is_right(one.written.text, one.turn) for one in played)}")
    print(f"Mean time added: {mean([one.cost for one in played])}. The writer alone: {mean(writer.costs)}")


if __name__ == "__main__":
    main()
