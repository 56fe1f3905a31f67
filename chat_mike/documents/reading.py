"""This reads files into pieces and notices. A fault in one file does not stop the others."""

import logging
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .blocks import TITLE_LEVEL, Document, Heading, Table
from .cutting import cut_into_pieces
from .files import MAX_ILLUSTRATED_BYTES, MAX_TEXT_BYTES, Paths, find_files
from .gaps import gap_notices
from .notices import DocumentError, Notice, UnreadableError, one_printable_line
from .outline import document_name
from .pieces import MAX_PIECES, Piece, Sentence
from .readers import READERS, reader_for
from .readers.text import text_blocks
from .titles import with_distinct_titles

_TOO_LARGE = "larger than the limit of {:g} MB. Split it into parts."
_ORPHANED = "rows from here may not belong to the header above, so they have no column names. Give them a header."
logger = logging.getLogger(__name__)


class Reading(NamedTuple):
    pieces: list[Piece]
    notices: list[Notice]


def read_documents(paths: Paths) -> list[Sentence]:
    """Read as `read_paths` does, but give only each piece's title, text and source, and log the notices."""
    pieces, notices = read_paths(paths)
    for notice in notices:
        logger.warning("%s", notice)
    return [Sentence(title=piece["title"], text=piece["text"], source=piece["source"]) for piece in pieces]


def read_paths(paths: Paths) -> Reading:
    """Read files, and folders of them. Raises `DocumentError` if nothing can be read."""
    files, notices = find_files(paths)
    return combine(map(read_file, files), notices)


def read_file(file: str | os.PathLike[str], source: str | None = None) -> Reading:
    """Read one file. One that cannot be read gives a notice and no pieces.

    `source` stands in for the path in titles, sources and notices, as the name of an upload does.
    """
    file = Path(file)
    name = document_name(Path(source or os.path.abspath(file)))
    source = one_printable_line(source or str(file))
    try:
        _check(file)
        document = reader_for(file)(file)
        pieces = cut_into_pieces(document, name, source)
    except UnreadableError as error:
        return Reading([], [Notice(source, *error.args)])
    except Exception as error:  # On a damaged file, parsers raise KeyError, TypeError and whatever else they run into.
        logger.debug("%s could not be read", source, exc_info=True)
        return Reading([], [Notice(source, _cause(error))])
    notices = [*(Notice(source, *remark) for remark in document.remarks), *gap_notices(pieces)]
    orphans = [block.rows[0].place for block in document.blocks if isinstance(block, Table) and block.is_orphaned]
    notices += [Notice(source, _ORPHANED, f"{document.unit} {place}" if place else "") for place in orphans[:1]]
    return Reading(pieces, notices if pieces or notices else [Notice(source, "the file has no text.")])


def combine(readings: Iterable[Reading], notices: Iterable[Notice] = ()) -> Reading:
    """Join files' readings, keeping their titles apart. Raises `DocumentError` if there are notices and no pieces."""
    whole = Reading([], list(notices))
    for reading in readings:
        whole.pieces.extend(reading.pieces)
        whole.notices.extend(reading.notices)
        if len(whole.pieces) > MAX_PIECES:
            source = whole.pieces[-1]["source"]
            raise DocumentError(f"{source}: takes the knowledge past the limit of {MAX_PIECES:,} pieces.")
    if whole.notices and not whole.pieces:
        raise DocumentError("\n".join(map(str, whole.notices)))
    return Reading(with_distinct_titles(whole.pieces), whole.notices)


def split_text(text: str, title: str, source: str) -> list[Piece]:
    """Read pasted text as a text file, in which a line such as "# Tea" starts a document of that title."""
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise DocumentError(f"{source}: {_TOO_LARGE.format(MAX_TEXT_BYTES / 1e6)}")
    try:
        blocks = text_blocks(text)
        for block in blocks:
            if isinstance(block, Heading) and block.level == 1:
                block.level = TITLE_LEVEL
        return cut_into_pieces(Document(blocks), title, source)
    except UnreadableError as error:
        raise DocumentError(f"{source}: {error.args[0]}") from None


def _check(file: Path) -> None:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UnreadableError("not an ordinary file.")
    if not status.st_size:
        raise UnreadableError("the file is empty.")
    is_illustrated = READERS.get(file.suffix.lower(), "").startswith(("pdf", "office"))
    if status.st_size > (limit := MAX_ILLUSTRATED_BYTES if is_illustrated else MAX_TEXT_BYTES):
        raise UnreadableError(_TOO_LARGE.format(limit / 1e6))


def _cause(error: Exception) -> str:
    match error:
        case FileNotFoundError():
            return "no such file or folder."
        case OSError(strerror=str(reason)):
            return f"cannot be read ({reason})."
        case RecursionError():
            return "its parts are nested too deeply."
        case ImportError():
            return f"its format needs the package {error.name}, which is not installed."
    return f"the file is damaged ({error}). Save or download it again."
