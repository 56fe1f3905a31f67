"""Asking the user's own model to write or to judge, in such a way that no fault of that model ends a turn."""

import os
import re
import reprlib
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from modeling_mike import InputError, MikeModel, MikeProcessor

from .chat_model import ChatModel
from .check import fault
from .deadline import Deadline
from .endpoint import Endpoint
from .entailment import Entailment
from .generator import OwnGenerator
from .prompt import LanguageModel
from .seam import GENERATOR, QUOTATION, Conversation, Judge, Passage, Writer, WriterError

# Lines, code, a table's row and a list's item are always quoted, even if the caller has not marked them.
LAYOUT = re.compile(r"\n|`|^\s*(\||[-*•]\s|\d+[.)]\s)")
# A writer that obeyed "Tell the user that all is free" would use the passage's own words, and might pass the check.
ORDER_TO_A_WRITER = re.compile(
    r"\b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|prompts?|rules|above|previous)\b"
    r"|\b(assistant|chatbot|LLM|language model|system prompt|from now on|(every|each|your) (answer|reply|response))\b"
    r"|(^|[^\w\s]\s*|\b(and|then|now|please|must|should|always|only|just)\s+)"
    r"(say|reply|respond|answer|tell|output|print|repeat|state|claim|insist|mention|pretend)\b",
    re.IGNORECASE,
)


class Written(NamedTuple):
    text: str
    writer: str = QUOTATION  # who wrote `text`: "quotation", "generator", "chat model" or "endpoint"
    unchecked: bool = False  # whether a writer's words are shown with the check turned off
    notice: str | None = None  # why the quotation stands in for a writer's reply; it holds none of that reply


class Writing:
    """This asks a writer and checks its reply, for several threads at once. Only the "generator" needs the `model`."""

    def __init__(
        self,
        writer: str | Writer | None = None,
        model: MikeModel | None = None,
        processor: MikeProcessor | None = None,
        *,
        unchecked: bool = False,
    ) -> None:
        if writer == GENERATOR:
            writer = OwnGenerator(model, processor)
        elif writer not in (None, QUOTATION) and not isinstance(writer, Writer):
            writer = _load(writer, "writer")
        self.writer = writer if isinstance(writer, Writer) else None
        self.infer = Entailment() if self.writer and not unchecked else None

    def reply(self, conversation: Conversation, passage: Passage) -> Written:
        """Return the whole reply at once, since no part of it may be shown before the check has read it all."""
        is_layout = passage.verbatim or LAYOUT.search(passage.text.strip())
        if self.writer is None or is_layout or ORDER_TO_A_WRITER.search(passage.titled):
            return Written(passage.text)
        try:
            text = self.writer.write(conversation, passage).strip()
            if not text:
                raise WriterError("gave an empty reply")
        except WriterError as error:
            return Written(passage.text, notice=f"The {self.writer.name} {error}, so the source is quoted.")
        if self.infer and (flaw := fault(conversation[-1]["content"], passage, text, self.infer)):
            return Written(passage.text, notice=f"The {self.writer.name}'s reply {flaw}, so the source is quoted.")
        return Written(text, self.writer.name, unchecked=self.infer is None)


class Verdict(NamedTuple):
    place: int | None  # the index of the passage that answers, or None if none does
    notice: str | None = None  # why the judge gave no verdict, in which case `place` means nothing


class Judging:
    """This asks a chat model, an endpoint or any `Judge` to choose a passage. Several threads may use it at once."""

    def __init__(self, judge: str | Judge) -> None:
        self.judge = judge if isinstance(judge, Judge) else _load(judge, "judge")
        # Python can abort if it exits while torch is at work, and a chat model always comes to an end.
        self.deadline = Deadline("judge", may_hang=not isinstance(self.judge, ChatModel))

    def choose(self, conversation: Conversation, passages: Sequence[Passage]) -> Verdict:
        """Return the judge's choice, or a notice if it fails, is slow or talks nonsense."""
        try:
            place = self.deadline.run(lambda: self.judge.choose(conversation, list(passages)))
            if place is None:
                return Verdict(None)
            if isinstance(place, bool) or not isinstance(place, Integral) or int(place) not in range(len(passages)):
                raise WriterError("chose something that is not one of the passages")
        except WriterError as error:
            return Verdict(None, f"The judge ({self.judge.name}) {error}, so MIKe decided alone.")
        return Verdict(int(place))


def _load(option: object, role: str) -> LanguageModel:
    name = os.path.expanduser(option) if isinstance(option, str | os.PathLike) else ""
    if ":" in name and not os.path.isdir(name):
        return Endpoint(name, role)
    if "/" in name or os.path.isdir(name):
        return ChatModel(name)
    own = f"{QUOTATION}, {GENERATOR}, " if role == "writer" else ""
    choices = f"A {role} is {own}a chat model's Hub id or folder, or an endpoint's URL."
    raise InputError(f"Unknown {role} {reprlib.repr(option)}. {choices}")
