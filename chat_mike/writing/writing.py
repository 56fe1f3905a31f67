"""What the user is shown: a writer's reply if it passes the check, and otherwise the quotation."""

import re
from typing import TYPE_CHECKING, NamedTuple

from .seam import QUOTATION, Conversation, Passage, Writer, WriterError

if TYPE_CHECKING:
    from modeling_mike import MikeModel, MikeProcessor

    from .check import Check

# What shows in the text itself, whatever the caller says of it: lines, code, a table's row, a list's item.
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
    unchecked: bool = False  # A writer's words, with the check turned off.
    notice: str | None = None  # why the quotation stands in for a writer's reply; it holds none of that reply


class Writing:
    """One writer, and the check on it. It keeps no conversation, and several threads may use it at once.

    Args:
        writer: "quotation"; "generator", the checkpoint's own; a chat model's Hub id or folder; an OpenAI-compatible
            endpoint, as "http://localhost:11434/v1#MODEL"; or any `Writer`. By default, the quotation.
        model: The checkpoint, with its `processor`.
        unchecked: Show the writer's replies without the check.
    """

    def __init__(
        self,
        writer: str | Writer | None = None,
        model: "MikeModel | None" = None,
        processor: "MikeProcessor | None" = None,
        *,
        unchecked: bool = False,
    ) -> None:
        self.writer: Writer | None = None
        self.check: Check | None = None
        if writer is not None and writer != QUOTATION:
            from .loading import load_check, load_writer

            self.writer = load_writer(writer, model, processor)
            self.check = None if unchecked else load_check()

    @property
    def name(self) -> str:
        return self.writer.name if self.writer else QUOTATION

    def reply(self, conversation: Conversation, passage: Passage) -> Written:
        """The whole reply at once, since no part of it may be shown before the check has read all of it."""
        if self.writer is None or is_always_quoted(passage):
            return Written(passage.text)
        try:
            text = self.writer.write(conversation, passage).strip()
            if not text:
                raise WriterError("gave an empty reply")
        except WriterError as error:
            return Written(passage.text, notice=f"The {self.name} {error}, so the source is quoted.")
        if self.check is None:
            return Written(text, self.name, unchecked=True)
        if fault := self.check.fault(conversation[-1]["content"], passage, text):
            return Written(passage.text, notice=f"The {self.name}'s reply {fault}, so the source is quoted.")
        return Written(text, self.name)


def is_always_quoted(passage: Passage) -> bool:
    return passage.verbatim or bool(LAYOUT.search(passage.text.strip()) or ORDER_TO_A_WRITER.search(passage.titled))
