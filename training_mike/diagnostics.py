"""What the training log shows: each loss, and whether ISLe is working."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy
from accelerate.utils import gather_object
from torch import Tensor
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from modeling_mike import ConversationBatch
from modeling_mike.isle import follows_gap
from modeling_mike.selection import InitiativeLogits


def observe(logits: InitiativeLogits, batch: ConversationBatch) -> dict[str, list[float]]:
    """Collect a batch's evidence on whether ISLe is working, for `summarise`."""
    conversations = batch.conversations[batch.gap_turns]
    lengths = conversations.unique_consecutive(return_counts=True)[1].tolist()
    judged = zip(logits.teacher_on_gaps.split(lengths), follows_gap(batch).split(lengths), strict=True)
    return {
        "found": [float(targets[guesses.argmax()]) for guesses, targets in judged],
        "chance": [1 / length for length in lengths],
        "p_teacher": logits.teacher.sigmoid().tolist(),
        "p_user": logits.student.sigmoid().tolist(),
    }


def summarise(*observations: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Say how often the teacher's likeliest place is the gap, and how far both judges tell turns apart."""

    def joined(name: str) -> list[float]:
        return [value for observed in observations for value in observed.get(name, ())]

    summary = {}
    if found := joined("found"):
        summary = {"teacher_accuracy": 100 * fmean(found), "teacher_accuracy_by_chance": 100 * fmean(joined("chance"))}
    for name in ("p_teacher", "p_user"):
        if values := joined(name):
            summary |= {f"{name}_mean": fmean(values), f"{name}_std": float(numpy.std(values))}
    return summary


class Diagnostics(TrainerCallback):
    """Collects each loss and ISLe's evidence between two logs, and asks for a log at least once an epoch."""

    def __init__(self) -> None:
        self.losses: dict[str, Tensor] = {}
        self.observations: dict[str, list[float]] = defaultdict(list)
        self.steps = 0

    def on_step_end(self, *_: Any, **kwargs: Any) -> None:
        self.steps += 1

    def on_epoch_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        control.should_log |= args.logging_strategy != "no"

    def take(self) -> dict[str, float]:
        """Return the means over all processes since the last call."""
        gathered = gather_object([{name: total.item() for name, total in self.losses.items()}])
        logs = {
            f"{name}_loss": sum(sums.get(name, 0) for sums in gathered) / len(gathered) / self.steps
            for name in sorted(set().union(*gathered))
        }
        logs |= summarise(*gather_object([dict(self.observations)]))
        self.losses, self.observations, self.steps = {}, defaultdict(list), 0
        return logs
