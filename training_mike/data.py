"""The splits that a job reads, by their role in it."""

from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset, concatenate_datasets

from dataset_scripts import DataError, load_conversations
from modeling_mike import InputError
from modeling_mike.processing_mike import check_size
from training_mike.settings import DataArguments

SAMPLE = Path(__file__).parent / "sample"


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
    if files:
        splits = load_conversations("conversations", files)
        # The folder often is the corpus's name; the rest of the path is nobody's business.
        names = {split: name or "/".join(path.absolute().parts[-2:]) for split, path in files.items()}
    elif name:
        drop = arguments.drop_last_wizard_turn
        splits = load_conversations(name, data_dir=arguments.data_dir, drop_last_wizard_turn=drop)
        names = dict.fromkeys(splits, Path(name).absolute().name if Path(name).is_dir() else name)
    else:
        return Splits(None, {}, {}, {})

    for split, conversations in splits.items():
        for conversation in conversations:
            try:
                check_size(conversation)
            except InputError as error:
                raise DataError(f"{files.get(split, f'{name}, split {split}')}: {error}") from None

    def named(prefix: str) -> dict[str, Dataset]:
        return {str(split): rows for split, rows in splits.items() if split.startswith(prefix)}

    return Splits(splits.get("train"), named("validation"), named("test"), names)


def has_field(conversations: Dataset, field: str) -> bool:
    """Whether any turn has a value for this field."""
    return any(turn[field] is not None for turns in conversations["turns"] for turn in turns)
