"""What the subcommands have in common: their flags, and the assistant that those describe."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm
from transformers.utils.logging import disable_progress_bar

from ..assistant import Assistant
from ..documents import READERS, Notice
from ..retrieval.encoding import Progress


def add_model_and_knowledge(parser: ArgumentParser, knowledge_required: bool = True) -> None:
    parser.add_argument(
        "model", metavar="MODEL", nargs="?", help="a checkpoint's folder or Hub id (default: the bundled model)"
    )
    parser.add_argument(
        "--knowledge",
        metavar="PATH",
        type=lambda path: Path(path).expanduser(),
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
    parser.add_argument("--unchecked", action="store_true", help="do not check a writer's words against their source")
    parser.add_argument("--no_cache", action="store_true", help="neither read nor write the per-user cache")


def build_assistant(args: Namespace) -> Assistant:
    """Shows its progress and its notices on standard error."""
    with progress_bar() as progress:
        assistant = Assistant(
            args.knowledge or (),
            args.model,
            topic=args.topic,
            writer=args.writer,
            unchecked=args.unchecked,
            cache=not args.no_cache,
            int8=args.int8,
            progress=progress,
        )
    show_notices(assistant.notices)
    return assistant


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for the encoding of documents, in place of those for loading weights."""
    disable_progress_bar()
    with tqdm(desc="Encoding", unit=" pieces", delay=1, leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def show_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        print(f"mike: {notice}", file=sys.stderr)
