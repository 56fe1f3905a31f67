"""Training, scoring and comparing knowledge-grounded conversation models.

A run of run_mike.py goes from `arguments` (flags and recipes, listed in `settings`) to `job`, which loads the `data`,
calls `building` and the `trainer`, and scores with `metrics`. `output`, `ownership` and `checkpoints` guard the output
folder, and `comparison` holds the commands that set several runs side by side.
"""

from training_mike.metrics import score_predictions, score_turns
from training_mike.predictions import read_predictions, write_predictions
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer

__all__ = [
    "MikeTrainer",
    "MikeTrainingArguments",
    "read_predictions",
    "score_predictions",
    "score_turns",
    "write_predictions",
]
