"""A run in its output folder: whether it may start there, whether it resumes, and what marks its end."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate import PartialState
from filelock import FileLock, Timeout

from modeling_mike import InputError
from modeling_mike.hub import CARD_NAME
from training_mike.checkpoints import CHECKPOINT_PATTERN, checkpoints_in, is_whole
from training_mike.ownership import (
    GENERATOR_STAGE_NAME,
    RESULTS_NAME,
    SCORED_NAME,
    UNFINISHED_NAME,
    OutputFolder,
    read_record,
)

logger = logging.getLogger(__name__)

LOCK_NAME = ".mike_lock"
ADVICE = "Choose another --output_dir, or add --overwrite_output_dir to replace it."

# What may change between a run and its resumption, since the weights do not depend on it.
INCIDENTAL_PREFIXES = ("hub_", "push_to_hub", "log", "report_to", "disable_tqdm", "dataloader_", "do_", "run_name")
INCIDENTAL = {
    "output_dir",
    "overwrite_output_dir",
    "resume_from_checkpoint",
    "vector_cache_dir",
    "save_total_limit",
    "license",
    "imports",  # `own_code` compares the files' contents instead.
}


def decisive(settings: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in settings.items() if k not in INCIDENTAL and not k.startswith(INCIDENTAL_PREFIXES)}


def upgraded(stored: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """Opens the settings that a run stored before recipes stated a global batch and the encoder's threshold."""
    if not ("per_device_train_batch_size" in stored and "global_batch_size" in now) or PartialState().num_processes > 1:
        return stored
    stored = {name: now[name] for name in now.keys() & {"ungrounded_likeness"}} | stored
    batches = stored.get("gradient_accumulation_steps", 1)
    stored["global_batch_size"] = stored.pop("per_device_train_batch_size") * batches
    return stored


def predictions_name(split: str, tests: Sequence[str]) -> str:
    return "predictions.jsonl" if list(tests) == [split] else f"predictions_{split}.jsonl"


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The system releases the lock however this process ends."""
    lock = FileLock(folder / LOCK_NAME, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another run is using it. Wait for that, or choose another --output_dir.") from None
    try:
        yield
    finally:
        lock.release()


def check_may_train(folder: OutputFolder, settings: dict[str, Any], data: dict[str, str], replace: bool) -> bool:
    """Whether `folder` holds this very run, unfinished. Another run's work is given up only if `replace`.

    `data` holds a fingerprint for each split that the run learns from.
    """
    folder.check([CARD_NAME, UNFINISHED_NAME, GENERATOR_STAGE_NAME, *folder.names(CHECKPOINT_PATTERN)])
    now = settings | data
    earlier = upgraded(read_record(folder.path / UNFINISHED_NAME), now)
    if earlier == now:
        return True
    if not folder.has_list and not replace and earlier.keys() == now.keys() and earlier | data == now:
        logger.warning("%s: an earlier release began this run, so its data cannot be compared with yours.", folder.path)
        return True
    stages = folder.path, folder.path / GENERATOR_STAGE_NAME
    has_checkpoints = any(is_whole(checkpoint) for stage in stages for checkpoint in checkpoints_in(stage))
    if replace or not (folder.has_model or has_checkpoints):
        return False
    if not earlier:
        content = "a finished model" if folder.has_model else "checkpoints"
        raise InputError(f"{folder.path}: already holds {content}. {ADVICE}")
    name = min(name for name in earlier | now if earlier.get(name) != now.get(name))
    raise InputError(
        f"{folder.path}: holds an unfinished run with other settings ({name} was {earlier.get(name)!r}, and is now "
        f"{now.get(name)!r}). Repeat that run's command to resume it. Otherwise: {ADVICE}"
    )


def check_may_score(folder: OutputFolder, source: dict[str, Any], replace: bool) -> None:
    """Results give way to new ones of the same model or predictions file. Another's do so only if `replace`."""
    folder.check([RESULTS_NAME, SCORED_NAME])
    if not (folder.path / RESULTS_NAME).exists() or replace:
        return
    if source != (read_record(folder.path / SCORED_NAME) or source_of(str(folder.path))):
        raise InputError(f"{folder.path}: already holds the results of another system. {ADVICE}")
    logger.warning("%s: replacing this system's earlier results.", folder.path)


def source_of(name: str, revision: str | None = None) -> dict[str, Any]:
    return {"name": str(Path(name).resolve()) if Path(name).exists() else name, "revision": revision}


def begin_training(folder: OutputFolder, settings: dict[str, Any], keep_checkpoints: bool) -> None:
    """Clear what an earlier run left. Its weights stay until the new ones replace them."""
    folder.claim(UNFINISHED_NAME)
    if not keep_checkpoints:
        # First, or a kill in between would leave that run to be resumed from half of its checkpoints.
        folder.remove(UNFINISHED_NAME)
        folder.remove(CHECKPOINT_PATTERN, GENERATOR_STAGE_NAME)
    folder.remove(RESULTS_NAME, SCORED_NAME, "predictions*.jsonl")
    folder.write(UNFINISHED_NAME, json.dumps(settings, indent=2))


def finish(folder: OutputFolder, results: dict[str, Any], trained: bool, source: dict | None = None) -> None:
    if source:
        folder.write(SCORED_NAME, json.dumps(source))
    folder.write(RESULTS_NAME, json.dumps(results, indent=2) + "\n")
    if trained:
        folder.remove(UNFINISHED_NAME, GENERATOR_STAGE_NAME)
