"""The paper's metrics, as local `evaluate` metrics and as one call over a system's predictions.

`catalogue` names and describes each score. They import the data's and the predictions' formats, and no trainer.
"""

from training_mike.metrics.initiative import InitiativeF1
from training_mike.metrics.meteor import Meteor
from training_mike.metrics.overlap import Bleu4, Grounding, Rouge, UnigramF1
from training_mike.metrics.scoring import score_predictions, score_turns
from training_mike.metrics.selection import Ranking, RecallAt1

__all__ = [
    "Bleu4",
    "Grounding",
    "InitiativeF1",
    "Meteor",
    "Ranking",
    "RecallAt1",
    "Rouge",
    "UnigramF1",
    "score_predictions",
    "score_turns",
]
