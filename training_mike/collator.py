"""All that is random about a training batch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Self

import torch

from modeling_mike import ConversationBatch, InputError, MikeProcessor
from modeling_mike.batch import Entry, read_entries, read_pool, title_and_text
from modeling_mike.processing_mike import Conversation
from training_mike.metrics.words import content_words
from training_mike.sampling import Example
from training_mike.settings import MikeTrainingArguments
from training_mike.splicing import can_follow, spliced
from training_mike.stages import Stage

ToBatch = Callable[[list[Conversation]], ConversationBatch]

SUBJECT_DRAWS = 30  # tries at finding a conversation that can follow; in some data none can
# What a process computes on when a step has no conversation left for it.
FILLER = {"id": "filler", "knowledge": [], "turns": [{"utterance": ""}]}


@dataclass
class MikeCollator:
    """Resamples the pools, chooses ISLe's deletions, changes subjects, and drops titles and topics.

    Every draw follows from the seed, the epoch and the conversation's id, whichever batch or process it falls in.
    `MikeTrainingArguments` describes the settings.
    """

    processor: MikeProcessor
    seed: int = 0
    subjects: Sequence[Conversation] = ()  # the conversations that `subject_change_rate` draws on
    train_pool_size: int = 32
    title_dropout: float = 0.0
    topic_dropout: float = 0.0
    subject_change_rate: float = 0.0
    min_grounding: float = 0.0
    to_batch: ToBatch | None = None  # a user's collator, in the processor's place

    @classmethod
    def for_stage(
        cls,
        processor: MikeProcessor,
        args: MikeTrainingArguments,
        stage: Stage,
        subjects: Any,
        to_batch: ToBatch | None,
    ) -> Self:
        return cls(
            processor,
            seed=args.seed if args.data_seed is None else args.data_seed,
            subjects=subjects if args.subject_change_rate and stage != "generator" else (),
            train_pool_size=args.train_pool_size,
            title_dropout=args.title_dropout,
            topic_dropout=args.topic_dropout,
            subject_change_rate=args.subject_change_rate,
            min_grounding=0 if stage == "selector" else args.min_grounding,  # Some rivals learn from every reply.
            to_batch=to_batch,
        )

    def __call__(self, examples: Sequence[Example]) -> dict[str, Any]:
        conversations, deleted, ungrounded = [], [], []
        for epoch, original in examples:
            if original is None:
                continue
            seed = f"{self.seed} {epoch} {original.get('id')}"
            conversation, random = self.change_subject(original, Random(f"{seed} subject")), Random(seed)
            turns = conversation["turns"]
            gap = random.randrange(len(turns) - 1) if len(turns) > 1 else None  # Eq. 10: any turn but the last
            deleted += [number == gap for number in range(len(turns))]
            ungrounded += [not self.is_grounded(conversation, turn) for turn in turns]
            conversations.append(self.vary(conversation, random))
        if not conversations:
            return {"batch": self.processor(FILLER), "filler": True}
        batch = (self.to_batch or self.processor)(conversations)
        if len(getattr(batch, "turn_numbers", ())) != len(deleted):
            raise InputError("data_collator must return processor(conversations), with the turns that it was given.")
        batch.deleted = torch.tensor(deleted)
        batch.targets = [() if skip else target for target, skip in zip(batch.targets, ungrounded, strict=True)]
        return {"batch": batch, "filler": False}

    def change_subject(self, conversation: Conversation, random: Random) -> Conversation:
        """Corpora keep to one subject, and users do not."""
        if not self.subjects or random.random() >= self.subject_change_rate:
            return conversation
        for _ in range(SUBJECT_DRAWS):
            other = self.subjects[random.randrange(len(self.subjects))]
            if can_follow(conversation, other):
                return spliced(conversation, other)
        return conversation

    def vary(self, conversation: Conversation, random: Random) -> Conversation:
        entries = read_entries(conversation["knowledge"])
        drop_titles, drop_topic = random.random() < self.title_dropout, random.random() < self.topic_dropout
        # One draw serves all turns, so that their pools overlap and the encoder has fewer sentences to read.
        lots = {entry: random.random() for entry in entries}
        turns = [{**turn, "candidates": self.sample_pool(entries, turn, lots)} for turn in conversation["turns"]]
        return stripped({**conversation, "turns": turns}, drop_titles, drop_topic)

    def variants(self, conversation: Conversation) -> Iterator[Conversation]:
        """Yield conversations that between them hold every text that `vary` can make of this one."""
        yield conversation
        titles, topic = bool(self.title_dropout), bool(self.topic_dropout or self.subject_change_rate)
        if titles or topic:
            yield stripped(conversation, titles, topic)

    def sample_pool(self, entries: Sequence[Entry], turn: Conversation, lots: Mapping[Entry, float]) -> list[int]:
        """Keep the gold and the others with the lowest lots, in order. "No knowledge" takes the last place."""
        pool = read_pool(entries, turn.get("candidates"))
        if len(pool) < self.train_pool_size:
            return list(pool.values())
        kept = {entries[index] for index in (turn.get("gold") or ())[:1]} & pool.keys()
        others = sorted((entry for entry in pool if entry not in kept), key=lots.__getitem__)
        kept.update(others[: self.train_pool_size - 1 - len(kept)])
        return [index for entry, index in pool.items() if entry in kept]

    def is_grounded(self, conversation: Conversation, turn: Conversation) -> bool:
        """A reply that says much more than its sentence does would teach the generator to invent."""
        if not (self.min_grounding and turn.get("gold") and turn.get("response")):
            return True
        known = set(content_words(" ".join(title_and_text(conversation["knowledge"][turn["gold"][0]]))))
        words = content_words(turn["response"])
        return sum(word in known for word in words) >= self.min_grounding * max(len(words), 1)


def stripped(conversation: Conversation, titles: bool, topic: bool) -> Conversation:
    knowledge = conversation["knowledge"]
    return {
        **conversation,
        "knowledge": [title_and_text(sentence)[1] for sentence in knowledge] if titles else knowledge,
        "topic": None if topic else conversation.get("topic"),
    }
