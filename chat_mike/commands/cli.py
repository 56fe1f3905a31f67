"""The `mike` command.

A subcommand is a module with `run(args)`, which may return a status. Those of `training_mike` have an
`add_arguments(parser)` too.
"""

import gc
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from common_mike import UserError, escape_unencodable_output, printable

from ..documents import DocumentError
from .flags import add_flags


class Command(NamedTuple):
    module: str
    summary: str


COMMANDS = {
    "chat": Command("chat_mike.commands.chat", "Chat about your documents in the terminal."),
    "demo": Command("chat_mike.commands.serving", "Chat in a browser, and see why each sentence was picked."),
    "serve": Command("chat_mike.commands.serving", "Answer over HTTP, in the protocol of OpenAI's chat API."),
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
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        return _import_quickly(COMMANDS[args.command].module).run(args) or 0
    except Exception as error:
        from modeling_mike import InputError  # only now, since it imports torch

        if not isinstance(error, OSError | UserError | DocumentError | InputError):
            raise
        print(f"mike: {printable(' '.join(str(error).splitlines()))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parse(argv: Sequence[str]) -> Namespace:
    parser = ArgumentParser(prog="mike", description="Knowledge-grounded chat with MIKe.", allow_abbrev=False)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparsers.add_parser(name, help=command.summary, description=command.summary, allow_abbrev=False)
    args = parser.parse_args(argv[:1])
    own, module = subparsers.choices[args.command], COMMANDS[args.command].module
    if module.startswith("chat_mike"):
        add_flags(own, args.command)
    else:
        _import_quickly(module).add_arguments(own)
    if args.command == "compare":
        args.training_flags = own.parse_known_args(argv[1:], args)[1]
        return args
    return own.parse_intermixed_args(argv[1:], args)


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
