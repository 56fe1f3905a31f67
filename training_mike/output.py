"""A run in its output folder: whether it may start there, whether it resumes, and what marks its end."""

import json
import logging
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from modeling_mike import InputError
from modeling_mike.hub import CARD_NAME
from training_mike.checkpoints import PATTERN, checkpoints_in, damaged_file
from training_mike.ownership import RESULTS_NAME, OutputFolder, read_record

logger = logging.getLogger(__name__)

LOCK_NAME = ".mike_lock"
SCORED_NAME = ".mike_scored.json"  # what the results are of, unless that is the model in the folder
UNFINISHED_NAME = "_unfinished.json"  # the run's settings; present from its first step to its last file
GENERATOR_STAGE_NAME = "_generator"  # the second stage's checkpoints
ADVICE = "Choose another --output_dir, or add --overwrite_output_dir to replace it."

# A run resumes whatever has become of the flags that start so. For `imports`, `own_code` compares the files' contents.
REPORTING = ("hub_", "push_to_hub", "license", "log", "report_to", "run_name", "disable_tqdm", "do_")
HANDLING = ("output_dir", "overwrite_", "resume_", "save_total_limit", "vector_cache_dir", "dataloader_", "imports")


def decisive(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if not name.startswith(REPORTING + HANDLING)}


def predictions_name(split: str, tests: Collection[str]) -> str:
    return "predictions.jsonl" if list(tests) == [split] else f"predictions_{split}.jsonl"


def alone_in(folder: Path) -> AbstractContextManager:
    """Keep other runs out of `folder`. The system releases the lock however this process ends."""
    try:
        return FileLock(folder / LOCK_NAME, blocking=False).acquire()
    except Timeout:
        raise InputError(f"{folder}: another run is using it. Wait for that, or choose another --output_dir.") from None


def check_may_train(folder: OutputFolder, now: dict[str, Any], replace: bool) -> bool:
    """Say whether `folder` holds a run of these very settings, unfinished. Another's is given up only if `replace`."""
    folder.check([CARD_NAME, UNFINISHED_NAME, GENERATOR_STAGE_NAME, *(path.name for path in folder.path.glob(PATTERN))])
    if (earlier := read_record(folder.path / UNFINISHED_NAME)) == now:
        return True
    stages = folder.path, folder.path / GENERATOR_STAGE_NAME
    has_checkpoints = any(not damaged_file(checkpoint) for stage in stages for checkpoint in checkpoints_in(stage))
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
    """Refuse a folder with the results of another model or predictions file, unless told to `replace` them."""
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
    if not keep_checkpoints:  # Its settings go first, or after a kill it would resume from half of its checkpoints.
        folder.remove(UNFINISHED_NAME, PATTERN, GENERATOR_STAGE_NAME)
    folder.remove(RESULTS_NAME, SCORED_NAME, "predictions*.jsonl")
    folder.write(UNFINISHED_NAME, json.dumps(settings, indent=2))


def finish(folder: OutputFolder, results: dict[str, Any], trained: bool, source: dict | None = None) -> None:
    if source:
        folder.write(SCORED_NAME, json.dumps(source))
    folder.write(RESULTS_NAME, json.dumps(results, indent=2) + "\n")
    if trained:
        folder.remove(UNFINISHED_NAME, GENERATOR_STAGE_NAME)
