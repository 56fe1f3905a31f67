"""The conversation format, and a `datasets` builder for each corpus."""

from .conversation import FEATURES, Conversation, Sentence, Turn
from .errors import DataError
from .json_files import read_json_lines
from .loading import load_conversations

__all__ = ["FEATURES", "Conversation", "DataError", "Sentence", "Turn", "load_conversations", "read_json_lines"]
