"""A piece is the unit of knowledge that MIKe picks."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from .notices import DocumentError, UnreadableError

MAX_PIECES = 500_000

Kind = Literal["item", "code", "row"]


class Sentence(TypedDict):
    title: str
    text: str
    source: str


class Piece(Sentence, total=False):
    """A piece is a sentence, list item, table row or code block, as plain JSON. Without optional keys it stands alone.

    Other pieces are named by their distance, so a file's pieces stay valid wherever they stand together.
    """

    line: int
    page: int
    url: str  # As its JSON line or dict gives it. It is the user's text, and may be no address at all.
    anchor: str  # Of the nearest heading above that has one, without "#".
    kind: Kind  # Prose has none.
    prefix: str  # The layout before the text, such as "\n2. ", where that is not one space.
    heading: str  # A heading, question, term or later mail without which the text would mislead.
    under: int  # The lead-in or outer item that this hangs under is so many pieces back.
    before: int  # So many pieces before this one are shown with it,
    after: int  # and so many after it.
    continues: bool  # Its list or code goes on past those.


def check_count(count: int) -> None:
    """Refuse a file with too many pieces. Readers call this as they go, so that it is refused early."""
    if count > MAX_PIECES:
        raise UnreadableError(f"has more than the limit of {MAX_PIECES:,} pieces. Split it into parts.")


def as_piece(entry: str | Mapping[str, Any]) -> Piece:
    """Make a lone piece of a string, or of a dict with `text` and perhaps `title`, `source`, `line`, `page`, `url`."""
    fields = {"text": entry} if isinstance(entry, str) else entry
    if not isinstance(fields, Mapping) or not isinstance(fields.get("text"), str):
        raise DocumentError('A piece of knowledge is a string, or a dict whose "text" is a string.')
    piece = Piece(title=str(fields.get("title") or ""), text=fields["text"], source=str(fields.get("source") or ""))
    for unit in ("line", "page"):
        if isinstance(place := fields.get(unit), int):
            piece[unit] = place
    if isinstance(url := fields.get("url"), str) and url.strip():
        piece["url"] = url.strip()
    return piece
