"""Users' own conversations, one JSON object a line."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from datasets import DownloadManager

from .builder import ConversationBuilder, PlacedConversations, sha256_of
from .errors import DataError
from .json_files import FilePath, read_json_lines

FilePaths = FilePath | Sequence[FilePath]
DataFiles = FilePaths | Mapping[str, FilePaths]


class JsonLinesConversations(ConversationBuilder):
    def __init__(
        self, data_files: DataFiles, data_dir: FilePath | None = None, cache_dir: FilePath | None = None
    ) -> None:
        self.files = {
            split: [Path(data_dir or "") / Path(path).expanduser() for path in paths]
            for split, paths in files_by_split(data_files).items()
        }
        super().__init__([(split, list(map(sha256_of, paths))) for split, paths in self.files.items()], cache_dir)

    def sources(self, downloads: DownloadManager) -> dict[str, list[Path]]:
        return self.files

    def read(self, source: list[Path]) -> PlacedConversations:
        for path in source:
            number = 0
            for number, value in read_json_lines(path):
                yield f"{path}, line {number}", value
            if not number:
                raise DataError(f"{path}: the file has no conversations")


def files_by_split(data_files: DataFiles) -> dict[str, list[str]]:
    """As in `datasets`, files given without a split's name are the training split."""
    files = {}
    for split, paths in (data_files if isinstance(data_files, Mapping) else {"train": data_files}).items():
        if not re.fullmatch(r"\w+", str(split)) or str(split).lower() == "all":
            raise DataError(f'"{split}" cannot name a split: use letters, digits and underscores, and not "all"')
        if not paths:
            raise DataError(f'no file was given for the split "{split}"')
        files[str(split)] = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    return files
