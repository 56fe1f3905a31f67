"""Wizard of Wikipedia (Dinan et al., 2019): find or download the official files."""

from pathlib import Path

from datasets import DownloadManager

from .builder import ConversationBuilder, PlacedConversations, sha256_of
from .errors import DataError, located
from .json_files import FilePath, read_json_list
from .record import Record
from .wow_dialog import convert_dialog

ARCHIVE_URL = "http://parl.ai/downloads/wizard_of_wikipedia/wizard_of_wikipedia.tgz"
ARCHIVE_SHA256 = "2a549627a83fea745efa2076a41d1c0078ad002ab2b54eae6a4e3d3d66ae24b7"
FILE_NAMES = {
    "train": "train.json",
    "validation_seen": "valid_random_split.json",
    "validation_unseen": "valid_topic_split.json",
    "test_seen": "test_random_split.json",
    "test_unseen": "test_topic_split.json",
}


class WizardOfWikipedia(ConversationBuilder):
    def __init__(
        self, data_dir: FilePath | None = None, cache_dir: FilePath | None = None, drop_last_wizard_turn: bool = False
    ) -> None:
        self.local_files = split_files(Path(data_dir).expanduser()) if data_dir else None
        self.drop_last_wizard_turn = drop_last_wizard_turn
        content = list(map(sha256_of, self.local_files.values())) if self.local_files else ARCHIVE_SHA256
        super().__init__((content, drop_last_wizard_turn), cache_dir)

    def sources(self, downloads: DownloadManager) -> dict[str, tuple[str, Path]]:
        files = self.local_files or split_files(download_and_extract(downloads))
        return {split: (split, path) for split, path in files.items()}

    def read(self, source: tuple[str, Path]) -> PlacedConversations:
        split, path = source
        is_empty = True
        for position, (place, value) in enumerate(read_json_list(path)):
            with located(place):
                conversation = convert_dialog(Record(value), self.drop_last_wizard_turn)
            if conversation["turns"]:
                is_empty = False
                yield place, {"id": f"wow-{split}-{position}", **conversation}
        if is_empty:
            raise DataError(f"{path}: no conversation has a wizard's turn to keep")


def split_files(folder: Path) -> dict[str, Path]:
    if missing := [name for name in FILE_NAMES.values() if not (folder / name).is_file()]:
        raise DataError(
            f"{folder}: expected the folder extracted from wizard_of_wikipedia.tgz, but found no {', '.join(missing)}"
        )
    return {split: folder / name for split, name in FILE_NAMES.items()}


def download_and_extract(downloads: DownloadManager) -> Path:
    advice = "try again, or pass a folder with the extracted archive as data_dir"
    try:
        archive = Path(downloads.download(ARCHIVE_URL))
    except Exception as error:  # Not only OSError: the HTTP clients under `datasets` raise their own kinds.
        raise DataError(f"{ARCHIVE_URL}: the download failed ({type(error).__name__}: {error}); {advice}") from error
    if (checksum := sha256_of(archive)) != ARCHIVE_SHA256:
        archive.unlink()  # Otherwise the next attempt would reuse it.
        raise DataError(f"{ARCHIVE_URL}: wrong checksum, SHA-256 {checksum} instead of {ARCHIVE_SHA256}; {advice}")
    return Path(downloads.extract(str(archive)))
