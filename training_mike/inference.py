"""Predicting a whole split, on every process at once."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import torch
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from modeling_mike import MikeModel, MikeProcessor, Prediction, VectorCache, predict
from modeling_mike.processing_mike import MAX_CANDIDATES, Conversation, pool_sizes
from training_mike.settings import MikeTrainingArguments


def batches(conversations: Iterable[Conversation], size: int) -> Iterator[list[Conversation]]:
    """Up to `size` conversations each: fewer where one large pool would pad many small ones."""
    batch: list[Conversation] = []
    pools: list[int] = []
    for conversation in conversations:
        own = pool_sizes(conversation)
        if len(batch) == size or (batch and (len(pools) + len(own)) * max(pools + own) > MAX_CANDIDATES):
            yield batch
            batch, pools = [], []
        batch.append(conversation)
        pools += own
    if batch:
        yield batch


def predict_split(
    model: MikeModel,
    processor: MikeProcessor,
    conversations: Any,
    args: MikeTrainingArguments,
    vector_cache: VectorCache | None = None,
    **options: Any,
) -> list[Prediction]:
    """Every turn's prediction exactly once, in order, on every process. `options` are those of `predict`."""
    model.eval()
    vector_cache = vector_cache or VectorCache()
    half = torch.bfloat16 if args.bf16_full_eval else torch.float16 if args.fp16_full_eval else None
    quiet = args.disable_tqdm or args.process_index > 0
    made = []
    with (
        tqdm(desc="Predicting", total=len(conversations), unit="conversation", leave=False, disable=quiet) as progress,
        torch.autocast(model.device.type, half, enabled=half is not None),
    ):
        for number, batch in enumerate(batches(conversations, args.per_device_eval_batch_size)):
            if number % args.world_size == args.process_index:
                made.append((number, predict(model, processor, batch, vector_cache=vector_cache, **options)))
            progress.update(len(batch))
    return list(chain.from_iterable(predictions for _, predictions in sorted(gather_object(made))))
