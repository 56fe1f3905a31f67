"""`mike chat`"""

import json
from argparse import ArgumentParser, Namespace

from common_mike import write_atomically

from .options import add_assistant_arguments, add_front_arguments, build_watcher, open_log, outside_knowledge, user_path
from .session import Session
from .terminal import converse, write


def add_arguments(parser: ArgumentParser) -> None:
    add_assistant_arguments(parser)
    add_front_arguments(parser)
    description = "keep the conversation in this new JSON Lines file, which only you can read"
    parser.add_argument("--save", metavar="FILE", type=user_path, help=description)


def run(args: Namespace) -> None:
    if args.save and args.save.exists():
        raise FileExistsError(f"{args.save}: already exists. Give --save a new name.")
    if file := outside_knowledge(args.save, args):
        write_atomically(file, "", private=True)  # It fails now rather than after the first reply.
    try:
        log = open_log(args)
        session = Session(build_watcher(args).assistant, log)
        write(f"Read {session.assistant.describe()}. Ctrl-D or Ctrl-C ends the chat.", "dim")
        for _ in converse(session):
            if file:
                write_atomically(file, json.dumps(session.conversation(), ensure_ascii=False) + "\n", private=True)
    finally:
        if file and not file.stat().st_size:
            file.unlink()
    if file and session.turns:
        write(f"Saved the conversation in {file}.", "dim")
