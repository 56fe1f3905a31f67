"""Wizard of Wikipedia (Dinan et al., 2019): find or download the official files."""

from itertools import count
from pathlib import Path

from datasets import DownloadManager, SplitGenerator

from .builder import ConversationBuilder, PlacedConversations
from .data_files import DataFiles, checksums, local_files, official_files
from .download import download
from .errors import DataError, located
from .json_files import FilePath, read_json_list
from .record import Record
from .wow_dialog import convert_dialog

ARCHIVE_URL = "http://parl.ai/downloads/wizard_of_wikipedia/wizard_of_wikipedia.tgz"
ARCHIVE_SHA256 = "2a549627a83fea745efa2076a41d1c0078ad002ab2b54eae6a4e3d3d66ae24b7"
FOLDER = "the folder extracted from wizard_of_wikipedia.tgz"
FILE_NAMES = {
    "train": "train.json",
    "validation_seen": "valid_random_split.json",
    "validation_unseen": "valid_topic_split.json",
    "test_seen": "test_random_split.json",
    "test_unseen": "test_topic_split.json",
}


class WizardOfWikipedia(ConversationBuilder):
    def __init__(
        self, data_files: DataFiles | None, data_dir: FilePath | None, cache_dir: FilePath | None, drop_last_turn: bool
    ) -> None:
        self.drop_last_turn = drop_last_turn
        files = local_files(data_files, data_dir) if data_files else {}
        if data_dir and not files:
            files = official_files(Path(data_dir).expanduser(), FILE_NAMES, FOLDER)
        super().__init__(files, (checksums(files) or ARCHIVE_SHA256, drop_last_turn), cache_dir)

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        if not self.sources:
            archive = download(ARCHIVE_URL, ARCHIVE_SHA256, dl_manager)
            self.sources = official_files(Path(dl_manager.extract(str(archive))), FILE_NAMES, FOLDER)
        return super()._split_generators(dl_manager)

    def read(self, split: str, source: list[Path]) -> PlacedConversations:
        numbers = count()
        for path in source:
            is_empty = True
            for (place, value), number in zip(read_json_list(path), numbers, strict=False):
                with located(place):
                    conversation = convert_dialog(Record(value), self.drop_last_turn)
                if conversation["turns"]:
                    is_empty = False
                    yield place, {"id": f"wow-{split}-{number}", **conversation}
            if is_empty:
                raise DataError(f"{path}: no conversation has a wizard's turn to keep")
