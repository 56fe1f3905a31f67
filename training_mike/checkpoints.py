"""Checkpoints that survive a kill or a full disk, and that load on their own."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import TrainOutput

from modeling_mike import MikeModel, MikeProcessor
from training_mike.errors import JobError, saving
from training_mike.hub import push_model, uploading

logger = logging.getLogger(__name__)


def is_whole(checkpoint: Path) -> bool:
    """The trainer's state is the last file to be written."""
    try:
        json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return True


def checkpoints_in(folder: str | Path) -> list[Path]:
    """Oldest first."""
    steps = {path: path.name.removeprefix("checkpoint-") for path in Path(folder).glob("checkpoint-*")}
    return sorted((path for path, step in steps.items() if step.isdecimal()), key=lambda path: int(steps[path]))


class SaveAfterValidating(TrainerCallback):
    """`Trainer` saves its last step before validating it. A run resumed from there would never find it the best."""

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if control.should_save and args.save_strategy == "epoch":
            control.should_save = False
        elif control.should_save and args.load_best_model_at_end:
            control.should_evaluate = True


class ResumableTrainer(Trainer):
    """With `resume_from_checkpoint=True`, resumes from the last whole checkpoint, or starts afresh without one."""

    def __init__(
        self, model: MikeModel, args: TrainingArguments, processor: MikeProcessor, *others: Any, **kwargs: Any
    ) -> None:
        # As `processing_class`, the processor would have the generator's special tokens replaced by the encoder's.
        super().__init__(model, args, *others, **kwargs)
        self.processor = processor
        self.add_callback(SaveAfterValidating)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        checkpoint = self.last_whole_checkpoint() if resume_from_checkpoint is True else resume_from_checkpoint
        if isinstance(checkpoint, str):
            logger.info("Resuming from %s", checkpoint)
            state = TrainerState.load_from_json(Path(checkpoint, TRAINER_STATE_NAME))
            # Resumed at its last step, `Trainer` would take one more.
            if state.global_step >= self.set_initial_training_values(self.args, self.get_train_dataloader())[-1]:
                self.state = state
                best = state.best_model_checkpoint if self.args.load_best_model_at_end else None
                self._load_from_checkpoint(best or checkpoint)
                return TrainOutput(state.global_step, 0.0, {})
        return super().train(checkpoint, **kwargs)

    def last_whole_checkpoint(self) -> str | None:
        whole = [path for path in checkpoints_in(self.args.output_dir) if is_whole(path)]
        self.accelerator.wait_for_everyone()
        for path in checkpoints_in(self.args.output_dir):
            if self.args.should_save and path not in whole:
                shutil.rmtree(path)
        return str(whole[-1]) if whole else None

    def push_to_hub(self, commit_message: str = "End of training", **kwargs: Any) -> CommitInfo | None:
        return push_model(self.model, self.processor, self.args, commit_message)

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        """Unlike the stock method, this writes no pickle of the arguments."""
        if self.args.should_save:
            self.model.save_pretrained(output_dir or self.args.output_dir, state_dict=state_dict)
            self.processor.save_pretrained(output_dir or self.args.output_dir)

    def _save_checkpoint(self, model: MikeModel, trial: Any) -> None:
        with saving(Path(self.args.output_dir, f"checkpoint-{self.state.global_step}")):
            super()._save_checkpoint(model, trial)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()  # Every process's part must be there before the checkpoint is whole.

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        # A weight that two modules share is saved once.
        missing = [key for key in load_result.missing_keys if key not in self.model.all_tied_weights_keys]
        super()._issue_warnings_after_load(load_result._replace(missing_keys=missing))

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Push the model with its code and processor, which the stock method leaves behind."""
        strategy, name = self.args.hub_strategy, Path(checkpoint_folder).name
        if strategy == "end" or not self.is_world_process_zero():
            return
        try:
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")
            if strategy in ("checkpoint", "all_checkpoints"):
                with uploading(self.hub_model_id):
                    HfApi(token=self.args.hub_token).upload_folder(
                        repo_id=self.hub_model_id,
                        folder_path=checkpoint_folder,
                        path_in_repo="last-checkpoint" if strategy == "checkpoint" else name,
                        revision=self.args.hub_revision,
                    )
        except JobError as error:
            logger.warning("%s Training goes on.", error)
