"""What the user is shown: a writer's reply if it passes the check, and otherwise the quotation."""

import re
from typing import NamedTuple

from modeling_mike import MikeModel, MikeProcessor

from .check import fault
from .entailment import Entailment
from .generator import OwnGenerator
from .loading import load_language_model
from .seam import GENERATOR, QUOTATION, Conversation, Passage, Writer, WriterError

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
            writer = load_language_model(writer, "writer")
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
