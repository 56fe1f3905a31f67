"""Users' own conversations, one JSON object a line."""

from pathlib import Path

from .builder import ConversationBuilder, PlacedConversations
from .errors import DataError
from .json_files import read_json_lines


class JsonLinesConversations(ConversationBuilder):
    def read(self, split: str, source: list[Path]) -> PlacedConversations:
        for path in source:
            number = 0
            for number, value in read_json_lines(path):
                yield f"{path}, line {number}", value
            if not number:
                raise DataError(f"{path}: the file has no conversations")
