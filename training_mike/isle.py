"""ISLe: initiative-aware self-supervised learning, which teaches the gate without labels."""

from torch.nn.functional import binary_cross_entropy_with_logits

from modeling_mike import ConversationBatch
from modeling_mike.batch import ABSENT
from modeling_mike.selection import InitiativeLogits, Loss


def locating_loss(logits: InitiativeLogits, batch: ConversationBatch) -> Loss:
    """Eq. 10: the teacher must find the pick that follows the deleted one."""
    follows_gap = batch.deleted.roll(1)[batch.gap_turns].float()
    return Loss(binary_cross_entropy_with_logits(logits.teacher_on_gaps, follows_gap, reduction="sum"), "gap_turns")


def pseudo_label_loss(logits: InitiativeLogits) -> Loss:
    """Eq. 12: the student imitates the teacher, which learns nothing from that."""
    return Loss((logits.student.sigmoid() - logits.teacher.detach().sigmoid()).square().sum(), "turns")


def initiative_label_loss(logits: InitiativeLogits, batch: ConversationBatch) -> Loss:
    """Not in the paper: the student learns from whichever turns have an `initiative` label."""
    labelled = batch.initiative != ABSENT
    labels = batch.initiative[labelled].float()
    return Loss(binary_cross_entropy_with_logits(logits.student[labelled], labels, reduction="sum"), "initiative_turns")
