"""The output directory: whether it may be written to, and whether a run there is to be resumed."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME

from modeling_mike import InputError
from training_mike.checkpoints import checkpoints_in, is_whole
from training_mike.files import write_atomically

RESULTS_NAME = "all_results.json"
UNFINISHED_NAME = "_unfinished.json"  # the run's settings; present from its first step to its last file
GENERATOR_STAGE_NAME = "_generator"  # the second stage's checkpoints

# What may change between a run and its resumption, since the weights do not depend on it.
INCIDENTAL_PREFIXES = ("hub_", "push_to_hub", "log", "report_to", "disable_tqdm", "dataloader_", "do_", "run_name")
INCIDENTAL = {"output_dir", "overwrite_output_dir", "resume_from_checkpoint", "vector_cache_dir", "save_total_limit"}


def decisive(settings: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in settings.items() if k not in INCIDENTAL and not k.startswith(INCIDENTAL_PREFIXES)}


def check_may_train(folder: Path, settings: dict[str, Any], allowed: bool) -> bool:
    """Whether `folder` holds this very run, unfinished. Refuses to lose another's work unless `allowed`."""
    marker = folder / UNFINISHED_NAME
    earlier = json.loads(marker.read_bytes()) if marker.exists() else None
    if earlier == settings:
        return True
    has_model = (folder / CONFIG_NAME).exists()
    has_checkpoints = any(map(is_whole, checkpoints_in(folder) + checkpoints_in(folder / GENERATOR_STAGE_NAME)))
    if allowed or not (has_model or has_checkpoints):
        return False
    advice = "Choose another --output_dir, or add --overwrite_output_dir to replace it."
    if earlier is None:
        raise InputError(f"{folder}: already holds {'a finished model' if has_model else 'checkpoints'}. {advice}")
    name = min(name for name in earlier | settings if earlier.get(name) != settings.get(name))
    raise InputError(
        f"{folder}: holds an unfinished run with other settings ({name} was {earlier.get(name)!r}, and is now "
        f"{settings.get(name)!r}). Repeat that run's command to resume it. Otherwise: {advice}"
    )


def begin_training(folder: Path, settings: dict[str, Any], keep_checkpoints: bool) -> None:
    """Clear what an earlier run left. Its weights stay until the new ones replace them."""
    (folder / UNFINISHED_NAME).unlink(missing_ok=True)
    for path in [folder / RESULTS_NAME, *folder.glob("predictions.jsonl"), *folder.glob("predictions_*.jsonl")]:
        path.unlink(missing_ok=True)
    for path in [] if keep_checkpoints else [*checkpoints_in(folder), *folder.glob(GENERATOR_STAGE_NAME)]:
        shutil.rmtree(path)
    write_atomically(folder / UNFINISHED_NAME, json.dumps(settings, indent=2))


def finish(folder: Path, results: dict[str, Any], trained: bool) -> None:
    write_atomically(folder / RESULTS_NAME, json.dumps(results, indent=2) + "\n")
    if trained:
        (folder / UNFINISHED_NAME).unlink()
        shutil.rmtree(folder / GENERATOR_STAGE_NAME, ignore_errors=True)
