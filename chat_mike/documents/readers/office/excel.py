"""This reads Excel workbooks as they are displayed. anydoc would rewrite the dates and lose the rows' numbers."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
import xlrd
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import to_excel
from xlfmt import format_value

from ...blocks import Block, Document, Heading, Row
from ...gaps import gap
from ...notices import UnreadableError
from ...pieces import check_count
from ...prose import tidy
from ..headers import Merged
from ..symbols import in_font
from ..tables import table_blocks
from .package import HIDDEN_ROWS, Package, add, remove

MAX_CELLS = 5_000_000  # A sheet's filled rows times its filled columns, and again for its merges.

_SHEET_LEVEL = 2
_MINUTES_A_DAY = 24 * 60
_UNTELLING_NAME = re.compile(r"Sheet ?\d*")
# Excel shows its two default formats of dates in each computer's own way.
_UNAMBIGUOUS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}
_LITERAL = r'"[^"]*"|\[[^]]*\]|[\\_*].'
_WORD = re.compile(rf"{_LITERAL}|(?i:general|e[-+])|([^\W\d_]+)")
_STOP = re.compile(rf"{_LITERAL}|([.,])(?!0)")
_NO_PLACEHOLDER = re.compile(rf"{_LITERAL}|(?i:s[.,]0+)")


class _Cell(NamedTuple):
    text: str
    is_bold: bool


class _Sheet(NamedTuple):
    name: str
    cells: dict[tuple[int, int], _Cell]  # By row and column, counted from 1.
    merges: list[tuple[int, int, int, int]]  # Each by its left, top, right and bottom.
    hidden_rows: set[int]
    hidden_columns: set[int]


def read(file: Path) -> Document:
    document = Document([])
    tables = []
    for sheet in _old_sheets(file) if file.suffix.lower() == ".xls" else _sheets(Package(file), document):
        tables += [(sheet.name, blocks)] if (blocks := _blocks(sheet)) else []
        if hidden := sheet.hidden_rows.intersection(row for (row, _), cell in sheet.cells.items() if cell.text):
            document.remarks.append((HIDDEN_ROWS, f"{sheet.name}, line {min(hidden)}"))
    for name, blocks in tables:
        is_named = len(tables) > 1 or not _UNTELLING_NAME.fullmatch(name)
        document.blocks += [Heading(name, _SHEET_LEVEL), *blocks] if is_named else blocks
    return document


def _blocks(sheet: _Sheet) -> list[Block]:
    cells = {place: cell for place, cell in sheet.cells.items() if cell.text}
    height, width = (max(counts) for counts in zip((0, 0), *cells, strict=True))
    for left, top, right, foot in sheet.merges:
        if corner := cells.get((top, left)):
            for row, column in product(range(top, min(foot, height) + 1), range(left, min(right, width) + 1)):
                cells[row, column] = corner if column == left else corner._replace(text=Merged(corner.text))
    # One blank stands for each run of empty rows or columns.
    rows = sorted({at for row, _ in cells for at in (row - 1, row)} - sheet.hidden_rows)
    columns = sorted({at for _, column in cells for at in (column - 1, column) if at} - sheet.hidden_columns)
    _check_cells(len(rows) * len(columns))
    check_count(len(rows))
    grid: list[Row] = []
    for row in rows:
        found = [cells.get((row, column)) for column in columns]
        is_bold = any(found) and all(cell.is_bold for cell in found if cell)
        grid.append(Row([cell.text if cell else "" for cell in found], row, "bold" if is_bold else ""))
    return table_blocks(grid)


@lru_cache(maxsize=4096, typed=True)
def _displayed(value: Any, number_format: str, is_1904: bool = False) -> str:
    # Excel would cut a bar code to 4.00638E+12. Short values are shown as they are, which xlfmt is slow to find.
    if number_format.lower() == "general" and type(value) in (str, int, float):
        text = value if isinstance(value, str) else f"{value:.15g}"
        if text is value or abs(value) >= 1e11 or (len(text) < 11 and "e" not in text):
            return text
    if isinstance(value, date | time | timedelta):
        value = to_excel(value)
    number_format = _with_quoted_words(_UNAMBIGUOUS.get(number_format, number_format))
    if isinstance(value, float) and is_date_format(number_format) and "s" not in number_format.lower():
        value = int(round(value * _MINUTES_A_DAY, 3)) / _MINUTES_A_DAY  # Excel cuts off the seconds; xlfmt rounds.
    text = format_value(value, number_format, date1904=is_1904)
    return f"{value:.15g}" if text.startswith("###") and not isinstance(value, str) else text  # It is no possible date.


def _with_quoted_words(number_format: str) -> str:
    """Quote a format's words and stops, or xlfmt reads `0 days` as a date and drops the stops of `dd.mm.yyyy`."""
    is_figure = re.search("[0#?]|(?i:general)", _NO_PLACEHOLDER.sub("", number_format))
    return (_WORD if is_figure else _STOP).sub(lambda found: f'"{found[1]}"' if found[1] else found[0], number_format)


def _run(text: str, font: str | None, is_struck: bool, is_raised: bool) -> str:
    """Give the text that a run shows. A raised figure gets a "^", or 10 to the fifth would read 105."""
    return "" if is_struck else "^" * bool(is_raised and re.match(r"[-+−]?\d", text)) + in_font(text, font or "")


def _sheets(package: Package, document: Document) -> Iterator[_Sheet]:
    _edit(package)
    if any(drawing.find("*") is not None for drawing in package.trees(r"xl/drawings/[^/]+\.xml")):
        document.remarks.append(("its charts, pictures and text boxes were not read.", ""))
    with warnings.catch_warnings(action="ignore"):  # Of what would be lost if it were saved.
        book = openpyxl.load_workbook(io.BytesIO(package.to_bytes()), data_only=True, keep_links=False, rich_text=True)
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        # The public `iter_rows` would make every empty cell up to the last one that is filled.
        cells = {place: _cell(cell) for place, cell in sheet._cells.items() if cell.value is not None}
        for table in (table for table in sheet.tables.values() if table.headerRowCount):  # Its style makes it bold.
            left, top, right, _ = range_boundaries(table.ref)
            for place in cells.keys() & product([top], range(left, right + 1)):
                cells[place] = cells[place]._replace(is_bold=True)
        yield _Sheet(
            sheet.title,
            cells,
            [merge.bounds for merge in sheet.merged_cells.ranges],
            {number for number, row in sheet.row_dimensions.items() if row.hidden},
            {n for each in sheet.column_dimensions.values() if each.hidden for n in range(each.min, each.max + 1)},
        )


def _cell(cell: Any) -> _Cell:
    font = cell.font
    parts = cell.value if isinstance(cell.value, CellRichText) else [_displayed(cell.value, cell.number_format)]
    runs = ((part, font) if isinstance(part, str) else (part.text, part.font) for part in parts)
    texts = (_run(text, getattr(at, "rFont", font.name), at.strike, at.vertAlign == "superscript") for text, at in runs)
    return _Cell(tidy("".join(texts)), font.b)


def _edit(package: Package) -> None:
    """Leave out empty cells and links, and mark the formulas whose results were never saved."""
    for number_format in package.elements(r"xl/styles\.xml", "numFmt"):
        number_format.set("formatCode", _with_quoted_words(number_format.get("formatCode", "")))
    for part in package.trees(r"xl/worksheets/[^/]+\.xml"):
        remove(cell for cell in part.iter("{*}c") if not len(cell) and cell.get("r"))
        remove(part.findall("{*}hyperlinks"))
        for cell in (formula.getparent() for formula in part.iterfind("*/*/{*}c/{*}f")):
            if cell.get("t") != "str" and not cell.findtext("{*}v"):
                remove(cell.findall("{*}v"))
                cell.set("t", "str")
                add(cell, "v", gap("formula"))
        merges = (range_boundaries(merge.get("ref")) for merge in part.iter("{*}mergeCell"))
        _check_cells(sum((right - left + 1) * (foot - top + 1) for left, top, right, foot in merges))


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableError(f"spans more than the limit of {MAX_CELLS:,} cells. Split it into parts.")


def _old_sheets(file: Path) -> Iterator[_Sheet]:
    try:
        book = xlrd.open_workbook(file, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise UnreadableError(f"cannot be opened ({error}). Save it as .xlsx without a password.") from None
    for sheet in (sheet for sheet in book.sheets() if not sheet.visibility):
        places = ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
        yield _Sheet(
            sheet.name,
            {(row + 1, column + 1): _old_cell(sheet, row, column) for row, column in places},
            [(left + 1, top + 1, right, foot) for top, foot, left, right in sheet.merged_cells],
            {number + 1 for number, row in sheet.rowinfo_map.items() if row.hidden},
            {number + 1 for number, column in sheet.colinfo_map.items() if column.hidden},
        )


def _old_cell(sheet: Any, row: int, column: int) -> _Cell:
    book, cell = sheet.book, sheet.cell(row, column)
    style, value = book.xf_list[cell.xf_index], cell.value
    if cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
        value = bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code[value]
    starts = sheet.rich_text_runlist_map.get((row, column), [])
    if value != "" and not starts:
        value = _displayed(value, book.format_map[style.format_key].format_str or "General", bool(book.datemode))
    runs = pairwise([(0, style.font_index), *starts, (len(value), 0)])
    looks = ((value[start:end], book.font_list[font]) for (start, font), (end, _) in runs)
    text = "".join(_run(text, font.name, font.struck_out, font.escapement == 1) for text, font in looks)
    return _Cell(tidy(text), book.font_list[style.font_index].weight > 400)
