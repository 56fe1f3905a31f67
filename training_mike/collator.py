"""All that is random about a training batch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Any

import torch

from modeling_mike import ConversationBatch, InputError, MikeProcessor
from modeling_mike.batch import Entry, read_entries, read_pool, title_and_text
from modeling_mike.processing_mike import Conversation
from training_mike.metrics.words import content_words
from training_mike.sampling import Example
from training_mike.settings import MikeTrainingArguments
from training_mike.splicing import can_follow, spliced
from training_mike.stages import Stage

SUBJECT_DRAWS = 30  # tries at finding a conversation that can follow; in some data none can
# What a process computes on when a step has no conversation left for it.
FILLER = {"id": "filler", "knowledge": [], "turns": [{"utterance": ""}]}


class MikeCollator:
    """Resamples the pools, chooses ISLe's deletions, changes subjects, and drops titles and topics.

    Every draw follows from the seed, the epoch and the conversation's id, whichever batch or process it falls in.
    A change of subject draws on the conversations in `subjects`. `to_batch` is a user's own collator.
    """

    def __init__(
        self,
        processor: MikeProcessor,
        args: MikeTrainingArguments,
        stage: Stage = "joint",
        subjects: Sequence[Conversation] = (),
        to_batch: Callable[[list[Conversation]], ConversationBatch] | None = None,
    ) -> None:
        self.processor, self.args, self.to_batch = processor, args, to_batch or processor
        self.subjects = subjects if args.subject_change_rate and stage != "generator" else ()
        self.min_grounding = 0 if stage == "selector" else args.min_grounding  # Some rivals learn from every reply.

    def __call__(self, examples: Sequence[Example]) -> dict[str, Any]:
        conversations, deleted, ungrounded = [], [], []
        for epoch, original in examples:
            if original is None:
                continue
            seed = f"{self.args.sampling_seed} {epoch} {original.get('id')}"
            conversation, random = self.change_subject(original, Random(f"{seed} subject")), Random(seed)
            turns = conversation["turns"]
            gap = random.randrange(len(turns) - 1) if len(turns) > 1 else None  # Eq. 10: any turn but the last
            deleted += [number == gap for number in range(len(turns))]
            ungrounded += [not self.is_grounded(conversation, turn) for turn in turns]
            conversations.append(self.vary(conversation, random))
        if not conversations:
            return {"batch": self.processor(FILLER), "filler": True}
        batch = self.to_batch(conversations)
        if len(getattr(batch, "turn_numbers", ())) != len(deleted):
            raise InputError("data_collator must return processor(conversations), with the turns that it was given.")
        batch.deleted = torch.tensor(deleted)
        batch.targets = [() if skip else target for target, skip in zip(batch.targets, ungrounded, strict=True)]
        return {"batch": batch, "filler": False}

    def change_subject(self, conversation: Conversation, random: Random) -> Conversation:
        """Now and then, go on with the opening of another conversation. Corpora keep to one subject; users do not."""
        if not self.subjects or random.random() >= self.args.subject_change_rate:
            return conversation
        for _ in range(SUBJECT_DRAWS):
            other = self.subjects[random.randrange(len(self.subjects))]
            if can_follow(conversation, other):
                return spliced(conversation, other)
        return conversation

    def vary(self, conversation: Conversation, random: Random) -> Conversation:
        entries = read_entries(conversation["knowledge"])
        drop_titles, drop_topic = random.random() < self.args.title_dropout, random.random() < self.args.topic_dropout
        # One draw serves all turns, so that their pools overlap and the encoder has fewer sentences to read.
        lots = {entry: random.random() for entry in entries}
        turns = [{**turn, "candidates": self.sample_pool(entries, turn, lots)} for turn in conversation["turns"]]
        return stripped({**conversation, "turns": turns}, drop_titles, drop_topic)

    def variants(self, conversation: Conversation) -> Iterator[Conversation]:
        """Yield conversations that between them hold every text that `vary` can make of this one."""
        yield conversation
        titles, topic = bool(self.args.title_dropout), bool(self.args.topic_dropout or self.args.subject_change_rate)
        if titles or topic:
            yield stripped(conversation, titles, topic)

    def sample_pool(self, entries: Sequence[Entry], turn: Conversation, lots: Mapping[Entry, float]) -> list[int]:
        """Keep the gold and the others with the lowest lots, in order. "No knowledge" takes the last place."""
        pool = read_pool(entries, turn.get("candidates"))
        if len(pool) < self.args.train_pool_size:
            return list(pool.values())
        kept = {entries[index] for index in (turn.get("gold") or ())[:1]} & pool.keys()
        others = sorted((entry for entry in pool if entry not in kept), key=lots.__getitem__)
        kept.update(others[: self.args.train_pool_size - 1 - len(kept)])
        return [index for entry, index in pool.items() if entry in kept]

    def is_grounded(self, conversation: Conversation, turn: Conversation) -> bool:
        """Say whether the reply keeps to its sentence. One that says much more would teach the generator to invent."""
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
