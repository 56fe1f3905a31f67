"""Holl-E (Moghe et al., 2018): read a local copy, with single and multiple references."""

import logging
import re
from collections import Counter, defaultdict
from pathlib import Path

from datasets import DownloadManager

from .builder import ConversationBuilder, PlacedConversations, sha256_of
from .errors import DataError, located
from .holle_chat import Alternatives, convert_chat, texts_of
from .json_files import FilePath, read_json
from .record import Record, expect

logger = logging.getLogger(__name__)

FILE_NAMES = {
    "train": "train_data.json",
    "validation": "dev_data.json",
    "test": "test_data.json",
    "test_multi": "test_data.json",
}
MULTI_REFERENCE_FILE_NAME = "multi_reference_test.json"
WHERE_TO_GET_IT = "download it through https://github.com/nikitacs16/Holl-E"

AlternativesByChat = defaultdict[int, dict[int, Alternatives]]  # chat's position -> turn's number -> entry


class HollE(ConversationBuilder):
    def __init__(self, data_dir: FilePath | None, cache_dir: FilePath | None = None) -> None:
        if not data_dir:
            raise DataError(f"Holl-E needs data_dir, its main_data folder; {WHERE_TO_GET_IT}")
        folder = Path(data_dir).expanduser()
        self.files = {split: folder / name for split, name in FILE_NAMES.items()}
        if missing := sorted({path.name for path in self.files.values() if not path.is_file()}):
            raise DataError(
                f"{folder}: expected Holl-E's main_data folder, but found no {', '.join(missing)}; {WHERE_TO_GET_IT}"
            )
        self.multi_reference_file = folder / MULTI_REFERENCE_FILE_NAME
        if self.multi_reference_file.exists():
            multi_reference_checksum = sha256_of(self.multi_reference_file)
        else:
            logger.warning("%s is missing, so there is no test_multi split.", self.multi_reference_file)
            multi_reference_checksum = None
            del self.files["test_multi"]
        super().__init__((list(map(sha256_of, self.files.values())), multi_reference_checksum), cache_dir)

    def sources(self, downloads: DownloadManager) -> dict[str, str]:
        return {split: split for split in self.files}

    def read(self, source: str) -> PlacedConversations:
        path = self.files[source]
        # Not streamed: the files are small, and unlike ijson, `json` accepts the NaN that Python programs write.
        chats = read_json(path)
        if not isinstance(chats, list) or not chats:
            raise DataError(f"{path}: expected a JSON list with at least one chat, as in Holl-E's main_data folder")
        alternatives = read_alternatives(self.multi_reference_file) if source == "test_multi" else defaultdict(dict)
        offered = count_entries(alternatives)
        tally: Counter[str] = Counter()
        for position, chat in enumerate(chats):
            place = f"{path}, entry {position + 1}"
            with located(place):
                conversation = convert_chat(Record(chat), alternatives[position], tally)
            yield place, {"id": f"holle-{source}-{position}", **conversation}

        # A warning, so that it shows by default: the fallbacks are label noise in any score on this corpus.
        logger.warning("Holl-E %s, golds by rule: %s.", source, dict(tally.most_common()))
        if unmatched := count_entries(alternatives):
            message = f"{self.multi_reference_file}: {unmatched:,} of {offered:,} entries match no reply in {path}"
            if unmatched == offered:
                raise DataError(message)
            logger.warning("%s, and are left out.", message)


def read_alternatives(path: Path) -> AlternativesByChat:
    content = read_json(path)
    alternatives: AlternativesByChat = defaultdict(dict)
    with located(str(path)):
        if not expect(content, dict, "the file"):
            raise DataError("the file has no entries")
        for key, value in content.items():
            numbers = re.fullmatch(r"ts_(\d+)_(\d+)", key)
            if not numbers:
                raise DataError(f'the key "{key}" is not of the form ts_<conversation>_<turn>')
            entry = Record(value, key)
            replies, spans = texts_of(entry, "responses"), texts_of(entry, "spans")
            if len(replies) != len(spans):
                raise DataError(f"{key} has {len(replies)} responses but {len(spans)} spans")
            alternatives[int(numbers[1])][int(numbers[2])] = Alternatives(replies, spans)
    return alternatives


def count_entries(alternatives: AlternativesByChat) -> int:
    return sum(map(len, alternatives.values()))
