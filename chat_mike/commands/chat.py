"""`mike chat`"""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from common_mike import UserError, printable, write_atomically
from modeling_mike import InputError

from ..answering.links import link
from ..answering.replies import Reply, answering_sentences, citation
from ..writing import QUOTATION
from .opening import build_watcher, open_log, outside_knowledge
from .session import Session

with suppress(ImportError):
    import readline  # noqa: F401  (gives `input` line editing and history)

SPEAKER = "MIKe: "
INDENT = " " * len(SPEAKER)
EVEN_ODDS = 0.5


def run(args: Namespace) -> None:
    if args.save and args.save.exists():
        raise UserError(f"{args.save}: already exists. Give --save a new name.")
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


def converse(session: Session) -> Iterator[Reply]:
    """Chat until the input ends or is interrupted, yielding each reply before it is shown."""
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            utterance = input("\n You: ").lstrip("\ufeff").strip()
            if not sys.stdin.isatty():  # Nothing else echoes piped input.
                write(utterance)
            if utterance:
                write(SPEAKER, "bold cyan", end="")
                try:
                    reply = session.answer(utterance)
                except InputError as error:
                    write(str(error), "red")
                else:
                    yield reply
                    write(_indented(reply["generated_text"]), marked=map(_indented, answering_sentences(reply)))
                    for note in filter(None, _notes(reply)):
                        write(INDENT + note, "dim")
    print()


def write(line: str, style: str = "", end: str = "\n", marked: Iterable[str] = ()) -> None:
    """Print a line as it is, obeying neither its markup nor its control codes."""
    text = Text(printable(line.expandtabs()), style)
    for words in marked:
        text.highlight_words([printable(words.expandtabs())], "bold")
    Console().print(text, end=end, soft_wrap=True)


def _notes(reply: Reply) -> Iterator[str | None]:
    if reply["status"] == "answered":  # An unsure reply names its sources itself.
        details = [citation(piece) for piece in reply["citations"]]
        if (p_user := reply["p_user"]) is not None:
            details.append(f"{'user' if p_user > EVEN_ODDS else 'system'} initiative, p_user {p_user:.2f}")
        if reply["writer"] not in (QUOTATION, None):
            details.append(f"worded by the {reply['writer']}{', unchecked' * reply['unchecked']}")
        yield " | ".join(details)
    for number, url in enumerate(map(link, reply["citations"]), start=1):
        yield url and f"[{number}] " * (reply["status"] == "unsure") + url
    yield reply["notice"]
    if step := reply["step"]:
        back = ' or "back"' * (step["number"] > 1)
        yield f'You are at step {step["number"]} of {step["of"]}. Say "next"{back}, or ask a question.'


def _indented(text: str) -> str:
    return re.sub(r"\n(?=.)", f"\n{INDENT}", text)
