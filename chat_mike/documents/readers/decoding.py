"""This decodes a file's bytes as text."""

import math
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from .. import pieces
from ..blocks import Block, Document
from ..notices import UnreadableError
from ..prose import COLOUR_CODE

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # With more to choose from, a guess turns £ into Ł.
_MOST_CHAOS = 0.2  # The library's own limit. Russian or Chinese read as Windows-1252 is past it.
_PARAGRAPH = re.compile(r"\n[ \t]*\n[ \t]*\w|\n[-*|] |[.!?]\n[A-Z]")  # Or an item, a row, or a sentence's own line.


def read_as_text(file: Path, parse: Callable[[str], list[Block]]) -> Document:
    # Its own best guess takes some UTF-8 for Windows-1252, so the order decides.
    matches = from_bytes(file.read_bytes(), cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match) or (match.encoding == "cp1252" and match.chaos > _MOST_CHAOS):
        advice = "Save the file as UTF-8." if file.suffix else "Give the file its extension, or save it as UTF-8."
        raise UnreadableError(f"not UTF-8 text, nor a Western text from Windows. {advice}")
    document = Document(parse(plain_lines(str(match))))
    if match.encoding == "cp1252":
        document.remarks.append(("read as Windows-1252. If its letters look wrong, save it as UTF-8.", ""))
    return document


def plain_lines(text: str) -> str:
    return COLOUR_CODE.sub("", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def check_paragraphs(text: str, opening: re.Pattern[str] = _PARAGRAPH) -> None:
    pieces.check_count(sum(1 for _ in islice(opening.finditer(text), pieces.MAX_PIECES + 1)))
