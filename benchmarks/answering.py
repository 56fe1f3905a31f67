"""The assistant beside retrieve-and-rerank: the four scores, and time, on the same documents in one run.

    PYTHONPATH=. python benchmarks/answering.py --split test
    PYTHONPATH=. python benchmarks/answering.py FOLDER... [--alone]

A split is one of bundling/manuals.yaml. A folder holds `documents/` and a `conversations.jsonl` over them.
"""

import argparse
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from measuring import timed

from bundling.manuals import SPLITS, fetch
from bundling.mixture import TYPED
from chat_mike import Assistant
from chat_mike.answering.messages import Messages
from chat_mike.checking import Answerer, Played, play, read_questions, scores


@dataclass
class System:
    name: str
    build: Callable[[list[Path]], Answerer]
    indexing: float = 0.0
    seconds: list[float] = field(default_factory=list)  # of each turn
    played: list[Played] = field(default_factory=list)

    def play(self, documents: Path, questions: Path) -> list[Played]:
        seconds, self.answerer = timed(self.build, [documents])
        self.indexing += seconds
        played = list(play(self, read_questions(questions)))
        self.played += played
        return played

    def reply(self, messages: Messages) -> Mapping[str, Any]:
        seconds, reply = timed(self.answerer.reply, messages)
        self.seconds.append(seconds)
        return reply

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def plain_system() -> System:
    from plain_answering import RetrieveAndRerank
    from sentence_transformers import CrossEncoder, SentenceTransformer

    from modeling_mike.configuration_mike import RERANKER

    parts = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), CrossEncoder(RERANKER)
    return System("retrieve and rerank", partial(RetrieveAndRerank, *parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--split", choices=["validation", "test"])
    parser.add_argument("--downloads", type=Path, default=Path("build-bundled/manuals"), help="for a split's documents")
    parser.add_argument("--model", help="default: the bundled one")
    parser.add_argument("--no_int8", action="store_const", const=False, dest="int8")
    parser.add_argument("--alone", action="store_true", help="leave out retrieve-and-rerank")
    args = parser.parse_args()

    sets = {folder.name: (folder / "documents", folder / "conversations.jsonl") for folder in args.folders}
    for name, packages in SPLITS.get(args.split, {}).items():
        sets[name] = fetch(name, packages, args.downloads), TYPED / f"{name}.jsonl"
    if not sets:
        parser.error("give a folder or --split")
    ours = System("MIKe", Assistant(model=args.model, int8=args.int8).extended)
    systems = [ours] if args.alone else [ours, plain_system()]
    for name, paths in sets.items():
        for system in systems:  # in turns, so that a change in the machine's load falls on both
            print(f"{name}, {system.name}: {scores(system.play(*paths))}", flush=True)
    for system in systems:
        times = f"median turn {system.median:.3f} s, reading and indexing {system.indexing:.1f} s"
        print(f"all, {system.name}: {scores(system.played)}; {times}")
    for plain in systems[1:]:
        print(f"ratios: turn {ours.median / plain.median:.2f}, indexing {ours.indexing / plain.indexing:.2f}")


if __name__ == "__main__":
    main()
