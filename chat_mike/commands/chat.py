"""`mike chat`"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from training_mike.files import write_atomically

from ..session import Session
from ..terminal import Terminal
from .loading import add_model_and_knowledge, load_knowledge, load_pipeline


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_knowledge(parser)
    parser.add_argument("--topic", help="what the conversation is about")
    parser.add_argument("--save", metavar="FILE", type=Path, help="keep the conversation in this new JSON Lines file")


def run(args: Namespace) -> None:
    terminal = Terminal()
    with reserved(args.save) as file:
        chat = load_pipeline(args.model)
        session = Session(chat, load_knowledge(args.knowledge, chat), args.topic)
        terminal.note(f"Read {session.index.describe()}. Ctrl-D or Ctrl-C ends the chat.")
        for _ in terminal.converse(session):
            if file:
                write_atomically(file, json.dumps(session.conversation(), ensure_ascii=False) + "\n")
    if file and session.turns:
        terminal.note(f"Saved the conversation in {file}.")


@contextmanager
def reserved(file: Path | None) -> Iterator[Path | None]:
    """Create the file before anything is said, and remove it again if nothing was."""
    if file is None:
        yield None
        return
    file = file.expanduser()
    if file.exists():
        raise FileExistsError(f"{file}: already exists. Give --save a new name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(exist_ok=False)
    try:
        yield file
    finally:
        if not file.stat().st_size:
            file.unlink()
