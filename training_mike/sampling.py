"""The conversations that a trainer is given, and the order in which it meets them."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import datasets
from torch.utils.data import Dataset, IterableDataset, Sampler

from dataset_scripts import FEATURES, Conversation
from dataset_scripts.errors import located
from dataset_scripts.validation import parse_conversation
from modeling_mike import InputError
from training_mike.settings import MikeTrainingArguments

Key = tuple[int, int | None]  # an epoch, and a row or None for a filler


class Example(NamedTuple):
    epoch: int
    conversation: Conversation | None


class EpochSampler(Sampler[Key]):
    """Shuffles by seed and epoch alone, so neither resuming nor the number of processes changes a step's data.

    Fillers complete a step whose conversations do not go round. Without them Accelerate would repeat conversations to
    give each process a batch.
    """

    def __init__(
        self, size: int, args: MikeTrainingArguments, batch_size: int, seed: int, epoch: Callable[[], int]
    ) -> None:
        self.seed, self.current_epoch, self.size = seed, epoch, size
        slots = batch_size * args.world_size * (args.gradient_accumulation_steps if args.global_batch_size else 1)
        step = args.global_batch_size or slots
        kept = range(size - size % step if args.dataloader_drop_last else size)
        if not kept:
            raise InputError(f"There are {size} conversations to train on, and no step of {step} can be taken.")
        steps = (kept[start : start + step] for start in kept[::step])
        self.places = [place for own in steps for place in (*own, *[None] * (-len(own) % slots))]

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Key]:
        epoch = self.current_epoch()
        rows = random.Random(f"{self.seed} {epoch}").sample(range(self.size), self.size)
        return ((epoch, None if place is None else rows[place]) for place in self.places)


class Examples(Dataset[Example]):
    """Carries the sampler's epoch to the collator, which may be in another process."""

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        self.conversations = conversations

    def __len__(self) -> int:
        return len(self.conversations)

    def sample(self, size: int = 100) -> Iterator[Conversation]:
        return (self.conversations[row] for row in random.Random(0).sample(range(len(self)), min(size, len(self))))

    def __getitem__(self, key: Key) -> Example:
        epoch, row = key
        return Example(epoch, None if row is None else self.conversations[row])


class StreamedExamples(IterableDataset[Example]):
    """Reads a stream in its own order, and checks each conversation as it comes."""

    def __init__(self, conversations: Iterable[Any]) -> None:
        self.conversations, self.epoch = conversations, 0

    def sample(self, size: int = 100) -> Iterator[Conversation]:
        return islice(checked(self.conversations), size)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        if hasattr(self.conversations, "set_epoch"):
            self.conversations.set_epoch(epoch)

    def __iter__(self) -> Iterator[Example]:
        return (Example(self.epoch, conversation) for conversation in checked(self.conversations))


def as_examples(data: Any, args: MikeTrainingArguments) -> Examples | StreamedExamples:
    if isinstance(data, Examples | StreamedExamples):
        return data
    if not isinstance(data, IterableDataset | datasets.IterableDataset):
        return Examples(data if _is_checked(data) else list(checked(data)))
    if args.subject_change_rate or args.generator_epochs:
        flag = "subject_change_rate" if args.subject_change_rate else "generator_epochs"
        raise InputError(f"{flag} needs all of the conversations at once: pass a list or a Dataset, not a stream.")
    if args.global_batch_size not in (None, args.batch_slots):
        raise InputError("For a stream, the processes times gradient_accumulation_steps must divide global_batch_size.")
    return StreamedExamples(data)


def checked(data: Any) -> Iterator[Conversation]:
    """Yield the conversations with every key present, whatever a list or another library's dataset leaves out."""
    if _is_checked(data):
        yield from data
        return
    for number, record in enumerate(data):
        with located(f"conversation {number}"):
            conversation = parse_conversation(record, str(number))
        yield conversation


def _is_checked(data: Any) -> bool:
    return isinstance(data, datasets.Dataset) and data.features == FEATURES
