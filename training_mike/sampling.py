"""The conversations that a trainer is given, and the order in which it meets them."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import datasets
import torch
from torch.utils.data import Dataset, IterableDataset

from dataset_scripts import FEATURES, Conversation
from dataset_scripts.errors import located
from dataset_scripts.validation import parse_conversation
from modeling_mike import InputError
from training_mike.settings import MikeTrainingArguments


class Example(NamedTuple):
    epoch: int
    conversation: Conversation | None  # None is a filler


class Examples(Dataset[Example]):
    """An epoch, shuffled by seed and number alone, so that neither resuming nor more processes change a step's data.

    Fillers complete a step whose conversations do not go round. Without them Accelerate would repeat conversations to
    give each process a batch.
    """

    def __init__(self, conversations: Sequence[Conversation], args: MikeTrainingArguments) -> None:
        self.conversations, self.seed, size = conversations, args.sampling_seed, len(conversations)
        self.epoch = torch.tensor(0).share_memory_()  # with the data loader's workers
        slots = args.batch_slots if args.global_batch_size else args.per_device_train_batch_size * args.world_size
        step = args.global_batch_size or slots
        kept = range(size - size % step if args.dataloader_drop_last else size)
        if not kept:
            raise InputError(f"There are {size} conversations to train on, and no step of {step} can be taken.")
        steps = (kept[start : start + step] for start in kept[::step])
        self.places = [place for own in steps for place in (*own, *[None] * (-len(own) % slots))]

    def set_epoch(self, epoch: int) -> None:
        self.epoch.fill_(epoch)

    def sample(self, size: int) -> Iterator[Conversation]:
        rows = range(len(self.conversations))
        return (self.conversations[row] for row in random.Random(0).sample(rows, min(size, len(rows))))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> Example:
        epoch, place = int(self.epoch), self.places[index]
        rows = _shuffled(len(self.conversations), f"{self.seed} {epoch}")
        return Example(epoch, None if place is None else self.conversations[rows[place]])


class StreamedExamples(IterableDataset[Example]):
    """Reads a stream in its own order, and checks each conversation as it comes."""

    def __init__(self, conversations: Iterable[Any], args: MikeTrainingArguments) -> None:
        for flag in filter(vars(args).get, ("subject_change_rate", "generator_epochs")):
            raise InputError(f"{flag} needs all of the conversations at once: pass a list or a Dataset, not a stream.")
        if args.global_batch_size not in (None, args.batch_slots):
            raise InputError("For a stream, processes times gradient_accumulation_steps must divide global_batch_size.")
        self.conversations, self.epoch = conversations, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        if hasattr(self.conversations, "set_epoch"):
            self.conversations.set_epoch(epoch)

    def sample(self, size: int) -> Iterator[Conversation]:
        return islice(checked(self.conversations), size)

    def __iter__(self) -> Iterator[Example]:
        return (Example(self.epoch, conversation) for conversation in checked(self.conversations))


def as_examples(data: Any, args: MikeTrainingArguments) -> Examples | StreamedExamples:
    if isinstance(data, Examples | StreamedExamples):
        data = data.conversations
    if isinstance(data, IterableDataset | datasets.IterableDataset):
        return StreamedExamples(data, args)
    return Examples(data if _is_checked(data) else list(checked(data)), args)


def checked(data: Any) -> Iterator[Conversation]:
    """Yield the conversations with every key present, whatever a list or another library's dataset leaves out."""
    is_checked = _is_checked(data)
    for number, record in enumerate(data):
        with located(f"conversation {number}"):
            conversation = record if is_checked else parse_conversation(record, str(number))
        yield conversation


def _is_checked(data: Any) -> bool:
    return isinstance(data, datasets.Dataset) and data.features == FEATURES


@lru_cache(maxsize=1)
def _shuffled(size: int, seed: str) -> list[int]:
    return random.Random(seed).sample(range(size), size)
