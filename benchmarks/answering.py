"""The assistant beside plain retrieve-and-rerank: right and harmful turns, and time, on the same documents in one run.

    python benchmarks/answering.py tests/cases/answers [--int8] [--alone] [--starts]

Each folder holds documents and conversations in the format of docs/chat.md. Our wrong turns are printed.
"""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from measuring import peak_gigabytes, timed

from chat_mike import Assistant
from chat_mike.checking import Answerer, Played, play_over_their_knowledge, read_questions
from chat_mike.messages import Messages


@dataclass
class System:
    name: str
    build: Callable[[list[str]], Answerer]
    indexing: float = 0.0
    seconds: list[float] = field(default_factory=list)  # of each turn
    turns: list[Played] = field(default_factory=list)

    def play(self, folder: Path) -> None:
        self.turns += play_over_their_knowledge(self.over, read_questions(folder / "conversations.jsonl"))

    def over(self, paths: list[str]) -> Answerer:
        seconds, answerer = timed(self.build, paths)
        self.indexing += seconds
        return Timed(answerer, self.seconds)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        right, harmful = sum(turn.passed for turn in self.turns), sum(turn.wrong for turn in self.turns)
        times = f"median turn {self.median:.3f} s, reading and indexing {self.indexing:.1f} s"
        return f"{self.name}: {right} of {len(self.turns)} turns right, {harmful} harmful; {times}"


@dataclass
class Timed:
    answerer: Answerer
    seconds: list[float]

    def reply(self, messages: Messages) -> Mapping[str, Any]:
        seconds, reply = timed(self.answerer.reply, messages)
        self.seconds.append(seconds)
        return reply


def plain_system() -> System:
    """With the bundled model's own encoder and reranker."""
    from plain_answering import RetrieveAndRerank
    from sentence_transformers import CrossEncoder, SentenceTransformer

    from modeling_mike.configuration_mike import RERANKER

    parts = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), CrossEncoder(RERANKER)
    return System("retrieve and rerank", partial(RetrieveAndRerank, *parts))


def start_ratio(knowledge: Sequence[Path], flags: Sequence[str]) -> float:
    """CPU time of a second start of `mike chat` on `knowledge`, over that of a start on one short file."""

    def start(*paths: Path) -> float:
        before = os.times()
        command = [sys.executable, "-m", "chat_mike", "chat", *flags, "--knowledge", *map(str, paths)]
        subprocess.run(command, input=b"", capture_output=True, check=True)
        return os.times().children_user - before.children_user

    with TemporaryDirectory() as folder:
        short = Path(folder, "short.txt")
        short.write_text("The kettle holds one litre.")
        start(*knowledge)
        return start(*knowledge) / start(short)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", help="default: the bundled one")
    parser.add_argument("--writer", help="see docs/writers.md")
    parser.add_argument("--int8", action="store_true")
    parser.add_argument("--alone", action="store_true", help="leave out retrieve-and-rerank")
    parser.add_argument("--among", type=Path, nargs="+", default=[], help="further documents, for our system only")
    parser.add_argument("--starts", action="store_true", help="also time a second start")
    args = parser.parse_args()

    assistant = Assistant(args.among, args.model, writer=args.writer, int8=args.int8)
    ours = System("MIKe", assistant.extended)
    systems = [ours] if args.alone else [ours, plain_system()]
    for folder in args.folders:
        for system in systems:  # in turns, so that a change in the machine's load falls on both
            system.play(folder)
    for played in ours.turns:
        if not played.passed:
            print(f"{'HARMFUL' if played.wrong else 'missed'}: {played.turn}\n    {played.reply['generated_text']!r}")
    print(*systems, sep="\n")
    for plain in systems[1:]:
        print(f"ratios: turn {ours.median / plain.median:.2f}, indexing {ours.indexing / plain.indexing:.2f}")
    if args.among:
        print(f"among {assistant.describe()}; peak memory {peak_gigabytes():.1f} GB")
    if args.starts:
        flags = [*filter(None, [args.model]), *["--int8"] * args.int8]
        print(f"second start over a start on one short file: {start_ratio(args.among or args.folders, flags):.2f}")


if __name__ == "__main__":
    main()
