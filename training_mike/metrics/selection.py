"""Whether the right sentence was picked."""

import math

from datasets import Features, List, Value

from dataset_scripts import Conversation, Turn
from dataset_scripts.conversation import golds_in_pool
from training_mike.metrics.base import TurnMetric

NO_PICK = -1  # "no knowledge", where only an index can stand


class RecallAt1(TurnMetric):
    """The share of turns whose pick is among their acceptable picks. Both are indices; -1 is "no knowledge"."""

    input_features = Features(predictions=Value("int64"), references=List(Value("int64")))

    def score_turn(self, prediction: int, references: list[int]) -> dict[str, float]:
        return {"recall_at_1": float(prediction in references)}


class Ranking(TurnMetric):
    """Recall at 5 and the mean reciprocal rank, of indices from best to worst against the acceptable ones."""

    input_features = Features(predictions=List(Value("int64")), references=List(Value("int64")))

    def score_turn(self, prediction: list[int], references: list[int]) -> dict[str, float]:
        rank = next((rank for rank, index in enumerate(prediction, 1) if index in references), math.inf)
        return {"recall_at_5": float(rank <= 5), "mrr": 1 / rank}


def as_index(selected: int | None) -> int:
    return NO_PICK if selected is None else selected


def acceptable_picks(conversation: Conversation, turn: Turn) -> list[int]:
    """Return a labelled turn's candidates that have a gold's title and text. There may be none."""
    return golds_in_pool(conversation, turn) if turn["gold"] else [NO_PICK]
