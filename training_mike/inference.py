"""Predicting and measuring a whole split, on every process at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from dataset_scripts import turns_of
from modeling_mike import Loss, MikeModel, MikeProcessor, Prediction, VectorCache, predict
from modeling_mike.processing_mike import MAX_CANDIDATES, Conversation, pool_sizes
from training_mike.metrics import score_predictions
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


@dataclass
class Inference:
    """Runs a model over a split. The processes share out the batches, and each gets all of the results, in order."""

    model: MikeModel
    processor: MikeProcessor
    args: MikeTrainingArguments
    vectors: VectorCache | None = None

    def predictions(self, conversations: Any, **options: Any) -> list[Prediction]:
        """Predict every turn once. `options` are those of `predict`, and override the arguments'."""
        options = {name: getattr(self.args, name) for name in ("history", "generate", "from_gold")} | options

        def predict_batch(batch: list[Conversation], cache: VectorCache) -> list[Prediction]:
            return predict(self.model, self.processor, batch, vector_cache=cache, **options)

        return self._each_batch(predict_batch, "Predicting", conversations)

    def score(self, conversations: Any) -> tuple[list[Prediction], dict[str, Any]]:
        """Predict every turn, and return the predictions with every score of docs/metrics.md."""
        conversations = list(conversations)
        predictions = self.predictions(conversations)
        scores = score_predictions(conversations, predictions)
        writes_replies = self.args.generate and self.model.generator
        if writes_replies and "reply" in (losses := self.losses(conversations, selector_loss=False)):
            scores["perplexity"] = math.exp(losses["reply"])
            scores["perplexity_turns_scored"] = sum(bool(turn["response"]) for turn in turns_of(conversations))
        if self.args.from_gold:
            scores.pop("grounding", None)  # It compares a reply with the pick, which these did not come from.
        return predictions, scores

    def losses(self, conversations: Any, **parts: bool) -> dict[str, float]:
        """Measure the model's "loss" and each of its parts, over whole pools. `parts` are arguments of `forward`."""
        size = self.args.per_device_train_batch_size  # A generator's logits for a larger batch would need gigabytes.

        def measure(group: list[Conversation], cache: VectorCache) -> Iterator[tuple[dict[str, Loss], Counter[str]]]:
            for start in range(0, len(group), size):
                batch = self.processor(group[start : start + size]).to(self.model.device)
                losses = self.model(batch, cache, **parts).losses.items()
                yield {name: loss._replace(total=loss.total.cpu()) for name, loss in losses}, Counter(batch.counts())

        measured = self._each_batch(measure, "Measuring", conversations)
        counts = sum((own for _, own in measured), Counter[str]())
        means: dict[str, float] = defaultdict(float, loss=0.0)
        for losses, _ in measured:
            for name, loss in losses.items():
                means[name] += float(loss.mean(counts))
                means["loss"] += loss.weight * float(loss.mean(counts))
        return dict(means)

    @torch.no_grad()
    def _each_batch(self, work: Callable[..., Iterable[T]], label: str, conversations: Any) -> list[T]:
        args, half = self.args, self.args.half_precision_in_evaluation
        self.model.eval()
        # A vector keeps the precision that it was computed in, so half precision must not share training's.
        cache = self.vectors if self.vectors and not half else VectorCache()
        made = []
        with (
            tqdm(
                desc=label, total=len(conversations), unit="conversation", leave=False, disable=args.quiet
            ) as progress,
            torch.autocast(self.model.device.type, half, enabled=half is not None),
        ):
            for number, batch in enumerate(batches(conversations, args.per_device_eval_batch_size)):
                if number % args.world_size == args.process_index:
                    made.append((number, list(work(batch, cache))))
                progress.update(len(batch))
        return [result for _, results in sorted(gather_object(made)) for result in results]
