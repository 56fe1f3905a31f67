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
from modeling_mike.saved_files import share_weights

LIST_NAME, DRAFT_NAME, RESULTS_NAME = ".mike_files.json", ".mike_draft", "all_results.json"
TOKENIZER_FILES = [
    f"{folder}tokenizer{kind}.json" for folder in ("", "generator_tokenizer/") for kind in ("", "_config")
]
MODEL_FILES = (CONFIG_NAME, "generation_config.json", "processor_config.json", "model.safetensors", *TOKENIZER_FILES)
STATE_FILES = ("trainer_state.json", "optimizer.pt", "scheduler.pt", "scaler.pt", "rng_state*.pth")  # `Trainer`'s


class OutputFolder:
    """A folder, with a list of what we wrote in it.

    The list maps a report's name to its digest, so that one which the user has edited counts as theirs. Other names
    map to None. A folder within, such as a checkpoint, has a list of its own.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @property
    def has_model(self) -> bool:
        return read_record(self.path / CONFIG_NAME).get("model_type") == MikeConfig.model_type

    def listed(self) -> dict[str, str | None]:
        return {name: digest for name, digest in read_record(self.path / LIST_NAME).items() if self.has(name)}

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def owns(self, name: str) -> bool:
        digest = self.listed().get(name, "")
        return digest is None or (digest != "" and digest == _digest(self.path / name))

    def check(self, names: Iterable[str]) -> None:
        """Refuse if any of these names is taken by something that we did not write."""
        for name in sorted(names):
            if self.has(name) and not self.owns(name):
                whose = "has changed since MIKe wrote it" if name in self.listed() else "was not written by MIKe"
                advice = "Move it, or choose another --output_dir."
                raise InputError(f"{self.path / name}: {whose}, and this run would replace it. {advice}")

    def model_code(self) -> list[str]:
        """List the files that the folder's model runs."""
        code = [self.path / "modeling_mike.py"]
        with suppress(OSError):
            code += map(Path, get_relative_import_files(code[0]))
        return [path.name for path in code]

    def check_model(self, names: Iterable[str]) -> None:
        """Check a model's files. Those of a MIKe model may be replaced, whichever program saved it."""
        code = self.model_code()
        self.check(name for name in names if not self.has_model or (name.endswith(".py") and name not in code))

    def claim(self, *names: str, digest: str | None = None) -> None:
        """Enter names before writing them, so that what a kill leaves half written is still known to be ours."""
        listed = self.listed() | dict.fromkeys(names, digest)
        write_atomically(self.path / LIST_NAME, json.dumps(listed, indent=2, sort_keys=True) + "\n")

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        self.check([name])
        self.claim(name)
        yield self.path / name
        self.claim(name, digest=_digest(self.path / name))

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
            if CONFIG_NAME in names:  # The earlier model's code and chat template must not pass for this one's.
                self.remove("*.py", "generator_tokenizer/*")
            self.claim(*names)
            for name in names:
                (self.path / name).parent.mkdir(exist_ok=True)
                (draft / name).replace(self.path / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def remove(self, *patterns: str) -> None:
        """Delete whatever of ours matches. A folder stays if the user has put anything into it."""
        for path in [path for pattern in patterns for path in self.path.glob(pattern)]:
            if self.owns(path.relative_to(self.path).as_posix()):
                (OutputFolder(path).clear if path.is_dir() else path.unlink)()
        if self.has(LIST_NAME):
            self.claim()  # forgets what is gone

    def clear(self) -> None:
        """Delete what is ours in this checkpoint or stage, and the folder too if nothing else is in it."""
        if self.has_model and not self.has(LIST_NAME):  # Earlier releases kept no list inside a checkpoint.
            self.claim(*MODEL_FILES, *self.model_code())
        for path in [path for pattern in STATE_FILES for path in self.path.glob(pattern)]:
            path.unlink()
        self.remove("*", "*/*")
        if not self.listed():
            (self.path / LIST_NAME).unlink(missing_ok=True)
        shutil.rmtree(self.path / DRAFT_NAME, ignore_errors=True)
        for folder in (self.path / "generator_tokenizer", self.path):
            with suppress(OSError):
                folder.rmdir()


def save_model(folder: Path, model: Any, processor: Any, **options: Any) -> list[str]:
    """Save into an empty folder, and list the files. A run writes its card last, with the scores."""
    model.save_pretrained(folder, **options)
    processor.save_pretrained(folder)
    share_weights(folder, "adapter_model.safetensors", like=CARD_NAME)
    (folder / CARD_NAME).unlink(missing_ok=True)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def read_record(path: Path) -> dict[str, Any]:
    """Read a JSON object. It is empty if the file is missing or holds anything else."""
    with suppress(OSError, ValueError):
        if isinstance(record := json.loads(path.read_bytes()), dict):
            return record
    return {}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
