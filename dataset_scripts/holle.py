"""Holl-E (Moghe et al., 2018): read a local copy, with single and multiple references."""

import logging
import re
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path
from typing import Any

from .builder import ConversationBuilder, PlacedConversations
from .data_files import DataFiles, checksums, local_files, official_files
from .errors import DataError, located
from .holle_chat import Alternatives, convert_chat, texts_of
from .json_files import FilePath, read_json, sha256_of
from .record import Record, excerpt

logger = logging.getLogger(__name__)

MULTI_REFERENCE_SPLIT = "test_multi"
FILE_NAMES = {"train": "train_data.json", "validation": "dev_data.json", "test": "test_data.json"}
FILE_NAMES[MULTI_REFERENCE_SPLIT] = FILE_NAMES["test"]
MULTI_REFERENCE_FILE_NAME = "multi_reference_test.json"
CHAT_KEYS = ("chat", "labels", "spans", "documents")
FOLDER = "Holl-E's main_data folder (not raw_data or experiment_data), from https://github.com/nikitacs16/Holl-E"
NO_REFERENCES = f"{MULTI_REFERENCE_FILE_NAME} is neither beside Holl-E's test file nor in experiment_data"
WHICH_FILES = (
    "Holl-E's raw_data files (query, response, oracle) have the same names, but cannot be read; pass the main_data "
    f"folder, whose chats have the keys {', '.join(CHAT_KEYS)}"
)

AlternativesByChat = defaultdict[int, dict[int, Alternatives]]  # chat's position -> turn's number -> entry


class HollE(ConversationBuilder):
    def __init__(self, data_files: DataFiles | None, data_dir: FilePath | None, cache_dir: FilePath | None) -> None:
        if data_files:
            files = local_files(data_files, data_dir)
        elif data_dir:
            folder = Path(data_dir).expanduser()  # the whole download, or its main_data folder
            files = official_files(next(folder.glob("main_data"), folder), FILE_NAMES, FOLDER)
        else:
            raise DataError(f"Holl-E needs data_dir: {FOLDER}")
        tests = files.get(MULTI_REFERENCE_SPLIT)
        self.multi_reference_file = find_multi_reference_file(tests[0].parent) if tests else None
        if is_missing := bool(tests and not self.multi_reference_file):
            if data_files:
                raise DataError(f"{NO_REFERENCES}, and the split {MULTI_REFERENCE_SPLIT} needs it")
            logger.warning("%s, so there is no %s split.", NO_REFERENCES, MULTI_REFERENCE_SPLIT)
            del files[MULTI_REFERENCE_SPLIT]
        references = self.multi_reference_file and sha256_of(self.multi_reference_file)
        super().__init__(files, (checksums(files), references, is_missing), cache_dir)

    def read(self, split: str, source: list[Path]) -> PlacedConversations:
        references = self.multi_reference_file if split == MULTI_REFERENCE_SPLIT else None
        alternatives = read_alternatives(references) if references else defaultdict(dict)
        offered = count_entries(alternatives)
        tally: Counter[str] = Counter()
        for position, (place, chat) in enumerate(chain.from_iterable(map(read_chats, source))):
            with located(place):
                conversation = convert_chat(Record(chat), alternatives[position], tally)
            yield place, {"id": f"holle-{split}-{position}", **conversation}

        # The fallbacks are label noise in any score on this corpus.
        self.note(f"Holl-E {split}, golds by rule: {dict(tally.most_common())}.")
        if unmatched := count_entries(alternatives):
            problem = f"{unmatched:,} of {offered:,} entries match no reply"
            if unmatched == offered:
                raise DataError(f"{references}: {problem} in {', '.join(map(str, source))}")
            self.note(f"{MULTI_REFERENCE_FILE_NAME}: {problem}, and are left out.")


def find_multi_reference_file(folder: Path) -> Path | None:
    """The download has it in experiment_data, beside main_data."""
    places = (folder, folder / "experiment_data", folder.resolve().parent / "experiment_data")
    return next(filter(Path.exists, (place / MULTI_REFERENCE_FILE_NAME for place in places)), None)


def read_chats(path: Path) -> list[tuple[str, Any]]:
    """Return each chat with its place, and refuse the download's other layouts."""
    # Not streamed: the files are small, and unlike ijson, `json` accepts the NaN that Python programs write.
    chats = read_json(path)
    if not isinstance(chats, list) or not chats:
        raise DataError(f"{path}: expected a JSON list with at least one chat. {WHICH_FILES}")
    keys = chats[0] if isinstance(chats[0], dict) else {}
    if missing := [key for key in CHAT_KEYS if key not in keys]:
        raise DataError(f"{path}, entry 1: it has no {', '.join(missing)}. {WHICH_FILES}")
    return [(f"{path}, entry {number}", chat) for number, chat in enumerate(chats, start=1)]


def read_alternatives(path: Path) -> AlternativesByChat:
    entries = Record(read_json(path), str(path), separator=": ")
    if not entries.fields:
        raise DataError(f"{path}: the file has no entries")
    alternatives: AlternativesByChat = defaultdict(dict)
    for key in entries.fields:
        if not (numbers := re.fullmatch(r"ts_(\d+)_(\d+)", key)):
            raise DataError(f"{path}: the key {excerpt(key)} is not of the form ts_<conversation>_<turn>")
        replies, spans = texts_of(entries.record(key), "responses"), texts_of(entries.record(key), "spans")
        if len(replies) != len(spans):
            raise DataError(f"{path}: {key} has {len(replies)} responses but {len(spans)} spans")
        alternatives[int(numbers[1])][int(numbers[2])] = list(zip(replies, spans, strict=True))
    return alternatives


def count_entries(alternatives: AlternativesByChat) -> int:
    return sum(map(len, alternatives.values()))
