"""The splits that a job reads, by their role in it."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from datasets import Dataset, concatenate_datasets

from dataset_scripts import load_conversations
from modeling_mike.processing_mike import MAX_CANDIDATES
from training_mike.settings import DataArguments

logger = logging.getLogger(__name__)

SAMPLE = Path(__file__).parent / "sample"
CORPORA = ("wow", "holle")  # whose official files have a layout of their own, and can be named one by one


@dataclass
class Splits:
    train: Dataset | None
    validations: dict[str, Dataset]
    tests: dict[str, Dataset]
    names: dict[str, str]  # what a score or a model card calls each split's data

    @property
    def validation(self) -> Dataset | None:
        """All validation splits together, which choose the checkpoint."""
        return concatenate_datasets(list(self.validations.values())) if self.validations else None


def load_splits(arguments: DataArguments) -> Splits:
    name = arguments.dataset_name
    given = {"train": arguments.train_file, "validation": arguments.validation_file, "test": arguments.test_file}
    files = {split: Path(path) for split, path in given.items() if path}
    if name == "sample":
        files = {split: SAMPLE / f"{split}.jsonl" for split in given}
    load = partial(
        load_conversations, drop_last_wizard_turn=arguments.drop_last_wizard_turn, max_candidates=MAX_CANDIDATES
    )
    if files:
        splits = load(name, files, data_dir=arguments.data_dir) if name in CORPORA else load("conversations", files)
        # The folder often is the corpus's name; the rest of the path is nobody's business.
        names = {
            split: name if name == "sample" else "/".join(path.absolute().parts[-2:]) for split, path in files.items()
        }
    elif name:
        splits = load(name, data_dir=arguments.data_dir)
        names = dict.fromkeys(splits, Path(name).absolute().name if Path(name).is_dir() else name)
    else:
        return Splits(None, {}, {}, {})

    def named(prefix: str) -> dict[str, Dataset]:
        return {str(split): rows for split, rows in splits.items() if split.startswith(prefix)}

    validations, tests = named("validation"), named("test")
    if unused := sorted(splits.keys() - {"train", *validations, *tests}):
        logger.warning("Splits left out, as they are not named train, validation* or test*: %s.", ", ".join(unused))
    return Splits(splits.get("train"), validations, tests, names)


def declined_share(conversations: Dataset) -> float:
    """Of the labelled turns, those whose reply used no knowledge."""
    golds = [turn["gold"] for turns in conversations["turns"] for turn in turns if turn["gold"] is not None]
    return golds.count([]) / len(golds)


def has_field(conversations: Dataset, field: str) -> bool:
    """Whether any turn has a value for this field."""
    return any(turn[field] is not None for turns in conversations["turns"] for turn in turns)
