"""The figures that show whether ISLe is working."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy

from modeling_mike import ConversationBatch
from modeling_mike.isle import follows_gap
from modeling_mike.selection import InitiativeLogits


def observe(logits: InitiativeLogits, batch: ConversationBatch) -> dict[str, list[float]]:
    """A batch's evidence on whether ISLe is working, for `summarise`."""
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
    """How often the teacher's likeliest place is the gap, in percent, and how far both judges tell turns apart."""

    def joined(name: str) -> list[float]:
        return [value for observed in observations for value in observed.get(name, ())]

    summary = {}
    if found := joined("found"):
        summary = {"teacher_accuracy": 100 * fmean(found), "teacher_accuracy_by_chance": 100 * fmean(joined("chance"))}
    for name in ("p_teacher", "p_user"):
        if values := joined(name):
            summary |= {f"{name}_mean": fmean(values), f"{name}_std": float(numpy.std(values))}
    return summary
