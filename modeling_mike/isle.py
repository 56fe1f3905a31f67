"""ISLe: initiative-aware self-supervised learning, which teaches the gate without labels (Eq. 10, 12 and 14)."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from .batch import ABSENT, ConversationBatch
from .configuration_mike import MikeConfig
from .selection import InitiativeLogits, Loss


def draw_deletions(batch: ConversationBatch, at_random: bool) -> Tensor:
    """[turns] Mark one turn of each conversation, never its last: a random one, or else the one in the middle."""
    last = batch.last_turns[batch.turn_numbers[batch.last_turns] > 0]
    choices = batch.turn_numbers[last]
    shares = torch.rand(len(last), device=last.device) if at_random else 0.5
    return torch.isin(batch.turns, last - choices + (shares * choices).long())


def follows_gap(batch: ConversationBatch) -> Tensor:
    """[gap turns] Mark the teacher's target, which is the pick that came after the deleted one."""
    return batch.deleted.roll(1)[batch.gap_turns]


def isle_losses(logits: InitiativeLogits, batch: ConversationBatch, config: MikeConfig) -> dict[str, Loss]:
    # Eq. 10: the teacher must find the pick that follows the deleted one.
    locating = binary_cross_entropy_with_logits(logits.teacher_on_gaps, follows_gap(batch).float(), reduction="sum")
    # Eq. 12: the student imitates the teacher, which learns nothing from that.
    imitating = (logits.student.sigmoid() - logits.teacher.detach().sigmoid()).square().sum()
    losses = {
        "locating": Loss(locating, "gap_turns", config.isle_weight),
        "pseudo_label": Loss(imitating, "turns", config.isle_weight),
    }
    if config.initiative_weight:  # Not in the paper: the student learns from whichever turns have a label.
        labelled = batch.initiative != ABSENT
        labels = batch.initiative[labelled].float()
        errors = binary_cross_entropy_with_logits(logits.student[labelled], labels, reduction="sum")
        losses["initiative_label"] = Loss(errors, "initiative_turns", config.initiative_weight)
    return losses
