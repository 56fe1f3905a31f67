"""This reads Excel workbooks as they are displayed. anydoc would rewrite the dates and lose the rows' numbers."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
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
from ..looks import UNKNOWN, WHITE, Look, joined
from ..tables import table_blocks
from .package import HIDDEN_ROWS, Package, add, remove, theme_colours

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
_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")
_FORMATS_COLOUR = re.compile(r"(?i)\[(black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]")
_OLD_CONDITION = re.compile(rb"(?s)\xb0\x01.\x00[\x01-\x03]\x00")  # A conditional format's record, which xlrd skips.

Palette = dict[tuple[str, int], str]  # By a colour's kind and number.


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


def _text(runs: Iterable[tuple[str, Look]]) -> str:
    return tidy(joined(look.show(text) for text, look in runs))


def _ink(value: Any, number_format: str, usual: str) -> str:
    """Give a value's colour, which its format may set, as "0;[Red]-0" does for a negative one."""
    if "[" not in number_format or isinstance(value, str):
        return usual
    positive, negative, *_ = number_format.split(";") * 2
    found = _FORMATS_COLOUR.search(negative if isinstance(value, int | float) and value < 0 else positive)
    return found[1].lower() if found else usual


def _sheets(package: Package, document: Document) -> Iterator[_Sheet]:
    _edit(package)
    if any(drawing.find("*") is not None for drawing in package.trees(r"xl/drawings/[^/]+\.xml")):
        document.remarks.append(("its charts, pictures and text boxes were not read.", ""))
    theme = theme_colours(package.trees(r"xl/theme/theme1\.xml"))
    # openpyxl drops a sheet's background picture, and the newer kinds of conditional format.
    sheets = package.trees(r"xl/worksheets/[^/]+\.xml")
    has_backdrop = any(part.findall("{*}picture") + part.findall("{*}extLst//{*}dxf") for part in sheets)
    with warnings.catch_warnings(action="ignore"):  # Of what would be lost if it were saved.
        book = openpyxl.load_workbook(io.BytesIO(package.to_bytes()), data_only=True, keep_links=False, rich_text=True)
    palette = {("theme", number): theme.get(name, UNKNOWN) for number, name in enumerate(_THEME)}
    palette |= {("indexed", number): colour[-6:] for number, colour in enumerate(book._colors[:64])}
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        styled = _styled_columns(sheet)
        # The public `iter_rows` would make every empty cell up to the last one that is filled.
        filled = ((place, cell) for place, cell in sheet._cells.items() if cell.value is not None)
        cells = {place: _cell(cell, palette, has_backdrop or cell.column in styled) for place, cell in filled}
        for table in (table for table in sheet.tables.values() if table.headerRowCount):  # Its style makes it bold.
            left, top, right, _ = range_boundaries(table.ref)
            for place in cells.keys() & product([top], range(left, right + 1)):
                cells[place] = cells[place]._replace(is_bold=True)
        hidden = [each for each in sheet.column_dimensions.values() if each.hidden or not each.width]
        yield _Sheet(
            sheet.title,
            cells,
            [merge.bounds for merge in sheet.merged_cells.ranges],
            {number for number, row in sheet.row_dimensions.items() if row.hidden},
            {number for each in hidden for number in range(each.min, each.max + 1)},
        )


def _styled_columns(sheet: Any) -> set[int]:
    """Give the columns that a table's style or a condition may colour."""
    areas = [table.ref for table in sheet.tables.values()] + [pivot.location.ref for pivot in sheet._pivots]
    areas += [area.coord for rules in sheet.conditional_formatting for area in rules.sqref]
    return {column for left, _, right, _ in map(range_boundaries, areas) for column in range(left, right + 1)}


def _cell(cell: Any, palette: Palette, is_styled: bool) -> _Cell:
    font, fill, value = cell.font, cell.fill, cell.value
    paper = _colour(fill.fgColor, palette) if fill.fill_type == "solid" else UNKNOWN if fill.fill_type else WHITE

    def look(own: Any) -> Look:
        ink = UNKNOWN if is_styled else _ink(value, cell.number_format, _colour(own.color, palette))
        return Look(ink, paper, getattr(own, "rFont", font.name) or "", own.strike, own.vertAlign == "superscript")

    parts = value if isinstance(value, CellRichText) else [_displayed(value, cell.number_format)]
    runs = ((part, look(font)) if isinstance(part, str) else (part.text, look(part.font)) for part in parts)
    return _Cell(_text(runs), font.b)


def _colour(colour: Any, palette: Palette) -> str:
    if colour is None:
        return UNKNOWN
    plain = colour.rgb[-6:] if colour.type == "rgb" else palette.get((colour.type, colour.value), UNKNOWN)
    return f"{plain} tinted by {colour.tint:.2f}" if colour.tint and plain != UNKNOWN else plain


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
    is_styled = bool(_OLD_CONDITION.search(file.read_bytes()))
    for sheet in (sheet for sheet in book.sheets() if not sheet.visibility):
        places = ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
        yield _Sheet(
            sheet.name,
            {(row + 1, column + 1): _old_cell(sheet, row, column, is_styled) for row, column in places},
            [(left + 1, top + 1, right, foot) for top, foot, left, right in sheet.merged_cells],
            {number + 1 for number, row in sheet.rowinfo_map.items() if row.hidden},
            {number + 1 for number, column in sheet.colinfo_map.items() if column.hidden},
        )


def _old_cell(sheet: Any, row: int, column: int, is_styled: bool) -> _Cell:
    book, cell = sheet.book, sheet.cell(row, column)
    style, value = book.xf_list[cell.xf_index], cell.value
    if cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
        value = bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code[value]
    starts = sheet.rich_text_runlist_map.get((row, column), [])
    number_format = book.format_map[style.format_key].format_str or "General"
    text = value if value == "" or starts else _displayed(value, number_format, bool(book.datemode))
    fills = {0: WHITE, 1: str(book.colour_map.get(style.background.pattern_colour_index) or UNKNOWN)}
    paper = UNKNOWN if is_styled else fills.get(style.background.fill_pattern, UNKNOWN)

    def look(font: Any) -> Look:
        ink = _ink(value, number_format, str(book.colour_map.get(font.colour_index) or UNKNOWN))
        return Look(ink, paper, font.name, font.struck_out, font.escapement == 1)

    bounds = pairwise([(0, style.font_index), *starts, (len(text), 0)])
    runs = ((text[start:end], look(book.font_list[font])) for (start, font), (end, _) in bounds)
    return _Cell(_text(runs), book.font_list[style.font_index].weight > 400)
