"""Users' own conversations, one JSON object a line."""

from pathlib import Path

from datasets import DownloadManager

from .builder import ConversationBuilder, Conversion, PlacedConversations
from .data_files import SplitFiles, checksums
from .errors import DataError
from .json_files import read_json_lines


class JsonLinesConversations(ConversationBuilder):
    def __init__(self, files: SplitFiles, conversion: Conversion) -> None:
        self.files = files
        super().__init__(checksums(files), conversion)

    def sources(self, downloads: DownloadManager) -> SplitFiles:
        return self.files

    def read(self, split: str, source: list[Path]) -> PlacedConversations:
        for path in source:
            number = 0
            for number, value in read_json_lines(path):
                yield f"{path}, line {number}", value
            if not number:
                raise DataError(f"{path}: the file has no conversations")
