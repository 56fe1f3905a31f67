"""People's files become pieces of knowledge here, and a picked piece becomes the passage that a reply shows.

    files -> readers/ -> blocks -> footnotes, mail, outline -> cutting -> pieces -> passages

Of the project it imports only `common_mike`, and no model library. A format's library is imported when it is needed.
"""

# ruff: noqa: F401
from .files import MAX_TEXT_BYTES, find_files
from .gaps import has_gap
from .notices import DocumentError, Notice
from .passages import Shown, passage, selector_text
from .pieces import MAX_PIECES, Piece, Sentence, as_piece
from .readers import READERS
from .reading import Reading, combine, read_documents, read_file, read_paths, split_text
