"""One conversation with an assistant: the state that the assistant does not keep."""

from typing import Any

from modeling_mike import InputError
from modeling_mike.pipeline_mike import check_text

from ..answering.ranking import Example
from ..answering.replies import Reply
from ..assistant import Assistant
from ..checking.log import Log

MAX_SESSION_TURNS, SAVED_POOL = 200, 100  # together, as many pieces as a conversation of the training format can hold


class Session:
    def __init__(self, assistant: Assistant, log: Log | None = None) -> None:
        self.assistant, self.log = assistant, log
        self.turns: list[tuple[str, Reply]] = []

    def answer(self, utterance: str) -> Reply:
        check_text(utterance, "The message")
        if len(self.turns) >= MAX_SESSION_TURNS:
            raise InputError(f"The conversation has reached the limit of {MAX_SESSION_TURNS} turns. Start a new one.")
        messages: list[dict[str, Any]] = []
        for asked, reply in self.turns:
            messages.append({"role": "user", "content": asked})
            messages.append({"role": "assistant", "content": reply["generated_text"], "knowledge": reply["knowledge"]})
        messages.append({"role": "user", "content": utterance})
        reply = self.assistant.reply(messages)
        if self.log:
            self.log.record(messages, reply)
        self.turns.append((utterance, reply))
        return reply

    def conversation(self) -> dict[str, Any]:
        """Give the chat in the training format, with the pieces that were on offer and the picks as the golds."""
        turns = []
        for utterance, reply in self.turns:
            gold = self._rows(reply["knowledge"])
            offered = self._rows(*(each["knowledge"] for each in reply["candidates"][:SAVED_POOL]))
            turns.append(Example(utterance, pool=sorted(gold | offered), gold=list(gold)))
        conversation, _ = self.assistant.ranker.conversation(turns, self.assistant.topic)
        for turn, (_, reply) in zip(conversation["turns"], self.turns, strict=True):
            turn["response"] = reply["generated_text"]
        return conversation

    def _rows(self, *pieces: dict[str, Any] | None) -> set[int]:
        sections = self.assistant.index.sections
        return {sections[piece["title"]][piece["position"]] for piece in pieces if piece}
