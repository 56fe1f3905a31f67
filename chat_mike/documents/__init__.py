"""People's files to pieces of knowledge, and a picked piece to the passage that a reply shows.

    files -> readers/ -> blocks -> outline -> cutting -> pieces -> passages

Imports only `common_mike` of the project, and no model library. A format's library is imported when it is needed.
"""

from common_mike import printable

from .files import MAX_TEXT_BYTES, find_files
from .gaps import has_gap
from .notices import DocumentError, Notice
from .passages import Shown, passage, selector_text
from .pieces import MAX_PIECES, Piece, Sentence, as_piece
from .readers import READERS
from .reading import Reading, combine, read_documents, read_file, read_paths, split_text

__all__ = [
    "MAX_PIECES",
    "MAX_TEXT_BYTES",
    "READERS",
    "DocumentError",
    "Notice",
    "Piece",
    "Reading",
    "Sentence",
    "Shown",
    "as_piece",
    "combine",
    "find_files",
    "has_gap",
    "passage",
    "printable",
    "read_documents",
    "read_file",
    "read_paths",
    "selector_text",
    "split_text",
]
