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
from training_mike.checkpoints import GENERATOR_STAGE_NAME, PATTERN, whole_checkpoints
from training_mike.ownership import OutputFolder

logger = logging.getLogger(__name__)

LOCK_NAME, RESULTS_NAME = ".mike_lock", "all_results.json"
SCORED_NAME = ".mike_scored.json"  # what the results are of, unless that is the model in the folder
UNFINISHED_NAME = "_unfinished.json"  # the run's settings; present from its first step to its last file
ADVICE = "Choose another --output_dir, or add --overwrite_output_dir to replace it."


def predictions_name(split: str, tests: Collection[str]) -> str:
    return "predictions.jsonl" if list(tests) == [split] else f"predictions_{split}.jsonl"


def source_of(name: str | Path, revision: str | None = None) -> dict[str, Any]:
    return {"name": str(Path(name).resolve()) if Path(name).exists() else name, "revision": revision}


def difference(earlier: dict[str, Any], now: dict[str, Any]) -> str | None:
    """Describe the first setting on which two runs differ."""
    pairs = {name: (earlier.get(name, "unset"), now.get(name, "unset")) for name in now | earlier}
    return next((f"{name} was {old}, not {new}" for name, (old, new) in pairs.items() if old != new), None)


class RunFolder(OutputFolder):
    """The output folder of one run, which remembers what the run was."""

    def locked(self) -> AbstractContextManager:
        """Keep other runs out. The system releases the lock however this process ends."""
        try:
            return FileLock(self.path / LOCK_NAME, blocking=False).acquire()
        except Timeout:
            raise InputError(f"{self.path}: another run is using it. Wait, or choose another --output_dir.") from None

    def check_may_train(self, settings: dict[str, Any], replace: bool) -> None:
        """Refuse a folder with the model or the checkpoints of another run, unless told to `replace` them."""
        self.check([CARD_NAME, UNFINISHED_NAME, GENERATOR_STAGE_NAME, *(path.name for path in self.path.glob(PATTERN))])
        earlier = self.read(UNFINISHED_NAME)
        holds_work = self.has_model or any(map(whole_checkpoints, (self.path, self.path / GENERATOR_STAGE_NAME)))
        if replace or earlier == settings or not holds_work:
            return
        if not earlier:
            content = "a finished model" if self.has_model else "checkpoints"
            raise InputError(f"{self.path}: already holds {content}. {ADVICE}")
        raise InputError(
            f"{self.path}: holds an unfinished run with other settings ({difference(earlier, settings)}). "
            f"Repeat that run's command to resume it. Otherwise: {ADVICE}"
        )

    def check_may_score(self, source: dict[str, Any], replace: bool) -> None:
        """Refuse a folder with the results of another model or predictions file, unless told to `replace` them."""
        self.check([RESULTS_NAME, SCORED_NAME])
        if (self.path / RESULTS_NAME).exists() and not replace:
            if source != (self.read(SCORED_NAME) or source_of(self.path)):
                raise InputError(f"{self.path}: already holds the results of another system. {ADVICE}")
            logger.warning("%s: replacing this system's earlier results.", self.path)

    def begin_training(self, settings: dict[str, Any], keep_checkpoints: bool) -> None:
        """Clear what another run left. Its weights stay until the new ones replace them."""
        if self.read(UNFINISHED_NAME) != settings and not keep_checkpoints:
            self.remove(UNFINISHED_NAME)  # First, or after a kill that run would resume from half of its checkpoints.
            self.remove(PATTERN, GENERATOR_STAGE_NAME)
        self.remove(RESULTS_NAME, SCORED_NAME, "predictions*.jsonl")
        self.write(UNFINISHED_NAME, json.dumps(settings, indent=2))

    def write_results(self, results: dict[str, Any], source: dict[str, Any] | None = None) -> None:
        if source:
            self.write(SCORED_NAME, json.dumps(source))
        self.write(RESULTS_NAME, json.dumps(results, indent=2) + "\n")

    def end_training(self) -> None:
        self.remove(UNFINISHED_NAME)
        self.remove(GENERATOR_STAGE_NAME)
