"""Whether a system can tell who leads a turn."""

from collections.abc import Iterable, Sequence

import numpy as np
from datasets import Features, Value

from dataset_scripts import Conversation, turns_of
from modeling_mike.english import looks_like_question
from training_mike.metrics.base import LocalMetric

INITIATIVES = ("system", "user")
USER_LEADS_ABOVE = 0.5  # the paper's threshold on `p_user`


class InitiativeF1(LocalMetric):
    """Macro-F1, from 0 to 1, of `p_user > 0.5` against labels that are "user" or "system"."""

    input_features = Features(predictions=Value("float64"), references=Value("string"))

    def _compute(self, predictions: list[float], references: list[str]) -> dict[str, float]:
        return {"initiative_macro_f1": float(macro_f1(confusion_by_turn(predictions, references).sum(axis=0)))}


def area_under_curve(p_user: Sequence[float | None], labels: Sequence[str | None]) -> float | None:
    """Return the chance that a user-led turn has a higher `p_user` than a system-led one."""
    judged = [(value, label) for value, label in zip(p_user, labels, strict=True) if value is not None]
    system, user = (sorted(value for value, label in judged if label == side) for side in INITIATIVES)
    if not (user and system):
        return None
    below, up_to = np.searchsorted(system, user, "left"), np.searchsorted(system, user, "right")
    return float((below + up_to).mean() / 2 / len(system))


def confusion_by_turn(p_user: Sequence[float | None], labels: Sequence[str | None]) -> np.ndarray:
    """Return a one-hot [turns, label, prediction] array, which is all zero for a turn that lacks either."""
    confusion = np.zeros((len(labels), 2, 2))
    for turn, (probability, label) in enumerate(zip(p_user, labels, strict=True)):
        if probability is not None and label is not None:
            confusion[turn, INITIATIVES.index(label), int(probability > USER_LEADS_ABOVE)] = 1
    return confusion


def heuristic_confusion(conversations: Iterable[Conversation]) -> np.ndarray:
    """Return `confusion_by_turn` for the paper's rule that a question is led by the user."""
    turns = turns_of(conversations)
    guesses = [float(looks_like_question(turn["utterance"])) for turn in turns]
    return confusion_by_turn(guesses, [turn["initiative"] for turn in turns])


def f1_by_side(confusion: np.ndarray) -> np.ndarray:
    """Reduce [..., label, prediction] to [..., side], in the order of `INITIATIVES`."""
    return 2 * confusion.diagonal(axis1=-2, axis2=-1) / (confusion.sum(axis=-1) + confusion.sum(axis=-2)).clip(min=1)


def macro_f1(confusion: np.ndarray) -> np.ndarray:
    """Average the F1 of both sides. As in scikit-learn, a side that is neither labelled nor predicted is left out."""
    return f1_by_side(confusion).sum(axis=-1) / (confusion.any(axis=-1) | confusion.any(axis=-2)).sum(axis=-1)
