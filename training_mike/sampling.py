"""The order in which training meets its conversations."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from torch.utils.data import Dataset, Sampler

from dataset_scripts import Conversation

Key = tuple[int, int | None]  # an epoch, and a row or None for a filler


class Example(NamedTuple):
    epoch: int
    conversation: Conversation | None


class EpochSampler(Sampler[Key]):
    """Shuffles by seed and epoch alone, so neither resuming nor the number of processes changes a step's data.

    Fillers complete the last step. Without them Accelerate would repeat conversations to give each process a batch.
    """

    def __init__(self, size: int, step_size: int, seed: int, current_epoch: Callable[[], int]) -> None:
        self.size, self.fillers, self.seed, self.current_epoch = size, -size % step_size, seed, current_epoch

    def __len__(self) -> int:
        return self.size + self.fillers

    def __iter__(self) -> Iterator[Key]:
        epoch = self.current_epoch()
        rows = random.Random(f"{self.seed} {epoch}").sample(range(self.size), self.size)
        return ((epoch, row) for row in [*rows, *[None] * self.fillers])


class Examples(Dataset[Example]):
    """Carries the sampler's epoch to the collator, which may be in another process."""

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        self.conversations = conversations

    def __len__(self) -> int:
        return len(self.conversations)

    def __getitem__(self, key: Key) -> Example:
        epoch, row = key
        return Example(epoch, None if row is None else self.conversations[row])
