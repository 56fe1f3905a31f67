"""A session in the terminal."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from common_mike import printable
from modeling_mike import InputError

from ..answering.links import link
from ..answering.replies import Reply, answering_sentences, citation
from ..writing import QUOTATION
from .session import Session

with suppress(ImportError):
    import readline  # noqa: F401  (gives `input` line editing and history)

SPEAKER = "MIKe: "
INDENT = " " * len(SPEAKER)
EVEN_ODDS = 0.5


class Terminal:
    def __init__(self) -> None:
        self.console = Console()

    def converse(self, session: Session) -> Iterator[Reply]:
        """Chat until the input ends or is interrupted, yielding each reply before it is shown."""
        try:
            while True:
                utterance = input("\n You: ").strip()
                if not sys.stdin.isatty():  # Nothing else echoes piped input.
                    self.write(utterance)
                if utterance:
                    yield from self._answer(session, utterance)
        except (EOFError, KeyboardInterrupt):
            self.console.print()

    def note(self, text: str) -> None:
        self.write(text, "dim")

    def write(self, line: str, style: str = "", end: str = "\n", marked: Iterable[str] = ()) -> None:
        text = Text(self._literal(line), style)
        for words in marked:
            text.highlight_words([self._literal(words)], "bold")
        self.console.print(text, end=end, soft_wrap=True)

    def _literal(self, text: str) -> str:
        """Neither markup nor control codes, and in characters that this terminal has."""
        encoding = self.console.encoding
        return printable(text.expandtabs()).encode(encoding, "backslashreplace").decode(encoding)

    def _answer(self, session: Session, utterance: str) -> Iterator[Reply]:
        self.write(SPEAKER, "bold cyan", end="")
        try:
            reply = session.answer(utterance)
        except InputError as error:
            self.write(str(error), "red")
            return
        yield reply
        self.write(_indented(reply["generated_text"]), marked=map(_indented, answering_sentences(reply)))
        if reply["status"] == "answered":  # An unsure reply names its sources itself.
            details = [citation(piece) for piece in reply["citations"]]
            if (p_user := reply["p_user"]) is not None:
                details.append(f"{'user' if p_user > EVEN_ODDS else 'system'} initiative, p_user {p_user:.2f}")
            if reply["writer"] != QUOTATION:
                details.append(f"worded by the {reply['writer']}{', unchecked' * reply['unchecked']}")
            self.note(INDENT + " | ".join(details))
        for number, url in enumerate(map(link, reply["citations"]), start=1):
            if url:
                self.note(INDENT + f"[{number}] " * (reply["status"] == "unsure") + url)
        if reply["notice"]:
            self.note(INDENT + reply["notice"])


def _indented(text: str) -> str:
    return re.sub(r"\n(?=.)", f"\n{INDENT}", text)
