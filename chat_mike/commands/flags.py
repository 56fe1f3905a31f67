"""The flags of the subcommands that work on documents. They need no torch, so help and typing errors come at once."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..documents import READERS

PORTS = {"serve": [8000], "demo": range(7860, 7960)}  # The first free one is taken. The demo's are Gradio's.
SERVER_KEY_VARIABLE = "MIKE_API_KEY"


def add_flags(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument
    add_path = partial(add, type=user_path, metavar="FILE")
    add_name = partial(add, type=_name, action="append", default=[])

    add("model", metavar="MODEL", nargs="?", help="a checkpoint's folder or Hub id (default: bundled)")
    meaning = f"documents ({', '.join(READERS)}) and folders of them, or files from `mike index`"
    required = command not in ("demo", "check")
    add_path("--knowledge", metavar="PATH", nargs="+", action="extend", default=[], required=required, help=meaning)
    add("--int8", action="store_const", const=True, help="run in int8 on the CPU (the default there)")
    add("--no_int8", action="store_const", const=False, dest="int8", help="run in full precision")
    if command in ("chat", "demo", "serve", "check"):
        add("--topic", help="what the conversation is about")
        add(
            "--writer",
            help="who words the answers: quotation (the default), MODEL's generator, a chat model's Hub id or "
            "folder, or an endpoint such as http://localhost:11434/v1#NAME",
        )
        add("--judge", help="a chat model or endpoint that is sent the best passages and chooses one")
        add("--unchecked", action="store_true", help="do not check a writer's words against their source")
        add("--no_cache", action="store_false", dest="cache", help="neither read nor write the per-user cache")
    if command in ("chat", "demo", "serve"):
        add("--source_url", metavar="PATTERN", help="link sources to https://docs.example/{path}#{anchor}")
        add_path("--log", help="add each turn to a file that only you can read")
    if command in ("demo", "serve"):
        add("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        add("--port", type=_within(int, 1, 65535), help=f"default: {PORTS[command][0]}")
        add_name("--allow_host", metavar="NAME", help="a name of the server, besides localhost; repeatable")
    if command in ("check", "teach"):
        add("questions", metavar="QUESTIONS", nargs="?", help="questions or a log, as docs/improving.md describes")

    if command == "chat":
        add_path("--save", help="keep the conversation in this new JSON Lines file, which only you can read")
    elif command == "serve":
        parser.epilog = f"If {SERVER_KEY_VARIABLE} is set, clients must send it as their API key."
        add_name("--allow_origin", metavar="URL", help="a site whose pages may call the server; repeatable")
        meaning = "how many requests may be under way before the next gets a 503 (default: %(default)s)"
        add("--max_pending", metavar="N", type=_within(int, 1, 10**6), default=32, help=meaning)
    elif command == "check":
        meaning = "exit with status 1 if fewer of the turns pass (default: %(default)s)"
        add("--min_passed", metavar="PERCENT", type=_within(float, 0, 100), default=100, help=meaning)
    elif command == "index":
        add_path("--output", required=True, help="such as notes.safetensors")
    elif command == "teach":
        add_path("--output_dir", metavar="FOLDER", required=True, help="gets the checkpoint")


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def _name(text: str) -> str:
    if "*" in text:
        raise ArgumentTypeError("takes no wildcard. Give each name in full.")
    return text.lower().rstrip("/")


def _within(kind: Callable[[str], float], least: int, most: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most:
            raise ArgumentTypeError(f"must be from {least} to {most}, not {text}")
        return kind(text)

    return number
