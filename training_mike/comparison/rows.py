"""A table's rows: each system's scores turn by turn, and which rows may be tested against each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dataset_scripts import Conversation, turns_of
from modeling_mike import Prediction
from training_mike.metrics import score_turns
from training_mike.metrics.initiative import confusion_by_turn
from training_mike.predictions import NO_HISTORY, STATED_HISTORIES, UNSTATED_HISTORY, history_of


@dataclass
class Row:
    """One system under one history mode."""

    system: str
    history: str
    scores: dict[str, np.ndarray]  # by metric, [turns, seeds]; NaN where a turn is not scored
    confusion: np.ndarray  # of the initiative, [turns, seeds, label, prediction]

    @property
    def seeds(self) -> int:
        return self.confusion.shape[1]

    @property
    def judges_initiative(self) -> bool:
        return bool(self.confusion.any(axis=(0, 2, 3)).all())

    def by_turn(self, metric: str) -> np.ndarray:
        return self.scores[metric].mean(axis=1)


def score_rows(conversations: Sequence[Conversation], runs: Iterable[tuple[str, list[Prediction]]]) -> list[Row]:
    """`runs` are systems' names with predictions in turn order. Runs of one name and history mode are its seeds."""
    labels = [turn["initiative"] for turn in turns_of(conversations)]
    grouped = defaultdict(list)
    for system, predictions in runs:
        grouped[system, history_of(predictions)].append(predictions)

    rows = []
    for (system, history), seeds in grouped.items():
        scores = [score_turns(conversations, predictions) for predictions in seeds]
        shared = [metric for metric in scores[0] if all(metric in seed for seed in scores)]
        confusions = [confusion_by_turn([turn["p_user"] for turn in predictions], labels) for predictions in seeds]
        stacked = {metric: np.stack([seed[metric] for seed in scores], axis=1) for metric in shared}
        rows.append(Row(system, history, stacked, np.stack(confusions, axis=1)))
    return rows


def by_history(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Group rows by history mode. One that reads no history picks the same under every mode, so it joins each."""
    present = {row.history for row in rows}
    modes = [mode for mode in STATED_HISTORIES if mode in present - {NO_HISTORY}] or [NO_HISTORY]
    groups = {mode: [row for row in rows if row.history in (mode, NO_HISTORY)] for mode in modes}
    groups[UNSTATED_HISTORY] = [row for row in rows if row.history == UNSTATED_HISTORY]
    return {mode: group for mode, group in groups.items() if group}


def reference_for(row: Row, group: Sequence[Row], reference: str) -> Row | None:
    """Find the row to test against. Two files that do not state their history may have had different ones."""
    if row.system == reference or row.history == UNSTATED_HISTORY:
        return None
    return next((other for other in group if other.system == reference), None)
