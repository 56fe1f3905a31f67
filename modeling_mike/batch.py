"""What the processor hands to the model.

Nothing is padded to a number of turns: a batch's turns are numbered one after another, conversation by
conversation, and so are its sentences. Texts stay as ragged token tuples until the encoder sorts them into chunks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

Tokens = tuple[int, ...]

NO_KNOWLEDGE = 0  # the row of `sentences` that opens every pool
ABSENT = -1  # padding, or a value that is not known


def pad(rows: Sequence[Sequence[int]], value: int = ABSENT, device: torch.device | None = None) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows], dtype=torch.long, device=device)


@dataclass
class ConversationBatch:
    ids: list[str]  # [batch]
    titles: list[Tokens]  # [1 + documents] the first is empty, for untitled sentences

    sentences: list[Tokens]  # [sentences]
    sources: list[Tokens]  # [sentences] as the generator reads them
    documents: Tensor  # [sentences] one number for each title of each conversation; ABSENT if untitled
    positions: Tensor  # [sentences] place in that document
    in_topic: Tensor  # [sentences] that document's title is the conversation's topic
    tiebreaks: Tensor  # [sentences] a hash, so that equal scores are not decided by order

    turn_numbers: Tensor  # [turns] from 0 in each conversation
    topics: list[Tokens]  # [turns]
    questions: Tensor  # [turns] the utterance is a question or a request
    utterances: list[Tokens]  # [turns]
    replies: list[Tokens]  # [turns] as the encoder reads them
    prompts: list[Tokens]  # [turns] what the generator reads before the picked sentence
    targets: list[Tokens]  # [turns] what it should write; empty without a reference reply
    candidates: Tensor  # [turns, candidates] rows of `sentences`
    knowledge_indices: Tensor  # [turns, candidates] the same as indices into the conversation's `knowledge`
    gold: Tensor  # [turns] row of the first gold, in the pool or not; ABSENT if unlabelled
    acceptable: Tensor  # [turns, candidates] is one of the golds
    initiative: Tensor  # [turns] 1 for the user, 0 for the system, ABSENT if unlabelled
    deleted: Tensor  # [turns] ISLe deletes this turn's pick

    @property
    def turns(self) -> Tensor:
        return torch.arange(len(self.turn_numbers), device=self.turn_numbers.device)

    @property
    def is_gold(self) -> Tensor:
        """[turns, candidates] marks the training target, where the pool holds it."""
        return (self.candidates == self.gold[:, None]) & (self.candidates != ABSENT)

    @property
    def gap_turns(self) -> Tensor:
        """The turns that remain in the conversations from which ISLe deletes one."""
        conversations = (self.turn_numbers == 0).cumsum(0)
        return self.turns[torch.isin(conversations, conversations[self.deleted]) & ~self.deleted]

    def counts(self) -> dict[str, int]:
        """What the losses are averaged over. Summed across batches, these make accumulation exact."""
        return {
            "turns": len(self.turn_numbers),
            "gold_turns": int(self.is_gold.sum()),
            "answerable_turns": int(self.acceptable.any(1).sum()),
            "gap_turns": len(self.gap_turns),
            "initiative_turns": int((self.initiative != ABSENT).sum()),
            "reply_turns": sum(map(bool, self.targets)),
            "reply_tokens": sum(map(len, self.targets)),
        }

    def to(self, device: torch.device | str, non_blocking: bool = False) -> Self:
        tensors = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        moved: dict = {name: value.to(device, non_blocking=non_blocking) for name, value in tensors.items()}
        return replace(self, **moved)
