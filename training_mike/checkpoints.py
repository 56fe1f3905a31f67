"""Checkpoints that survive a kill or a full disk, and that load on their own."""

import copy
import json
import logging
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from huggingface_hub import CommitInfo, HfApi
from safetensors import SafetensorError, safe_open
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer import OPTIMIZER_NAME, SCHEDULER_NAME, TRAINER_STATE_NAME
from transformers.trainer_utils import TrainOutput
from transformers.utils import SAFE_WEIGHTS_NAME

from modeling_mike import InputError, MikeModel, MikeProcessor
from training_mike.errors import JobError, saving
from training_mike.files import write_atomically
from training_mike.hub import push_model, uploading
from training_mike.learning import is_peft_wrapper
from training_mike.ownership import OutputFolder, read_record, save_model

logger = logging.getLogger(__name__)

CHECKPOINT_PATTERN = "checkpoint-*"  # `Trainer` deletes any folder of such a name as it rotates them.


def damaged_file(checkpoint: Path, with_optimizer: bool = False) -> Path | None:
    """A file that is missing or cut short, as a kill, a power cut or a broken copy leaves it."""
    needed = [TRAINER_STATE_NAME, *([OPTIMIZER_NAME, SCHEDULER_NAME] if with_optimizer else [])]
    weights = list(checkpoint.glob("*.safetensors")) or [checkpoint / SAFE_WEIGHTS_NAME]
    for path in sorted({*checkpoint.glob("*"), *weights, *(checkpoint / name for name in needed)}):
        try:
            if path.suffix == ".json":
                json.loads(path.read_bytes())
            elif path.suffix == ".safetensors":
                safe_open(path, "pt")
            elif path.suffix in (".pt", ".pth"):
                ZipFile(path).close()
        except (FileNotFoundError, ValueError, SafetensorError, BadZipFile):
            return path
    return None


def is_whole(checkpoint: Path) -> bool:
    return damaged_file(checkpoint) is None


def checkpoints_in(folder: str | Path) -> list[Path]:
    """Oldest first."""
    steps = {path: path.name.removeprefix("checkpoint-") for path in Path(folder).glob(CHECKPOINT_PATTERN)}
    return sorted((path for path, step in steps.items() if step.isdecimal()), key=lambda path: int(steps[path]))


def find_best_again(checkpoint: Path) -> None:
    """The trainer's state holds the best checkpoint's path, which is wrong once the folder is renamed or copied."""
    state = read_record(checkpoint / TRAINER_STATE_NAME)
    if not state.get("best_model_checkpoint"):
        return
    best = checkpoint.with_name(Path(state["best_model_checkpoint"]).name)
    if is_whole(best):
        state["best_model_checkpoint"] = str(best)
    else:
        logger.warning("%s, the best checkpoint so far, is lost. The best will be chosen among those to come.", best)
        state |= {"best_model_checkpoint": None, "best_global_step": None, "best_metric": None}
    write_atomically(checkpoint / TRAINER_STATE_NAME, json.dumps(state, indent=2))


class SaveAfterValidating(TrainerCallback):
    """`Trainer` saves its last step before validating it. A run resumed from there would never find it the best."""

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if control.should_save and args.save_strategy == "epoch":
            control.should_save = False
        elif control.should_save and args.load_best_model_at_end:
            control.should_evaluate = True


class ResumableTrainer(Trainer):
    """With `resume_from_checkpoint=True`, resumes from the last whole checkpoint, or starts afresh without one."""

    def __init__(self, model: MikeModel, args: TrainingArguments, processor: MikeProcessor, **kwargs: Any) -> None:
        # As `processing_class`, the processor would have the generator's special tokens replaced by the encoder's.
        super().__init__(model, args, **kwargs)
        self.processor = processor
        self.folder = OutputFolder(args.output_dir)
        self.add_callback(SaveAfterValidating)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        if self.args.should_save and self.args.save_strategy != "no":
            self.folder.check(self.folder.names(CHECKPOINT_PATTERN))
        checkpoint = self.last_whole_checkpoint() if resume_from_checkpoint is True else resume_from_checkpoint
        if checkpoint := checkpoint and str(checkpoint):
            if damaged := damaged_file(Path(checkpoint)):
                raise InputError(f"{damaged}: missing or damaged, so training cannot resume from that checkpoint.")
            with self.args.main_process_first(local=False):
                if self.args.should_save and Path(checkpoint).parent.resolve() == self.folder.path.resolve():
                    find_best_again(Path(checkpoint))
            logger.info("Resuming from %s", checkpoint)
            state = TrainerState.load_from_json(Path(checkpoint, TRAINER_STATE_NAME))
            # Resumed at its last step, `Trainer` would take one more.
            if state.global_step >= self.set_initial_training_values(self.args, self.get_train_dataloader())[-1]:
                self.state = state
                best = state.best_model_checkpoint if self.args.load_best_model_at_end else None
                self._load_from_checkpoint(best if best and is_whole(Path(best)) else checkpoint)
                return TrainOutput(state.global_step, 0.0, {})
        return super().train(checkpoint, **kwargs)

    def last_whole_checkpoint(self) -> str | None:
        """Those that are not whole are deleted, or rotation might keep them in place of one that is."""
        damage = {path: damaged_file(path, not self.args.save_only_model) for path in checkpoints_in(self.folder.path)}
        whole = [path for path, damaged in damage.items() if not damaged]
        self.accelerator.wait_for_everyone()
        for path, damaged in damage.items():
            if damaged and self.args.should_save:
                instead = f"the last whole one is {whole[-1].name}" if whole else "none is whole, so starting afresh"
                logger.warning("%s is missing or damaged. Dropping that checkpoint; %s.", damaged, instead)
                self.folder.remove(path.name)
        return str(whole[-1]) if whole else None

    def push_to_hub(self, commit_message: str = "End of training", **kwargs: Any) -> CommitInfo | None:
        """Takes the arguments of `MikeModel.push_to_hub`. Adapters are pushed merged into the model."""
        model = copy.deepcopy(self.model).merge_and_unload() if is_peft_wrapper(self.model) else self.model
        return push_model(model, self.processor, self.args, commit_message, **kwargs)

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        """Unlike the stock method, this writes no pickle of the arguments."""
        if not self.args.should_save:
            return
        folder = Path(output_dir or self.args.output_dir)
        if folder == self.next_checkpoint:
            save_model(folder, self.model, self.processor, state_dict=state_dict)
        else:
            OutputFolder(folder).write_model(self.model, self.processor, state_dict=state_dict)

    @property
    def next_checkpoint(self) -> Path:
        return self.folder.path / f"checkpoint-{self.state.global_step}"

    def _save_checkpoint(self, model: MikeModel, trial: Any) -> None:
        with saving(self.next_checkpoint):
            if self.args.should_save:
                self.folder.claim(self.next_checkpoint.name)
            self.accelerator.wait_for_everyone()
            super()._save_checkpoint(model, trial)
            if self.args.should_save:
                self.folder.forget_missing()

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
