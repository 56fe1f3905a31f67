"""Which files of an output folder are ours to replace or delete. Everything else is the user's, and stays."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files
from transformers.utils import CONFIG_NAME

from common_mike import write_atomically
from modeling_mike import InputError, MikeConfig
from modeling_mike.hub import CARD_NAME

LIST_NAME = ".mike_files.json"
DRAFT_NAME = ".mike_draft"
RESULTS_NAME = "all_results.json"
SCORED_NAME = ".mike_scored.json"  # what the results are of, unless that is the model in the folder
UNFINISHED_NAME = "_unfinished.json"  # the run's settings; present from its first step to its last file
GENERATOR_STAGE_NAME = "_generator"  # the second stage's checkpoints

STANDARD_SPLITS = [role + kind for role in ("validation", "test") for kind in ("", "_seen", "_unseen", "_multi")]
CARD_HEADING = b"\n# MIKe: knowledge-grounded chat"


class OutputFolder:
    """A folder, with a list of what we wrote in it.

    The list maps each name to a digest, so that a report which the user has edited counts as theirs. A checkpoint, a
    model's file and a file that is being written have None instead.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @property
    def has_list(self) -> bool:
        return (self.path / LIST_NAME).exists()

    @property
    def has_model(self) -> bool:
        return _holds_model(self.path)

    def check(self, names: Iterable[str]) -> None:
        """Refuse if any of these names is taken by something that we did not write."""
        for name in sorted(names):
            if (self.path / name).exists() and not self.owns(name):
                whose = "has changed since MIKe wrote it" if name in self._listed() else "was not written by MIKe"
                raise InputError(
                    f"{self.path / name}: {whose}, and this run would replace it. Move it, or choose another "
                    "--output_dir."
                )

    def check_model(self, names: Iterable[str]) -> None:
        """Like `check`, for a model's files. Those of a MIKe model are ours, whichever program saved it."""
        code = _code_of_model(self.path)
        self.check(name for name in names if not self.has_model or (name.endswith(".py") and name not in code))

    def names(self, pattern: str) -> list[str]:
        return sorted(path.name for path in self.path.glob(pattern))

    def claim(self, *names: str) -> None:
        """Enter names before writing them, so that what a kill leaves half written is still known to be ours."""
        self._write_list(self._listed() | dict.fromkeys(names))

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        self.check([name])
        self.claim(name)
        yield self.path / name
        self._write_list(self._listed() | {name: _digest(self.path / name)})

    def write(self, name: str, content: str | bytes) -> None:
        with self.writing(name) as path:
            write_atomically(path, content)

    def write_model(self, model: Any, processor: Any) -> None:
        """Save aside and then move, since only then are the names known, and a failure spares the earlier model."""
        draft = self.path / DRAFT_NAME
        shutil.rmtree(draft, ignore_errors=True)
        try:
            names = save_model(draft, model, processor)
            self.check_model(names)
            self.claim(*names)
            for name in names:
                (self.path / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(self.path / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def remove(self, *patterns: str) -> None:
        """Delete whatever of ours matches."""
        for name in [name for pattern in patterns for name in self.names(pattern) if self.owns(name)]:
            if (self.path / name).is_dir():
                shutil.rmtree(self.path / name)
            else:
                (self.path / name).unlink()
        self.forget_missing()

    def forget_missing(self) -> None:
        if self.has_list:
            self._write_list(self._listed())

    def owns(self, name: str) -> bool:
        listed = self._listed()
        return name in listed and (listed[name] is None or listed[name] == _digest(self.path / name))

    def _listed(self) -> dict[str, str | None]:
        listed = read_record(self.path / LIST_NAME) if self.has_list else _recognised(self.path)
        return {name: digest for name, digest in listed.items() if (self.path / name).exists()}

    def _write_list(self, listed: dict[str, str | None]) -> None:
        write_atomically(self.path / LIST_NAME, json.dumps(listed, indent=2, sort_keys=True) + "\n")


def save_model(folder: Path, model: Any, processor: Any, **options: Any) -> list[str]:
    """The files that saving makes in an empty folder."""
    model.save_pretrained(folder, **options)
    processor.save_pretrained(folder)
    (folder / CARD_NAME).unlink(missing_ok=True)  # A run writes its card last, with the scores.
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def read_record(path: Path) -> dict[str, Any]:
    """A JSON object. It is empty if the file is missing or holds anything else."""
    with suppress(OSError, ValueError):
        if isinstance(record := json.loads(path.read_bytes()), dict):
            return record
    return {}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _holds_model(folder: Path) -> bool:
    return read_record(folder / CONFIG_NAME).get("model_type") == MikeConfig.model_type


def _code_of_model(folder: Path) -> set[str]:
    with suppress(OSError):
        return {"modeling_mike.py", *(Path(f).name for f in get_relative_import_files(folder / "modeling_mike.py"))}
    return set()


def _recognised(folder: Path) -> dict[str, str | None]:
    """Opens stored folders that have no list, such as a copy from the Hub or a run of the first release."""
    # While a run of that release was unfinished, every name of these forms was its own.
    unfinished = "the train data" in read_record(folder / UNFINISHED_NAME)
    names = [UNFINISHED_NAME, GENERATOR_STAGE_NAME] if unfinished else []
    for path in folder.glob("checkpoint-*"):
        if path.name.removeprefix("checkpoint-").isdecimal() and (unfinished or _holds_model(path)):
            names.append(path.name)

    results = read_record(folder / RESULTS_NAME)
    reports = [RESULTS_NAME] if "history" in results else []
    # Only a run with a model names its recipe. Without one, the predictions were the user's, and merely scored.
    splits = [key.removesuffix("_data") for key in results if key.endswith("_data") and "recipe" in results]
    splits = STANDARD_SPLITS if unfinished else splits
    reports += [f"predictions_{split}.jsonl" for split in splits]
    if any(split.startswith("test") for split in splits):
        reports.append("predictions.jsonl")
    if _holds_model(folder) and (folder / CARD_NAME).is_file() and CARD_HEADING in (folder / CARD_NAME).read_bytes():
        reports.append(CARD_NAME)
    if (folder / ".tables.lock").exists():  # left by `mike compare`
        reports += [path.name for form in ("table_test*", "by_*_test*.png") for path in folder.glob(form)]
    return dict.fromkeys(names) | {name: _digest(folder / name) for name in reports}
