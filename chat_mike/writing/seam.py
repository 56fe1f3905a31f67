"""What the assistant gives to a writer or a judge, and what it expects of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

QUOTATION = "quotation"
GENERATOR = "generator"

# [{"role": "user" or "assistant", "content": text}, ...], ending with the user's message that awaits a reply.
Conversation = Sequence[Mapping[str, str]]


class Passage(NamedTuple):
    text: str  # as it is shown when quoted
    title: str = ""  # its heading, which may name what the text calls "it"
    verbatim: bool = False  # It is or holds code, a list or a table, which no writer may reword.

    @property
    def titled(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text


class WriterError(Exception):
    """A writer or a judge has no reply this time. Users see the text after its name, as in "The endpoint is busy"."""


@runtime_checkable
class Writer(Protocol):
    name: str

    def write(self, conversation: Conversation, passage: Passage) -> str:
        """Reply to the last message, or raise a `WriterError`. Several threads may call at once."""


@runtime_checkable
class Judge(Protocol):
    name: str

    def choose(self, conversation: Conversation, passages: Sequence[Passage]) -> int | None:
        """Return the index of the passage that answers the last message, or None. Several threads may call at once."""
