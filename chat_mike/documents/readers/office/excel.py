"""Excel workbooks, with each cell as it is displayed. anydoc would rewrite the dates and lose the rows' numbers."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
import xlrd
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
from .package import Package, add, attribute, remove

MAX_CELLS = 5_000_000  # From each sheet's corner to its last filled row and column, and again for each merge.

_SHEET_LEVEL = 2
_MINUTES_A_DAY = 24 * 60
_UNTELLING_NAME = re.compile(r"Sheet ?\d*")
# Excel shows its two default formats of dates in each computer's own way.
_UNAMBIGUOUS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}


class _Cell(NamedTuple):
    text: str
    is_bold: bool


class _Sheet(NamedTuple):
    """Rows and columns count from 1."""

    name: str
    cells: dict[tuple[int, int], _Cell]
    merges: list[tuple[range, range]]
    hidden_rows: set[int]
    hidden_columns: set[int]


def read(file: Path) -> Document:
    document = Document([])
    sheets = list(_old_sheets(file) if file.suffix.lower() == ".xls" else _sheets(file, document))
    tables = [(sheet.name, blocks) for sheet in sheets if (blocks := _blocks(sheet))]
    for name, blocks in tables:
        is_named = len(tables) > 1 or not _UNTELLING_NAME.fullmatch(name)
        document.blocks += [Heading(name, _SHEET_LEVEL), *blocks] if is_named else blocks
    return document


def _blocks(sheet: _Sheet) -> list[Block]:
    cells = {place: cell for place, cell in sheet.cells.items() if cell.text}
    height, width = (max(counts) for counts in zip((0, 0), *cells, strict=True))
    for rows, columns in sheet.merges:
        if corner := cells.get((rows[0], columns[0])):
            for row, column in product(rows[:height], columns[:width]):
                cells[row, column] = corner if column == columns[0] else corner._replace(text=Merged(corner.text))
    shown = [column for column in range(1, width + 1) if column not in sheet.hidden_columns]
    grid: list[Row] = []
    for row in range(1, height + 1):
        found = [cells.get((row, column)) for column in shown]
        if row not in sheet.hidden_rows and (any(found) or (grid and any(grid[-1].cells))):
            is_bold = any(found) and all(cell.is_bold for cell in found if cell)
            grid.append(Row([cell.text if cell else "" for cell in found], row, "bold" if is_bold else ""))
            check_count(len(grid))
    return table_blocks(grid)


def _displayed(value: Any, number_format: str, font: str, is_1904: bool) -> str:
    if isinstance(value, int | float) and number_format.lower() == "general" and abs(value) >= 1e11:
        return f"{value:.15g}"  # Such as a bar code, which Excel would cut to 4.00638E+12.
    if isinstance(value, date | time | timedelta):
        value = to_excel(value)
    if isinstance(value, float) and is_date_format(number_format) and "s" not in number_format.lower():
        value = int(round(value * _MINUTES_A_DAY, 3)) / _MINUTES_A_DAY  # Excel cuts off the seconds; xlfmt rounds.
    text = format_value(value, _UNAMBIGUOUS.get(number_format, number_format), date1904=is_1904)
    return tidy(in_font(text, font))


def _sheets(file: Path, document: Document) -> Iterator[_Sheet]:
    package = Package(file)
    _edit(package)
    if any(drawing.find("*") is not None for drawing in package.trees(r"xl/drawings/[^/]+\.xml")):
        document.remarks.append(("its charts, pictures and text boxes were not read.", ""))
    with warnings.catch_warnings(action="ignore"):  # Of what would be lost if it were saved.
        book = openpyxl.load_workbook(io.BytesIO(package.to_bytes()), data_only=True, keep_links=False)
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    _check_cells(sum(sheet.max_row * sheet.max_column for sheet in shown))
    for sheet in shown:
        cells = {
            (cell.row, cell.column): _Cell(_displayed(cell.value, cell.number_format, font.name or "", False), font.b)
            for row in sheet.iter_rows()
            for cell in row
            if cell.value is not None and not (font := cell.font).strike
        }
        for table in (table for table in sheet.tables.values() if table.headerRowCount):  # Its style makes it bold.
            left, top, right, _ = range_boundaries(table.ref)
            cells |= {
                at: cells[at]._replace(is_bold=True) for at in product([top], range(left, right + 1)) if at in cells
            }
        yield _Sheet(
            sheet.title,
            cells,
            [(range(m.min_row, m.max_row + 1), range(m.min_col, m.max_col + 1)) for m in sheet.merged_cells.ranges],
            {number for number, row in sheet.row_dimensions.items() if row.hidden},
            {n for each in sheet.column_dimensions.values() if each.hidden for n in range(each.min, each.max + 1)},
        )


def _edit(package: Package) -> None:
    """Leave out struck words and empty cells, and mark the formulas whose results were never saved."""
    for part in package.trees(r"xl/(?:sharedStrings|worksheets/[^/]+)\.xml"):
        remove(s.getparent().getparent() for s in part.iter("{*}strike") if s.get("val") not in ("0", "false"))
        remove(cell for cell in part.iter("{*}c") if not len(cell) and cell.get("r"))
        remove(part.findall("{*}hyperlinks"))
        for cell in (formula.getparent() for formula in part.iterfind("*/*/{*}c/{*}f")):
            if cell.get("t") != "str" and not cell.findtext("{*}v"):
                remove(cell.findall("{*}v"))
                cell.set("t", "str")
                add(cell, "v", gap("formula"))
        merges = (range_boundaries(attribute(merge, "ref")) for merge in part.iter("{*}mergeCell"))
        _check_cells(sum((right - left + 1) * (foot - top + 1) for left, top, right, foot in merges))


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableError(f"spans more than the limit of {MAX_CELLS:,} cells. Split it into parts.")


def _old_sheets(file: Path) -> Iterator[_Sheet]:
    try:
        book = xlrd.open_workbook(file, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise UnreadableError(f"cannot be opened ({error}). Save it as .xlsx without a password.") from None
    for sheet in book.sheets():
        if not sheet.visibility:
            places = ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
            yield _Sheet(
                sheet.name,
                {(row + 1, column + 1): _old_cell(sheet, row, column) for row, column in places},
                [
                    (range(top + 1, foot + 1), range(left + 1, right + 1))
                    for top, foot, left, right in sheet.merged_cells
                ],
                {number + 1 for number, row in sheet.rowinfo_map.items() if row.hidden},
                {number + 1 for number, column in sheet.colinfo_map.items() if column.hidden},
            )


def _old_cell(sheet: Any, row: int, column: int) -> _Cell:
    book, cell = sheet.book, sheet.cell(row, column)
    style, value = book.xf_list[cell.xf_index], cell.value
    font = book.font_list[style.font_index]
    if cell.ctype == xlrd.XL_CELL_TEXT:
        runs = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), []), (len(value), 0)]
        value = "".join(
            value[start:end] for (start, at), (end, _) in pairwise(runs) if not book.font_list[at].struck_out
        )
    elif font.struck_out:
        value = ""
    elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
        value = bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code[value]
    number_format = book.format_map[style.format_key].format_str or "General"
    return _Cell(
        _displayed(value, number_format, font.name, bool(book.datemode)) if value != "" else "", font.weight > 400
    )
