"""ISLe: initiative-aware self-supervised learning, which teaches the gate without labels."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from modeling_mike import ConversationBatch
from modeling_mike.batch import ABSENT
from modeling_mike.selection import InitiativeLogits, Loss


def follows_gap(batch: ConversationBatch) -> Tensor:
    """[gap turns] the teacher's target: the pick that came after the deleted one."""
    return batch.deleted.roll(1)[batch.gap_turns]


def locating_loss(logits: InitiativeLogits, batch: ConversationBatch) -> Loss:
    """Eq. 10: the teacher must find the pick that follows the deleted one."""
    targets = follows_gap(batch).float()
    return Loss(binary_cross_entropy_with_logits(logits.teacher_on_gaps, targets, reduction="sum"), "gap_turns")


def pseudo_label_loss(logits: InitiativeLogits) -> Loss:
    """Eq. 12: the student imitates the teacher, which learns nothing from that."""
    return Loss((logits.student.sigmoid() - logits.teacher.detach().sigmoid()).square().sum(), "turns")


def initiative_label_loss(logits: InitiativeLogits, batch: ConversationBatch) -> Loss:
    """Not in the paper: the student learns from whichever turns have an `initiative` label."""
    labelled = batch.initiative != ABSENT
    labels = batch.initiative[labelled].float()
    return Loss(binary_cross_entropy_with_logits(logits.student[labelled], labels, reduction="sum"), "initiative_turns")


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
