"""The `mike` command.

A subcommand is a module with `add_arguments(parser)` and `run(args)`, which may return a status.
"""

import gc
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from common_mike import UserError, escape_unencodable_output, printable

from ..documents import DocumentError


class Command(NamedTuple):
    module: str
    summary: str


COMMANDS = {
    "chat": Command("chat_mike.commands.chat", "Chat about your documents in the terminal."),
    "demo": Command("chat_mike.commands.demo", "Chat in a browser, and see why each sentence was picked."),
    "serve": Command("chat_mike.commands.serve", "Answer over HTTP, in the protocol of OpenAI's chat API."),
    "check": Command("chat_mike.commands.check", "Score the answers to your questions, or see what a log missed."),
    "index": Command("chat_mike.commands.index", "Encode documents once, for chat, demo and serve."),
    "teach": Command("chat_mike.commands.teach", "Fine-tune the model on your own questions and their answers."),
    "compare": Command("training_mike.comparison.compare", "Train and score several systems on the same data."),
    "show": Command("training_mike.comparison.show", "Show predictions turn by turn, and sum up their errors."),
    "sheet": Command("training_mike.comparison.sheet", "Write a blind sheet of replies for people to judge."),
    "tally": Command("training_mike.comparison.tally", "Count the judgements in filled-in sheets."),
}


def main(argv: Sequence[str] | None = None) -> int:
    escape_unencodable_output()
    argv = sys.argv[1:] if argv is None else argv
    parser = ArgumentParser(prog="mike", description="Knowledge-grounded chat with MIKe.", allow_abbrev=False)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    try:
        for name, command in COMMANDS.items():
            subparser = subparsers.add_parser(
                name, help=command.summary, description=command.summary, allow_abbrev=False
            )
            if name in argv[:1]:  # Each takes seconds to import.
                _import_quickly(command.module).add_arguments(subparser)
        args, unknown = parser.parse_known_args(argv)
        if args.command == "compare":
            args.training_flags = unknown
        elif len(unknown) == 1 and not unknown[0].startswith("-") and getattr(args, "questions", "") is None:
            args.questions = unknown[0]  # argparse fills no optional positional once a flag has followed the first.
        elif unknown:
            subparsers.choices[args.command].error(f"unrecognized arguments: {' '.join(unknown)}")
        return import_module(COMMANDS[args.command].module).run(args) or 0
    except Exception as error:
        from modeling_mike import InputError  # only now, since it imports torch

        if not isinstance(error, OSError | UserError | DocumentError | InputError):
            raise
        print(f"mike: {printable(' '.join(str(error).splitlines()))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _import_quickly(name: str) -> ModuleType:
    """Importing torch and transformers makes many lasting objects. Collecting garbage adds a third to that time."""
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
