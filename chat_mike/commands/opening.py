"""Opening what the flags name: the assistant, its log, and the file of questions."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from common_mike import UserError
from modeling_mike.loading import hide_loading_bars

from ..assistant import Assistant
from ..checking.log import Log
from ..retrieval.encoding import Progress
from ..watching import Watcher
from .flags import user_path

ASSISTANT_FLAGS = ("model", "topic", "writer", "judge", "unchecked", "source_url", "cache", "int8")


def build_watcher(args: Namespace) -> Watcher:
    """Build the assistant that the flags describe, showing its progress and notices on standard error."""
    settings = {name: getattr(args, name) for name in ASSISTANT_FLAGS if name in args}
    with progress_bar() as progress:
        watcher = Watcher(Assistant(**settings), args.knowledge, settings.get("cache", True), progress)
    report(*watcher.notices)
    return watcher


def open_log(args: Namespace) -> Log | None:
    return Log(args.log) if outside_knowledge(args.log, args) else None


def outside_knowledge(file: Path | None, args: Namespace) -> Path | None:
    """Refuse to record a chat among the documents, where its quotations would outlive their sources."""
    if file and any(file.resolve().is_relative_to(path.resolve()) for path in args.knowledge):
        raise UserError(f"{file}: it would be read as a document. Put it outside the --knowledge.")
    return file


def questions_file(args: Namespace) -> Path:
    """Find QUESTIONS, which argparse gives to MODEL if it stands alone, and to --knowledge if it follows that."""
    if not args.questions and args.model and (args.model.endswith(".jsonl") or user_path(args.model).is_file()):
        args.questions, args.model = args.model, None
    if not args.questions and len(args.knowledge) > 1:
        args.questions = args.knowledge.pop()
    if not args.questions:
        raise UserError(f"Name the file of questions, as in `mike {args.command} --knowledge docs/ questions.jsonl`.")
    return user_path(args.questions)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show a bar for the encoding of documents, in place of those for loading weights."""
    hide_loading_bars()
    with tqdm(desc="Encoding", unit=" pieces", delay=1, leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def report(*lines: object) -> None:
    for line in lines:
        print(f"mike: {line}", file=sys.stderr, flush=True)
