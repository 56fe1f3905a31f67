"""What the check has before it."""

from typing import NamedTuple

from .seam import Passage
from .words import Text


class Case(NamedTuple):
    question: Text
    passage: Text
    title: Text
    source: Text  # the passage with its title
    reply: Text

    @classmethod
    def read(cls, question: str, passage: Passage, reply: str) -> "Case":
        return cls(Text(question), Text(passage.text), Text(passage.title), Text(passage.titled), Text(reply))
