"""The conversation format, and a `datasets` builder for each corpus.

A builder only restates its files as a user could have written them; `validation.py` then checks them all alike. This
package imports only `common_mike` of ours, and neither torch nor transformers.
"""

from .conversation import FEATURES, Conversation, Sentence, Turn, pool_of, turns_of
from .errors import DataError
from .json_files import read_json_lines
from .loading import load_conversations

__all__ = [
    "FEATURES",
    "Conversation",
    "DataError",
    "Sentence",
    "Turn",
    "load_conversations",
    "pool_of",
    "read_json_lines",
    "turns_of",
]
