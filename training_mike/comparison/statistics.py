"""Confidence intervals and the paper's significance test."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dataset_scripts import Conversation
from training_mike.metrics.initiative import macro_f1

RESAMPLES = 2_000  # leaves 50 beyond each end of an interval
SIGNIFICANCE_LEVEL = 0.05  # the paper's


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # 95%; None when there is only one topic to resample


class TopicBootstrap:
    """Percentile intervals from resampling whole topics, whose turns share passages and so succeed or fail together.

    A conversation without a topic counts as its own. Every estimate uses the same resamples.
    """

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        numbers: dict[str | int, int] = {}
        topics = [numbers.setdefault(c["topic"] or place, len(numbers)) for place, c in enumerate(conversations)]
        self.topic_count = len(numbers)
        self._topic_of_turn = np.repeat(topics, [len(c["turns"]) for c in conversations])
        chances = np.full(self.topic_count, 1 / self.topic_count)
        self._draws = np.random.default_rng(0).multinomial(self.topic_count, chances, RESAMPLES)  # [resamples, topics]

    def mean(self, scores: np.ndarray) -> Estimate:
        """`scores` is [turns], NaN where a turn is not scored."""
        parts = np.stack([np.nan_to_num(scores), np.isfinite(scores)], axis=1)
        return self._estimate(parts, lambda totals: totals[..., 0] / totals[..., 1])

    def macro_f1(self, confusion: np.ndarray) -> Estimate:
        """Average each seed's macro-F1. `confusion` is [turns, seeds, label, prediction]."""
        return self._estimate(confusion, lambda totals: macro_f1(totals).mean(axis=-1))

    def _estimate(self, by_turn: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]) -> Estimate:
        by_topic = np.zeros((self.topic_count, *by_turn.shape[1:]))
        np.add.at(by_topic, self._topic_of_turn, by_turn)
        value = float(statistic(by_topic.sum(axis=0)))
        if by_topic.reshape(self.topic_count, -1).any(axis=1).sum() < 2:
            return Estimate(value, None)
        with np.errstate(invalid="ignore"):  # A resample may hold no scored turn.
            low, high = np.nanpercentile(statistic(np.tensordot(self._draws, by_topic, axes=1)), [2.5, 97.5])
        return Estimate(value, (low, high))


def paired_p_value(differences: np.ndarray) -> float:
    """Run a two-sided t-test on each turn's difference between two systems. NaN marks an unscored turn."""
    from scipy.stats import ttest_1samp

    differences = differences[np.isfinite(differences)]
    if len(differences) < 2 or np.allclose(differences, 0):
        return 1.0
    if np.allclose(differences, differences[0]):  # No variance: t is infinite.
        return 0.0
    return float(ttest_1samp(differences, 0).pvalue)
