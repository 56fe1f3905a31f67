"""Predicting and measuring a whole split, on every process at once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import torch
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from modeling_mike import Loss, MikeModel, MikeProcessor, Prediction, VectorCache, predict
from modeling_mike.processing_mike import MAX_CANDIDATES, Conversation, pool_sizes
from training_mike.settings import MikeTrainingArguments

T = TypeVar("T")


def batches(conversations: Iterable[Conversation], size: int) -> Iterator[list[Conversation]]:
    """Group up to `size` conversations, or fewer where one large pool would pad many small ones."""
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
    """Predict every turn once, and give every process all predictions in order. `options` are `predict`'s."""
    options = {"history": args.history, "generate": args.generate, "from_gold": args.from_gold, **options}

    def predict_batch(batch: list[Conversation], cache: VectorCache) -> list[Prediction]:
        return predict(model, processor, batch, vector_cache=cache, **options)

    return _each_batch(predict_batch, "Predicting", model, conversations, args, vector_cache)


def measure_losses(
    model: MikeModel,
    processor: MikeProcessor,
    conversations: Any,
    args: MikeTrainingArguments,
    vector_cache: VectorCache | None = None,
    **parts: bool,
) -> dict[str, float]:
    """Measure the model's "loss" and each of its parts, over whole pools. `parts` are arguments of its `forward`."""

    def measure(group: list[Conversation], cache: VectorCache) -> Iterator[tuple[dict[str, Loss], Counter[str]]]:
        # A generator's logits for a whole batch of conversations would need gigabytes.
        for start in range(0, len(group), args.per_device_train_batch_size):
            batch = processor(group[start : start + args.per_device_train_batch_size]).to(model.device)
            losses = model(batch, cache, **parts).losses.items()
            yield {name: loss._replace(total=loss.total.cpu()) for name, loss in losses}, Counter(batch.counts())

    measured = _each_batch(measure, "Measuring", model, conversations, args, vector_cache)
    counts = sum((own for _, own in measured), Counter[str]())
    means: dict[str, float] = defaultdict(float, loss=0.0)
    for losses, _ in measured:
        for name, loss in losses.items():
            means[name] += float(loss.mean(counts))
            means["loss"] += loss.weight * float(loss.mean(counts))
    return dict(means)


@torch.no_grad()
def _each_batch(
    work: Callable[[list[Conversation], VectorCache], Iterable[T]],
    description: str,
    model: MikeModel,
    conversations: Any,
    args: MikeTrainingArguments,
    cache: VectorCache | None,
) -> list[T]:
    """The processes share out the batches, and each gets all of the results, in order."""
    model.eval()
    half = args.half_precision_in_evaluation
    # A vector keeps the precision that it was computed in, so half precision must not share training's.
    cache = cache if cache and not half else VectorCache()
    quiet = args.disable_tqdm or args.process_index > 0
    made = []
    with (
        tqdm(desc=description, total=len(conversations), unit="conversation", leave=False, disable=quiet) as progress,
        torch.autocast(model.device.type, half, enabled=half is not None),
    ):
        for number, batch in enumerate(batches(conversations, args.per_device_eval_batch_size)):
            if number % args.world_size == args.process_index:
                made.append((number, list(work(batch, cache))))
            progress.update(len(batch))
    return [result for _, results in sorted(gather_object(made)) for result in results]
