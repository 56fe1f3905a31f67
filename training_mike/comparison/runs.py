"""One run of a comparison: a folder that is filled once, and remembers what filled it."""

import gc
import json
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from common_mike import UserError, printable, write_atomically
from modeling_mike import InputError
from training_mike.checkpoints import checkpoints_in
from training_mike.output import RESULTS_NAME, RunFolder, difference

SETTINGS_NAME = "comparison_settings.json"
BUSY = "another command is at it"


@dataclass
class Run:
    system: str
    folder: Path
    settings: dict[str, Any]  # all that its predictions depend on, as JSON values
    work: Callable[[], object]  # fills the folder, and writes RESULTS_NAME last
    after: "Run | None" = None  # the run whose model it uses

    @property
    def is_finished(self) -> bool:
        return (self.folder / RESULTS_NAME).exists()

    def check(self) -> None:
        """Refuse to reuse or resume what other settings made. A run that saved nothing may start afresh."""
        if not self.is_finished and not checkpoints_in(self.folder):
            return
        advice = "Delete that folder, or choose another --output_dir."
        if not (self.folder / SETTINGS_NAME).exists():
            raise InputError(f"{self.folder} holds a run that `mike compare` did not make. {advice}")
        if changed := difference(RunFolder(self.folder).read(SETTINGS_NAME), self.settings):
            raise InputError(f"{self.folder} was made with other settings: {changed}. {advice}")

    def complete(self, wait: bool = True) -> str | None:
        """Do the work unless it is done. A failure's cause is returned, so that it stops no other run."""
        if self.after and not self.after.is_finished:
            return f"needs the model of {self.after.folder}" if wait else BUSY
        try:
            with lock(self.folder).acquire(blocking=wait):
                self.check()  # Again: another command may have been here since the first check.
                print(f"{self.folder}: {'finished earlier' if self.is_finished else 'running'}", file=sys.stderr)
                if not self.is_finished:
                    write_atomically(self.folder / SETTINGS_NAME, json.dumps(self.settings, indent=2) + "\n")
                    gc.collect()  # A trainer's reference cycles keep the last run's model in memory.
                    self.work()
        except Timeout:
            return BUSY
        except Exception as error:
            is_expected = isinstance(error, UserError | InputError | OSError)
            print(printable(f"{self.folder}: {error}" if is_expected else traceback.format_exc()), file=sys.stderr)
            return str(error) if is_expected else repr(error)
        return None


def complete_all(runs: Iterable[Run]) -> dict[Path, str]:
    """Return the causes of the failures. Commands that share an output folder wait only when no free run is left."""
    tried = [(run, run.complete(wait=False)) for run in runs]
    causes = {run.folder: run.complete() if cause == BUSY else cause for run, cause in tried}
    return {folder: cause for folder, cause in causes.items() if cause}


def lock(path: Path) -> FileLock:
    return FileLock(path.with_name(f".{path.name}.lock"))
