"""CSV and TSV: each row with the names of its columns."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from ..blocks import Block, Document, Paragraph, Row
from ..notices import UnreadableError
from .grids import sheet_table
from .utf8 import read_utf8

_DELIMITERS = "\t;,|"
_NO_ROW = re.compile(r"(?m)^(?:sep=.|```\w*)$")  # Excel's hint, and the fence that comes along from a chat.
_ROWS_SAMPLED = 50  # To find the delimiter and the header.


def read(file: Path) -> Document:
    text = _NO_ROW.sub("", read_utf8(file))
    rows = _rows(text, max(_DELIMITERS, key=lambda delimiter: _agreement(text, delimiter)))
    # Spreadsheets are often saved with a title or a note above the header.
    widths = [sum(bool(cell.strip()) for cell in row.cells) for row in rows[:_ROWS_SAMPLED]]
    header = next((number for number, width in enumerate(widths) if width > 1 and 2 * width >= max(widths)), 0)
    blocks: list[Block] = [Paragraph(" ".join(row.cells).strip(), row.place) for row in rows[:header]]
    return Document([*blocks, sheet_table(rows[header:])] if rows else [])


def _agreement(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows this delimiter splits into the same number of cells, and that number."""
    rows = islice(csv.reader(io.StringIO(text[: csv.field_size_limit()]), delimiter=delimiter), _ROWS_SAMPLED)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(text: str, delimiter: str, quote: str | None = '"') -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append(Row(cells, line))
            line = reader.line_num + 1
    except csv.Error as error:
        if quote and delimiter == "\t":  # Spreadsheets quote the cells of a TSV file, and other programs do not.
            return _rows(text, delimiter, quote=None)
        is_too_long = "field limit" in str(error)
        advice = "Shorten its longest cell, or close its quotation." if is_too_long else "Check its quotation marks."
        raise UnreadableError(f"not a valid row ({error}). {advice}", f"line {line}") from None
    return rows
