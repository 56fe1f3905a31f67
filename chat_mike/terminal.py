"""A session in the terminal."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console
from rich.padding import Padding
from rich.text import Text
from transformers import TextStreamer

from modeling_mike import InputError

from .prose import printable
from .session import Session, Turn

with suppress(ImportError):
    import readline  # noqa: F401  (gives `input` line editing and history)

INDENT = len("MIKe: ")


class Terminal:
    def __init__(self) -> None:
        self.console = Console()

    def converse(self, session: Session) -> Iterator[Turn]:
        """Chat until the input ends or is interrupted, yielding each turn as soon as it is complete."""
        try:
            while True:
                utterance = input("\n You: ").strip()
                if not sys.stdin.isatty():  # Nothing else echoes piped input.
                    self.write(utterance, end="\n")
                if utterance:
                    yield from self._answer(session, utterance)
        except (EOFError, KeyboardInterrupt):
            self.console.print()

    def note(self, text: str) -> None:
        self.write(text, "dim", "\n")

    def write(self, text: str, style: str = "", end: str = "") -> None:
        self.console.print(self._literal(text, style), end=end, soft_wrap=True)

    def _answer(self, session: Session, utterance: str) -> Iterator[Turn]:
        self.write("MIKe: ", "bold cyan")
        try:
            turn = session.answer(utterance, streamer=_Streamer(self, session) if session.can_stream else None)
        except InputError as error:
            self.write(str(error), "red", "\n")
            return
        yield turn
        self.write("" if session.can_stream else turn.reply, end="\n")
        sentence, p_user = turn.output["knowledge"], turn.output["p_user"]
        details = [sentence["title"], sentence["source"]] if sentence else ["no knowledge used"]
        if p_user is not None:
            details.append(f"{'user' if p_user >= 0.5 else 'system'} initiative, p_user {p_user:.2f}")
        if sentence:
            self._aside(f'"{sentence["text"]}"', "italic")
        self._aside(" | ".join(details), "dim")

    def _aside(self, text: str, style: str) -> None:
        self.console.print(Padding(self._literal(text, style), (0, 0, 0, INDENT), expand=False))

    def _literal(self, text: str, style: str) -> Text:
        """Text that is neither markup nor control codes, in characters that this terminal has."""
        encoding = self.console.encoding
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)


class _Streamer(TextStreamer):
    def __init__(self, terminal: Terminal, session: Session) -> None:
        super().__init__(session.chat.processor)
        self.terminal = terminal

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        self.terminal.write(text)
