"""A run's checkpoints: which to keep, and which to resume from after a kill, a full disk or a move."""

import json
import logging
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from accelerate import PartialState
from safetensors import SafetensorError, safe_open
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer import OPTIMIZER_NAME, SCHEDULER_NAME, TRAINER_STATE_NAME

from modeling_mike import InputError
from training_mike.ownership import OutputFolder

logger = logging.getLogger(__name__)

PATTERN = "checkpoint-*"
GENERATOR_STAGE_NAME = "_generator"  # holds the second stage's checkpoints
READERS: dict[str, Any] = {".json": lambda path: json.loads(path.read_bytes()), ".pt": ZipFile, ".pth": ZipFile}


def checkpoints_in(folder: str | Path) -> list[Path]:
    """List the folder's checkpoints, newest first."""
    steps = {path: path.name.removeprefix("checkpoint-") for path in Path(folder).glob(PATTERN)}
    return sorted((path for path, step in steps.items() if step.isdecimal()), key=lambda path: -int(steps[path]))


def damaged_file(checkpoint: Path, with_optimizer: bool = False) -> Path | None:
    """Find a file that is missing or cut short, as a kill, a power cut or a broken copy leaves it."""
    weights = [*checkpoint.glob("model*.safetensors"), *checkpoint.glob("adapter_model.safetensors")]
    optimizer = [name for name in (OPTIMIZER_NAME, SCHEDULER_NAME) if with_optimizer or (checkpoint / name).exists()]
    state = [TRAINER_STATE_NAME, *optimizer]
    paths = [*map(checkpoint.joinpath, state), *checkpoint.glob("rng_state*.pth"), *checkpoint.glob("config.json")]
    for path in [*(weights or [checkpoint / "model.safetensors"]), *paths]:
        try:
            READERS.get(path.suffix, lambda path: safe_open(path, "pt"))(path)
        except (FileNotFoundError, ValueError, SafetensorError, BadZipFile):
            return path
    return None


def whole_checkpoints(folder: str | Path) -> list[Path]:
    return [checkpoint for checkpoint in checkpoints_in(folder) if not damaged_file(checkpoint)]


def to_resume_from(wanted: str | Path | bool | None, args: TrainingArguments) -> str | None:
    """Return the checkpoint that was named or, for `True`, the last whole one if there is any.

    One that `save_only_model` wrote is not whole: a fresh optimizer and schedule would give other weights.
    """
    if not wanted:
        return None
    if wanted is True:
        for checkpoint in checkpoints_in(args.output_dir):
            if not (damaged := damaged_file(checkpoint, with_optimizer=True)):
                return to_resume_from(checkpoint, args)
            logger.warning("%s is missing or damaged, so that checkpoint is passed over.", damaged)
        return None
    if damaged := damaged_file(Path(wanted)):
        raise InputError(f"{damaged}: missing or damaged, so training cannot resume from that checkpoint.")
    logger.info("Resuming from %s", wanted)
    return str(wanted)


class KeepCheckpoints(TrainerCallback):
    """Keeps the best checkpoint and the last few. `Trainer` would delete whatever a user had put into the others."""

    def __init__(self, limit: int | None, warm_up: float) -> None:
        self.limit, self.warm_up = limit, warm_up
        self.unfinished: Path | None = None  # the checkpoint that is being written

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        folder = OutputFolder(args.output_dir)
        if args.should_save and args.save_strategy != "no":
            folder.check(path.name for path in folder.path.glob(PATTERN))
        # A resumed state holds the best checkpoint's path, which is wrong once the folder is renamed or copied.
        if state.best_global_step:
            places = [folder.path / f"checkpoint-{state.best_global_step}", state.best_model_checkpoint]
            whole = [str(place) for place in places if place and not damaged_file(Path(place))]
            state.best_model_checkpoint = whole[0] if whole else None
            if not whole:
                logger.warning("%s, the best checkpoint, is lost. The best of those to come will be kept.", places[0])
                state.best_metric = state.best_global_step = None

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if state.global_step - 1 <= self.warm_up * state.max_steps:  # Only the selector's last stage can be the best.
            state.best_metric = state.best_global_step = state.best_model_checkpoint = None
        # `Trainer` saves its last step before validating it. A run resumed from there would never find it the best.
        if control.should_save and args.save_strategy == "epoch":
            control.should_save = False
        elif control.should_save and args.load_best_model_at_end:
            control.should_evaluate = True

    def on_save(self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        self.unfinished = None
        PartialState().wait_for_everyone()  # Until each process has saved its part, an older checkpoint is needed.
        if args.should_save and self.limit:
            last = f"checkpoint-{state.global_step}"
            best = f"checkpoint-{state.best_global_step or state.global_step}"
            whole = [path.name for path in whole_checkpoints(args.output_dir)]
            kept = [*dict.fromkeys([last, best, *whole])][: max(self.limit, len({last, best}))]
            OutputFolder(args.output_dir).remove(*{path.name for path in checkpoints_in(args.output_dir)} - {*kept})
