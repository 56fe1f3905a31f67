"""The splits that a job reads, by their role in it."""

import copy
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import ne
from pathlib import Path
from statistics import fmean

from datasets import Dataset, concatenate_datasets

from dataset_scripts import Conversation, load_conversations
from modeling_mike import ConversationBatch, MikeProcessor
from modeling_mike.batch import Tokens
from training_mike.settings import DataArguments

logger = logging.getLogger(__name__)

SAMPLE = Path(__file__).parent / "sample"
CORPORA = ("wow", "holle")  # whose official files have a layout of their own, and can be named one by one
NOTABLE_SHARE = 0.01


@dataclass
class Splits:
    train: Dataset | None
    validations: dict[str, Dataset]
    tests: dict[str, Dataset]
    names: dict[str, str]  # what a score calls each split's data
    from_files: bool = False

    def public_name(self, split: str) -> str:
        """Name a split's data for a model card, without its folder, which may be the user's name."""
        return Path(self.names[split]).name if self.from_files else self.names[split]

    @property
    def validation(self) -> Dataset | None:
        """Join all validation splits, which together choose the checkpoint."""
        return concatenate_datasets(list(self.validations.values())) if self.validations else None


def load_splits(arguments: DataArguments) -> Splits:
    name = arguments.dataset_name
    given = {"train": arguments.train_file, "validation": arguments.validation_file, "test": arguments.test_file}
    files = {split: Path(path) for split, path in given.items() if path}
    if name == "sample":
        files = {split: SAMPLE / f"{split}.jsonl" for split in given}
    load = partial(load_conversations, drop_last_wizard_turn=arguments.drop_last_wizard_turn)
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

    def named(prefix: str, limit: int | None) -> dict[str, Dataset]:
        found = {str(split): rows for split, rows in splits.items() if split.startswith(prefix)}
        return {split: rows.take(limit) if limit and limit < len(rows) else rows for split, rows in found.items()}

    validations, tests = named("validation", arguments.max_eval_samples), named("test", arguments.max_predict_samples)
    if unused := sorted(splits.keys() - {"train", *validations, *tests}):
        logger.warning("Splits left out, as they are not named train, validation* or test*: %s.", ", ".join(unused))
    return Splits(named("train", arguments.max_train_samples).get("train"), validations, tests, names, bool(files))


def warn_of_cuts(processor: MikeProcessor, conversations: Iterable[Conversation], with_replies: bool) -> None:
    """Say what share of each kind of text is cut short, and which flag changes that."""
    kinds = {"sentences": "max_sentence_tokens", "utterances": "max_utterance_tokens"}
    if with_replies:
        kinds["replies"] = "max_reply_tokens"
    if with_replies and processor.prompted:
        kinds["generator's prompts"] = "max_prompt_tokens"
    roomy = copy.copy(processor)
    for flag in kinds.values():
        setattr(roomy, flag, 10**6)

    def texts(batch: ConversationBatch) -> Iterator[list[Tokens]]:
        yield from (batch.sentences[1:], batch.utterances, [target for target in batch.targets if target])
        yield [batch.prompts[turn] + batch.sources[max(row, 0)] for turn, row in enumerate(batch.gold.tolist())]

    is_cut: dict[str, list[bool]] = defaultdict(list)
    for conversation in conversations:
        for kind, short, whole in zip(kinds, texts(processor(conversation)), texts(roomy(conversation)), strict=False):
            is_cut[kind] += map(ne, short, whole)
    for kind, flag in kinds.items():
        if (share := fmean(is_cut[kind] or [0])) >= NOTABLE_SHARE:
            message = "%.0f%% of the %s are cut at %d tokens. To read more of them, raise --%s."
            logger.warning(message, 100 * share, kind, getattr(processor, flag), flag)


def has_field(conversations: Dataset, field: str) -> bool:
    """Say whether any turn has a value for this field."""
    return any(turn[field] is not None for turns in conversations["turns"] for turn in turns)
