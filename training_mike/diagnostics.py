"""What the training log shows: each loss, and whether ISLe is working."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy
from accelerate.utils import gather_object
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from modeling_mike import ConversationBatch
from modeling_mike.isle import follows_gap
from modeling_mike.selection import InitiativeLogits


def observe(logits: InitiativeLogits, batch: ConversationBatch) -> dict[str, list[float]]:
    """Note whether the teacher's likeliest place is the gap, and what both judges say of each turn."""
    lengths = batch.conversations[batch.gap_turns].unique_consecutive(return_counts=True)[1].tolist()
    judged = zip(logits.teacher_on_gaps.split(lengths), follows_gap(batch).split(lengths), strict=True)
    return {
        "teacher_accuracy": [100 * float(targets[guesses.argmax()]) for guesses, targets in judged],
        "teacher_accuracy_by_chance": [100 / length for length in lengths],
        "p_teacher": logits.teacher.sigmoid().tolist(),
        "p_user": logits.student.sigmoid().tolist(),
    }


def summarise(*observations: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Average each kind of observation. A probability also gets its spread, which shows if it tells turns apart."""
    summary: dict[str, float] = {}
    for name in sorted({name for observed in observations for name, values in observed.items() if values}):
        values = [value for observed in observations for value in observed[name]]
        with_spread = {f"{name}_mean": fmean(values), f"{name}_std": float(numpy.std(values))}
        summary |= with_spread if name.startswith("p_") else {name: fmean(values)}
    return summary


class Diagnostics(TrainerCallback):
    """Collects each loss and ISLe's evidence between two logs, and asks for a log at least once an epoch."""

    def __init__(self) -> None:
        self.losses: dict[str, float] = defaultdict(float)
        self.observations: list[dict[str, list[float]]] = []
        self.steps = 0

    def on_step_end(self, *_: Any, **kwargs: Any) -> None:
        self.steps += 1

    def on_epoch_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        control.should_log |= args.logging_strategy != "no"

    def take(self) -> dict[str, float]:
        """Return the means over all processes since the last call."""
        gathered = gather_object([self.losses])
        names, count = sorted(set().union(*gathered)), len(gathered) * self.steps
        logs = {f"{name}_loss": sum(sums[name] for sums in gathered) / count for name in names}
        logs |= summarise(*gather_object(self.observations))
        self.losses, self.observations, self.steps = defaultdict(float), [], 0
        return logs
