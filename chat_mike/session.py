"""One conversation over an index: the state that the pipeline does not keep."""

from typing import Any, NamedTuple

import torch

from modeling_mike import InputError, KnowledgeGroundedChatPipeline
from modeling_mike.messages import check_text
from modeling_mike.pipeline_mike import ChatOutput

from .index import Index
from .shortlist import shortlist

MAX_TURNS = 200  # with 100 sentences a turn, as many as one conversation of the training format can hold


class Turn(NamedTuple):
    utterance: str
    reply: str
    pool: list[int]  # rows of the index
    pick: int | None  # one of them
    output: ChatOutput


class Session:
    def __init__(self, chat: KnowledgeGroundedChatPipeline, index: Index, topic: str | None = None) -> None:
        check_text(topic or "", "The topic")
        self.chat = chat
        self.index = index
        self.topic = topic
        self.turns: list[Turn] = []

    @property
    def can_stream(self) -> bool:
        """Beam search knows its best reply only at the end."""
        return self.chat.model.generator is not None and (self.chat.model.generation_config.num_beams or 1) == 1

    def answer(self, utterance: str, **settings: Any) -> Turn:
        """Take one turn. `settings` go to the pipeline."""
        check_text(utterance, "The message")
        if len(self.turns) >= MAX_TURNS:
            raise InputError(f"The conversation has reached the limit of {MAX_TURNS} turns. Start a new one.")
        pool = self._shortlist(utterance)
        knowledge = [self.index[row] for row in pool]
        tokens = [self.chat.processor.sentence_tokens(sentence["title"], sentence["text"]) for sentence in knowledge]
        self.chat.vector_cache.store(zip(tokens, self.index.vectors[pool].to(self.chat.device), strict=True))

        messages = [*self._messages(), {"role": "user", "content": utterance}]
        output = self.chat({"messages": messages, "knowledge": knowledge, "topic": self.topic}, **settings)
        sentence, reply = output["knowledge"], output["generated_text"]
        if reply is None:  # A model that only selects lets the sentence speak.
            reply = sentence["text"] if sentence else ""
        self.turns.append(Turn(utterance, reply, pool, pool[knowledge.index(sentence)] if sentence else None, output))
        return self.turns[-1]

    def conversation(self) -> dict[str, Any]:
        """In the training format, with the sentences that were on offer, and the model's picks as the golds."""
        rows = sorted({row for turn in self.turns for row in turn.pool})
        places = {row: place for place, row in enumerate(rows)}
        turns = [
            {
                "utterance": turn.utterance,
                "response": turn.reply,
                "gold": [] if turn.pick is None else [places[turn.pick]],
                "candidates": [places[row] for row in turn.pool],
            }
            for turn in self.turns
        ]
        return {"topic": self.topic, "knowledge": [self.index[row] for row in rows], "turns": turns}

    @torch.no_grad()
    def _shortlist(self, utterance: str) -> list[int]:
        # The very tokens that the pipeline will look up, so that the utterance is encoded once.
        tokens = self.chat.processor.utterance_tokens(utterance, None if self.turns else self.topic)
        vector = self.chat.model.encoder([tokens], self.chat.vector_cache).vectors[0].float().cpu()
        picks = [turn.pick for turn in self.turns if turn.pick is not None]
        return shortlist(self.index, utterance, vector, self.topic, picks)

    def _messages(self) -> list[dict[str, Any]]:
        return [
            message
            for turn in self.turns
            for message in (
                {"role": "user", "content": turn.utterance},
                {"role": "assistant", "content": turn.reply, "knowledge": turn.output["knowledge"]},
            )
        ]
