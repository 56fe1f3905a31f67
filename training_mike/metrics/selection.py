"""Whether the right sentence was picked."""

from collections.abc import Sequence

from datasets import Features, List, Value

from dataset_scripts import Conversation, Turn
from training_mike.metrics.base import TurnMetric

NO_KNOWLEDGE = -1


class RecallAt1(TurnMetric):
    """The share of turns whose pick is among their acceptable picks. Both are indices; -1 is "no knowledge"."""

    input_features = Features(predictions=Value("int64"), references=List(Value("int64")))

    def score_turn(self, prediction: int, references: list[int]) -> dict[str, float]:
        return {"recall_at_1": float(prediction in references)}


def pool_of(conversation: Conversation, turn: Turn) -> Sequence[int]:
    return range(len(conversation["knowledge"])) if turn["candidates"] is None else turn["candidates"]


def acceptable_picks(conversation: Conversation, turn: Turn) -> list[int]:
    """For a labelled turn, the candidates with a gold's title and text: none, if every gold is outside the pool."""
    if not turn["gold"]:
        return [NO_KNOWLEDGE]
    knowledge = conversation["knowledge"]
    golds = [knowledge[index] for index in turn["gold"]]
    return [index for index in pool_of(conversation, turn) if knowledge[index] in golds]
