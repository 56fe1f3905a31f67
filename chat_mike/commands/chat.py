"""`mike chat`"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common_mike import replacing

from .options import add_assistant_arguments, add_front_arguments, build_assistant, open_log
from .session import Session
from .terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    add_assistant_arguments(parser)
    add_front_arguments(parser)
    parser.add_argument("--save", metavar="FILE", type=Path, help="keep the conversation in this new JSON Lines file")


def run(args: Namespace) -> None:
    terminal = Terminal()
    with reserved(args.save) as file:
        log = open_log(args)
        session = Session(build_assistant(args), log)
        terminal.note(f"Read {session.assistant.describe()}. Ctrl-D or Ctrl-C ends the chat.")
        for _ in terminal.converse(session):
            if file:
                with replacing(file) as draft:
                    draft.write_text(json.dumps(session.conversation(), ensure_ascii=False) + "\n", encoding="utf-8")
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
