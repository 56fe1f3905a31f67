"""`mike chat`"""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from common_mike import UserError, printable, write_atomically
from modeling_mike import InputError
from modeling_mike.pipeline_mike import check_text

from ..answering.links import link
from ..answering.ranking import Example
from ..answering.replies import Reply, answering_sentences, citation
from ..assistant import Assistant
from ..checking.log import Log
from ..writing import QUOTATION
from .opening import build_watcher, open_log, outside_knowledge

with suppress(ImportError):
    import readline  # noqa: F401  (gives `input` line editing and history)

SPEAKER = "MIKe: "
INDENT = " " * len(SPEAKER)
EVEN_ODDS = 0.5
MAX_SESSION_TURNS, SAVED_POOL = 200, 100  # together, as many pieces as a conversation of the training format can hold


@dataclass
class Session:
    """A session keeps one conversation, which the assistant does not, and saves it in `file` after every turn."""

    assistant: Assistant
    log: Log | None = None
    file: Path | None = None
    messages: list[dict[str, Any]] = field(default_factory=list)
    turns: list[Example] = field(default_factory=list)

    def answer(self, utterance: str) -> Reply:
        check_text(utterance, "The message")
        if len(self.turns) >= MAX_SESSION_TURNS:
            raise InputError(f"The conversation has reached the limit of {MAX_SESSION_TURNS} turns. Start a new one.")
        asked = [*self.messages, {"role": "user", "content": utterance}]
        reply = self.assistant.reply(asked)
        said = {"role": "assistant", "content": reply["generated_text"], "knowledge": reply["knowledge"]}
        gold = self._rows(reply["knowledge"])
        offered = self._rows(*(each["knowledge"] for each in reply["candidates"][:SAVED_POOL]))
        self.messages = [*asked, said]
        self.turns.append(Example(utterance, pool=sorted(gold | offered), gold=list(gold)))
        if self.log:
            self.log.record(asked, reply)
        if self.file:
            self._save(self.file)
        return reply

    def _save(self, file: Path) -> None:
        """Write the chat in the training format, with the pieces that were on offer and the picks as the golds."""
        conversation, _ = self.assistant.ranker.conversation(self.turns, self.assistant.topic)
        for turn, said in zip(conversation["turns"], self.messages[1::2], strict=True):
            turn["response"] = said["content"]
        write_atomically(file, json.dumps(conversation, ensure_ascii=False) + "\n", private=True)

    def _rows(self, *pieces: dict[str, Any] | None) -> set[int]:
        return {self.assistant.index.sections[piece["title"]][piece["position"]] for piece in pieces if piece}


def run(args: Namespace) -> None:
    if args.save and args.save.exists():
        raise UserError(f"{args.save}: already exists. Give --save a new name.")
    if file := outside_knowledge(args.save, args):
        write_atomically(file, "", private=True)  # It fails now rather than after the first reply.
    try:
        log = open_log(args)
        session = Session(build_watcher(args).assistant, log, file)
        write(f"Read {session.assistant.describe()}. Ctrl-D or Ctrl-C ends the chat.", "dim")
        converse(session)
    finally:
        if file and not file.stat().st_size:
            file.unlink()
    if file and session.turns:
        write(f"Saved the conversation in {file}.", "dim")


def converse(session: Session) -> None:
    """Chat until the input ends or is interrupted."""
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
