"""Which files of an output folder are ours to replace or delete. Everything else is the user's, and stays."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files
from transformers.utils import CONFIG_NAME

from common_mike import write_atomically
from modeling_mike import InputError, MikeConfig
from modeling_mike.hub import CARD_NAME
from modeling_mike.saved_files import share_weights
from training_mike.errors import saving

LIST_NAME, DRAFT_NAME = ".mike_files.json", ".mike_draft"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
MODEL_FILES = (CONFIG_NAME, "generation_config.json", "processor_config.json", "model.safetensors", *TOKENIZER_FILES)
STATE_FILES = ("trainer_state.json", "optimizer.pt", "scheduler.pt", "scaler.pt", "rng_state*.pth")  # `Trainer`'s


class OutputFolder:
    """A folder, with a list of what we wrote in it. A folder within, such as a checkpoint, has a list of its own."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @property
    def has_model(self) -> bool:
        return self.read(CONFIG_NAME).get("model_type") == MikeConfig.model_type

    def read(self, name: str) -> dict[str, Any]:
        """Read a JSON object. It is empty if the file is missing or holds anything else."""
        with suppress(OSError, ValueError):
            if isinstance(record := json.loads((self.path / name).read_bytes()), dict):
                return record
        return {}

    def listed(self) -> dict[str, str | None]:
        """Name our files, each report with its digest. Those of a MIKe model count, whichever program saved it."""
        names = []
        if self.has_model:
            names += [*MODEL_FILES, *(f"generator_tokenizer/{name}" for name in TOKENIZER_FILES), "modeling_mike.py"]
            with suppress(OSError):
                names += [Path(file).name for file in get_relative_import_files(self.path / "modeling_mike.py")]
        listed = dict.fromkeys(names) | self.read(LIST_NAME)
        return {name: digest for name, digest in listed.items() if (self.path / name).exists()}

    def owned(self) -> set[str]:
        """Leave out of the list the reports that the user has edited, which are now theirs."""
        return {name for name, digest in self.listed().items() if not digest or digest == self._digest(name)}

    def check(self, names: Iterable[str]) -> None:
        """Refuse if any of these names is taken by something that we did not write."""
        for name in sorted(set(names) - self.owned()):
            if (self.path / name).exists():
                whose = "has changed since MIKe wrote it" if name in self.listed() else "was not written by MIKe"
                advice = "Move it, or choose another --output_dir."
                raise InputError(f"{self.path / name}: {whose}, and this run would replace it. {advice}")

    def claim(self, *names: str, digest: str | None = None) -> None:
        """Enter names before writing them, so that what a kill leaves half written is still known to be ours."""
        if listed := self.listed() | dict.fromkeys(names, digest):
            write_atomically(self.path / LIST_NAME, json.dumps(listed, indent=2, sort_keys=True) + "\n")
        else:
            (self.path / LIST_NAME).unlink(missing_ok=True)

    def write(self, name: str, content: str | bytes) -> None:
        """Write a report, whole or not at all."""
        self.check([name])
        with saving(self.path / name):
            self.claim(name)
            write_atomically(self.path / name, content)
            self.claim(name, digest=self._digest(name))

    def write_model(self, model: Any, processor: Any) -> None:
        """Save aside and then move, since only then are the names known, and a failure spares the earlier model."""
        draft = self.path / DRAFT_NAME
        shutil.rmtree(draft, ignore_errors=True)
        try:
            with saving(self.path):
                self.check(names := save_model(draft, model, processor))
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
        matches = {path for pattern in patterns for path in self.path.glob(pattern)}
        for path in matches & {self.path / name for name in self.owned()}:
            (OutputFolder(path).clear if path.is_dir() else path.unlink)()
        self.claim()  # forgets what is gone

    def clear(self) -> None:
        """Delete what is ours in this checkpoint or stage, and the folder too if nothing else is in it."""
        self.claim(*(path.name for pattern in STATE_FILES for path in self.path.glob(pattern)))
        self.remove("*", "*/*")
        shutil.rmtree(self.path / DRAFT_NAME, ignore_errors=True)
        for folder in (self.path / "generator_tokenizer", self.path):
            with suppress(OSError):
                folder.rmdir()

    def _digest(self, name: str) -> str:
        return hashlib.sha256((self.path / name).read_bytes()).hexdigest()


def save_model(folder: Path, model: Any, processor: Any, **options: Any) -> list[str]:
    """Save into an empty folder, and list the files. A run writes its card last, with the scores."""
    model.save_pretrained(folder, **options)
    processor.save_pretrained(folder)
    share_weights(folder, "adapter_model.safetensors", like=CARD_NAME)
    (folder / CARD_NAME).unlink(missing_ok=True)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
