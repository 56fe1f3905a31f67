"""A session in the terminal."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from modeling_mike import InputError

from .documents import printable
from .replies import Reply, citation
from .session import Session
from .writing import QUOTATION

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

    def write(self, line: str, style: str = "", end: str = "\n") -> None:
        """As text that is neither markup nor control codes, in characters that this terminal has."""
        encoding = self.console.encoding
        literal = printable(line.expandtabs()).encode(encoding, "backslashreplace").decode(encoding)
        self.console.print(Text(literal, style), end=end, soft_wrap=True)

    def _answer(self, session: Session, utterance: str) -> Iterator[Reply]:
        self.write(SPEAKER, "bold cyan", end="")
        try:
            reply = session.answer(utterance)
        except InputError as error:
            self.write(str(error), "red")
            return
        yield reply
        for number, line in enumerate(reply["generated_text"].split("\n")):
            self.write(INDENT + line if number else line)
        if reply["status"] == "answered":  # An unsure reply names its sources itself.
            details = [citation(piece) for piece in reply["citations"]]
            if (p_user := reply["p_user"]) is not None:
                details.append(f"{'user' if p_user > EVEN_ODDS else 'system'} initiative, p_user {p_user:.2f}")
            if reply["writer"] != QUOTATION:
                details.append(f"worded by the {reply['writer']}{', unchecked' * reply['unchecked']}")
            self.note(INDENT + " | ".join(details))
        if reply["notice"]:
            self.note(INDENT + reply["notice"])
