"""The splits that a job reads, by their role in it."""

import copy
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
    rows: dict[str, Dataset]
    names: dict[str, str]  # what a score calls each split's data
    from_files: bool = False

    def __post_init__(self) -> None:
        self.train = self.rows.get("train")
        self.validations = {split: rows for split, rows in self.rows.items() if split.startswith("validation")}
        self.tests = {split: rows for split, rows in self.rows.items() if split.startswith("test")}
        self.learnt_from: dict[str, Dataset] = {"train": self.train, **self.validations}

    def public_name(self, split: str) -> str:
        """Name a split's data for a model card, without its folder, which may be the user's name."""
        return Path(self.names[split]).name if self.from_files else self.names[split]

    @property
    def validation(self) -> Dataset | None:
        """Join all validation splits, which together choose the checkpoint."""
        return concatenate_datasets(list(self.validations.values())) if self.validations else None


def load_splits(arguments: DataArguments) -> Splits:
    name, drops = arguments.dataset_name, arguments.drop_last_wizard_turn
    given = {"train": arguments.train_file, "validation": arguments.validation_file, "test": arguments.test_file}
    files = {split: Path(path) for split, path in given.items() if path}
    if name == "sample":
        loaded = load_conversations("conversations", {split: SAMPLE / f"{split}.jsonl" for split in given})
    elif name:
        loaded = load_conversations(name, files, data_dir=arguments.data_dir, drop_last_wizard_turn=drops)
    else:
        loaded = load_conversations("conversations", files) if files else {}
    names = dict.fromkeys(loaded, Path(name).absolute().name if name and Path(name).is_dir() else str(name))
    # A file's folder often is the corpus's name; the rest of the path is nobody's business.
    names |= {split: "/".join(path.absolute().parts[-2:]) for split, path in files.items()}

    limits = arguments.max_train_samples, arguments.max_eval_samples, arguments.max_predict_samples
    kept = {
        str(split): rows.take(limit) if limit and limit < len(rows) else rows
        for role, limit in zip(("train$", "validation", "test"), limits, strict=True)
        for split, rows in loaded.items()
        if re.match(role, split)
    }
    if unused := sorted(loaded.keys() - kept.keys()):
        logger.warning("Splits left out, as they are not named train, validation* or test*: %s.", ", ".join(unused))
    return Splits(kept, names, bool(files))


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
