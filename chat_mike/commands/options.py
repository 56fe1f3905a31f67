"""What the subcommands have in common: their flags, and the assistant that those describe."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from modeling_mike import InputError
from modeling_mike.loading import hide_loading_bars

from ..assistant import Assistant
from ..checking.log import Log
from ..documents import READERS
from ..retrieval.encoding import Progress
from ..watching import Watcher


def add_model_and_knowledge(parser: ArgumentParser, knowledge_required: bool = True) -> None:
    parser.add_argument("model", metavar="MODEL", nargs="?", help="a checkpoint's folder or Hub id (default: bundled)")
    parser.add_argument(
        "--knowledge",
        metavar="PATH",
        type=user_path,
        nargs="+",
        action="extend",
        required=knowledge_required,
        help=f"documents ({', '.join(READERS)}) and folders of them, or files from `mike index`",
    )
    parser.add_argument("--int8", action="store_const", const=True, help="run in int8 on the CPU (the default there)")
    parser.add_argument("--no_int8", action="store_const", const=False, dest="int8", help="run in full precision")


def add_assistant_arguments(parser: ArgumentParser, knowledge_required: bool = True) -> None:
    add_model_and_knowledge(parser, knowledge_required)
    parser.add_argument("--topic", help="what the conversation is about")
    parser.add_argument(
        "--writer",
        help="who words the answers: quotation (the default), MODEL's generator, a chat model's Hub id or "
        "folder, or an endpoint such as http://localhost:11434/v1#NAME",
    )
    parser.add_argument("--judge", help="a chat model or endpoint that is sent the best passages and chooses one")
    parser.add_argument("--unchecked", action="store_true", help="do not check a writer's words against their source")
    parser.add_argument("--no_cache", action="store_true", help="neither read nor write the per-user cache")


def add_front_arguments(parser: ArgumentParser) -> None:
    """Add the flags of the commands that people chat with."""
    parser.add_argument("--source_url", metavar="PATTERN", help="link sources to https://docs.example/{path}#{anchor}")
    parser.add_argument("--log", metavar="FILE", type=user_path, help="add each turn to a file that only you can read")


def questions_file(args: Namespace) -> Path:
    """Find QUESTIONS, which argparse gives to MODEL if it stands alone, and to --knowledge if it follows that."""
    if not args.questions and args.model and (args.model.endswith(".jsonl") or user_path(args.model).is_file()):
        args.questions, args.model = args.model, None
    if not args.questions and len(args.knowledge or ()) > 1:
        args.questions = args.knowledge.pop()
    if not args.questions:
        raise InputError(f"Name the file of questions, as in `mike {args.command} --knowledge docs/ questions.jsonl`.")
    return user_path(args.questions)


def build_watcher(args: Namespace) -> Watcher:
    """Build the assistant that the flags describe, showing its progress and notices on standard error."""
    with progress_bar() as progress:
        assistant = Assistant(
            model=args.model,
            topic=args.topic,
            writer=args.writer,
            judge=args.judge,
            unchecked=args.unchecked,
            source_url=getattr(args, "source_url", None),
            cache=not args.no_cache,
            int8=args.int8,
        )
        watcher = Watcher(assistant, args.knowledge or (), not args.no_cache, progress)
    report(*watcher.assistant.notices)
    return watcher


def open_log(args: Namespace) -> Log | None:
    return Log(args.log) if outside_knowledge(args.log, args) else None


def outside_knowledge(file: Path | None, args: Namespace) -> Path | None:
    """Refuse to record a chat among the documents, where its quotations would outlive their sources."""
    if file and any(file.resolve().is_relative_to(path.resolve()) for path in args.knowledge or ()):
        raise InputError(f"{file}: it would be read as a document. Put it outside the --knowledge.")
    return file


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


def user_path(text: str) -> Path:
    return Path(text).expanduser()
