"""The side jobs of `MikeTrainer`."""

import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from huggingface_hub import HfApi
from torch import Tensor
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from training_mike.checkpoints import CHECKPOINT_PATTERN, checkpoint_at
from training_mike.errors import JobError
from training_mike.hub import uploading
from training_mike.isle import summarise
from training_mike.ownership import OutputFolder

logger = logging.getLogger(__name__)


class GuardCheckpoints(TrainerCallback):
    """Keeps `Trainer`'s saving and rotating away from the user's folders, and every checkpoint fit to resume from."""

    def on_train_begin(self, args: TrainingArguments, *_: Any, **kwargs: Any) -> None:
        if args.should_save and args.save_strategy != "no":
            folder = OutputFolder(args.output_dir)
            folder.check(folder.names(CHECKPOINT_PATTERN))

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        # `Trainer` saves its last step before validating it. A run resumed from there would never find it the best.
        if control.should_save and args.save_strategy == "epoch":
            control.should_save = False
        elif control.should_save and args.load_best_model_at_end:
            control.should_evaluate = True

    def on_save(self, args: TrainingArguments, *_: Any, **kwargs: Any) -> None:
        if args.should_save:
            OutputFolder(args.output_dir).forget_missing()


class PushCheckpoints(TrainerCallback):
    """Pushes the model with its code and processor, which `Trainer`'s own pushes in mid-training leave behind."""

    def __init__(self, push: Callable[[str], object], repository: str, strategy: str) -> None:
        self.push, self.repository, self.strategy = push, repository, strategy

    def on_save(self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        checkpoint = checkpoint_at(Path(args.output_dir), state.global_step)
        try:
            self.push(f"Training in progress, step {state.global_step}")
            if place := {"checkpoint": "last-checkpoint", "all_checkpoints": checkpoint.name}.get(self.strategy):
                with uploading(self.repository):
                    HfApi(token=args.hub_token).upload_folder(
                        repo_id=self.repository, folder_path=checkpoint, path_in_repo=place, revision=args.hub_revision
                    )
        except JobError as error:
            logger.warning("%s Training goes on.", error)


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
        """The means over all processes since the last call."""
        gathered = gather_object([{name: total.item() for name, total in self.losses.items()}])
        logs = {
            f"{name}_loss": sum(sums.get(name, 0) for sums in gathered) / len(gathered) / self.steps
            for name in sorted(set().union(*gathered))
        }
        logs |= summarise(*gather_object([dict(self.observations)]))
        self.losses, self.observations, self.steps = {}, defaultdict(list), 0
        return logs
