"""This reads CSV and TSV files as tables."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from ..blocks import Block, Document, Row
from ..notices import UnreadableError
from ..pieces import check_count
from .decoding import read_as_text
from .tables import table_blocks

_DELIMITERS = "\t;,|"
_NO_ROW = re.compile(r"\A\s*(?:sep=.|```\w*)(?=\n)|\n```\s*\Z")  # Excel's hint, and a fence copied from a chat.
_ROWS_SAMPLED = 50  # To find the delimiter.


def read(file: Path) -> Document:
    return read_as_text(file, delimited_blocks)


def delimited_blocks(text: str) -> list[Block]:
    text = _NO_ROW.sub(lambda found: "\n" * found[0].count("\n"), text)
    return table_blocks(_rows(text, max(_DELIMITERS, key=lambda delimiter: _agreement(text, delimiter))))


def _agreement(text: str, delimiter: str) -> tuple[int, int]:
    """Count the first rows that this delimiter splits into the same number of cells, and give that number too."""
    rows = islice(csv.reader(io.StringIO(text[: csv.field_size_limit()]), delimiter=delimiter), _ROWS_SAMPLED)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(text: str, delimiter: str, quote: str | None = '"') -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line, filled = 1, 0
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]) or (rows and any(rows[-1].cells)):
                rows.append(Row(cells, line))
                check_count(filled := filled + any(cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if quote and delimiter == "\t":  # Spreadsheets quote the cells of a TSV file, and other programs do not.
            return _rows(text, delimiter, quote=None)
        is_too_long = "field limit" in str(error)
        advice = "Shorten its longest cell, or close its quotation." if is_too_long else "Check its quotation marks."
        raise UnreadableError(f"not a valid row ({error}). {advice}", f"line {line}") from None
    return rows
