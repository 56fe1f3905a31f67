"""Conversations that are already in our format, on the Hub or in a folder of Parquet files."""

import re
from collections import defaultdict
from pathlib import Path

from datasets import Dataset, DownloadManager, load_dataset

from .builder import ConversationBuilder, PlacedConversations
from .errors import DataError
from .json_files import FilePath
from .json_lines import DataFiles, files_by_split


class HubConversations(ConversationBuilder):
    def __init__(
        self,
        name: str,
        data_files: DataFiles | None = None,
        data_dir: FilePath | None = None,
        cache_dir: FilePath | None = None,
    ) -> None:
        if Path(name).is_file():
            raise DataError(f'{name}: a file, not a dataset; pass JSON Lines files as data files of "conversations"')
        if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            raise DataError(f'{name}: not "wow", "holle", "conversations", a folder or a Hub id such as "owner/name"')
        files = files_by_split(data_files) if data_files else parquet_files(Path(name, data_dir or ""))
        try:
            splits = load_dataset(
                name, data_files=files or None, data_dir=data_dir and str(data_dir), cache_dir=cache_dir
            )
        except Exception as error:  # The Hub client, fsspec and Arrow each raise their own kinds.
            cause = str(error.__cause__ or error).partition("\n")[0]
            raise DataError(f"{name}: cannot be loaded as a folder or a Hub dataset ({cause})") from error
        self.splits = {split: (f"{name}, split {split}", rows) for split, rows in splits.items()}
        super().__init__([(split, rows._fingerprint) for split, rows in splits.items()], cache_dir)

    def sources(self, downloads: DownloadManager) -> dict[str, tuple[str, Dataset]]:
        return self.splits

    def read(self, source: tuple[str, Dataset]) -> PlacedConversations:
        place, rows = source
        if not rows:
            raise DataError(f"{place}: the split has no conversations")
        for index, row in enumerate(rows):
            yield f"{place}, row {index}", row


def parquet_files(folder: Path) -> dict[str, list[str]]:
    """Name each split after its files. Left to guess, `datasets` merges `test_seen` and `test_unseen` into `test`."""
    files = defaultdict(list)
    for path in sorted(folder.glob("*.parquet")):
        files[path.stem.partition("-")[0]].append(path.name)
    return dict(files)
