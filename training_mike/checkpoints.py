"""Finding the checkpoint to resume from, after a kill, a full disk or a move."""

import json
import logging
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from accelerate import PartialState
from safetensors import SafetensorError, safe_open
from transformers import TrainingArguments
from transformers.trainer import OPTIMIZER_NAME, SCHEDULER_NAME, TRAINER_STATE_NAME
from transformers.utils import SAFE_WEIGHTS_NAME

from common_mike import write_atomically
from modeling_mike import InputError
from training_mike.ownership import OutputFolder, read_record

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


def checkpoint_at(folder: Path, step: int) -> Path:
    return folder / f"checkpoint-{step}"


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


def to_resume_from(wanted: str | Path | bool | None, args: TrainingArguments) -> str | None:
    """The checkpoint that was named or, for `True`, the last whole one if there is any."""
    folder = OutputFolder(args.output_dir)
    found = _last_whole(folder, args) if wanted is True else wanted
    if not found:
        return None
    checkpoint = Path(found)
    if damaged := damaged_file(checkpoint):
        raise InputError(f"{damaged}: missing or damaged, so training cannot resume from that checkpoint.")
    with args.main_process_first(local=False):
        if args.should_save and checkpoint.parent.resolve() == folder.path.resolve() and folder.owns(checkpoint.name):
            find_best_again(checkpoint)
    logger.info("Resuming from %s", checkpoint)
    return str(checkpoint)


def _last_whole(folder: OutputFolder, args: TrainingArguments) -> Path | None:
    """Those that are not whole are deleted, or rotation might keep them in place of one that is."""
    damage = {path: damaged_file(path, not args.save_only_model) for path in checkpoints_in(folder.path)}
    whole = [path for path, damaged in damage.items() if not damaged]
    PartialState().wait_for_everyone()
    for path, damaged in damage.items():
        if damaged and args.should_save and folder.owns(path.name):
            instead = f"the last whole one is {whole[-1].name}" if whole else "none is whole, so starting afresh"
            logger.warning("%s is missing or damaged. Dropping that checkpoint; %s.", damaged, instead)
            folder.remove(path.name)
    return whole[-1] if whole else None


def excuse_tied_weights(model: Any, report: Any) -> None:
    """A hook for `load_state_dict`. A weight that two modules share is saved once, and is not missing."""
    report.missing_keys[:] = [key for key in report.missing_keys if key not in model.all_tied_weights_keys]
