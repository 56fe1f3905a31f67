"""What our `evaluate` metrics share."""

from inspect import getdoc
from statistics import fmean
from typing import Any

import evaluate
from datasets import Features, List, Value


class LocalMetric(evaluate.Metric):
    """A metric that is imported rather than downloaded. Its docstring is its description."""

    input_features: Features

    def __init__(self, **kwargs: Any) -> None:
        # On disk, every run on a machine would compete for one cache file. Only distributed use needs it.
        kwargs.setdefault("keep_in_memory", kwargs.get("num_process", 1) == 1)
        super().__init__(**kwargs)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(description=getdoc(self), citation="", features=self.input_features)


class TurnMetric(LocalMetric):
    """A mean over turns, from 0 to 1. `compute(..., use_aggregator=False)` gives every turn's score instead."""

    input_features = Features(predictions=Value("string"), references=List(Value("string")))

    def score_turn(self, prediction: Any, references: Any) -> dict[str, float]:
        raise NotImplementedError

    def _compute(self, predictions: list[Any], references: list[Any], use_aggregator: bool = True) -> dict[str, Any]:
        scores: dict[str, list[float]] = {}
        for turn in zip(predictions, references, strict=True):
            for name, score in self.score_turn(*turn).items():
                scores.setdefault(name, []).append(score)
        return {name: fmean(values) for name, values in scores.items()} if use_aggregator else scores
