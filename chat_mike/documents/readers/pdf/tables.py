"""This makes a table of lines whose spans stand in columns."""

import re
from bisect import bisect_right
from itertools import pairwise
from statistics import median

from ...blocks import Block, Row, Table
from ...prose import tidy
from ..tables import table_blocks
from .spans import SIZE_TOLERANCE, Line

_FIGURE = re.compile(r"[-$£€]*\d[\d.,:]* ?[%€]?")
# As shares of the type's size:
_WIDEST_ROW_GAP = 3.5  # A wider gap ends the table.
_TIGHTEST_LINE_GAP = 1.1  # Between the lines of one cell,
_WIDEST_LINE_GAP = 1.5  # and the most that those have.
_ROW_PADDING = 0.15  # So much more than a cell's lines have starts a row.
_BLANK = 1.5  # Times the usual gap between rows.
_CELL_OPENING = 2  # A long span belongs to the column in which this much of it ends.


def table_end(lines: list[Line], start: int) -> int:
    """Find where the lines end that may form a table with the one at `start`."""
    second_column = lines[start].spans[1].left
    end = start + 1
    for number in range(start + 1, len(lines)):
        above, line = lines[number - 1], lines[number]
        gap = line.gap_from(above)
        if gap > _WIDEST_ROW_GAP or line.main.size > lines[start].main.size + SIZE_TOLERANCE:
            break
        if len(line.spans) > 1:
            second_column = min(second_column, line.spans[1].left)
            end = number + 1
        elif line.left < lines[start].spans[0].right and line.left < second_column - line.main.size < line.right:
            break
        elif 0 < gap < _WIDEST_LINE_GAP and end == number:
            end = number + 1
    return end


def to_table(lines: list[Line]) -> list[Block]:
    """Make a table of the lines, or give nothing if their gaps do not line up, as in justified text."""
    widest = max(len(line.spans) for line in lines)
    # All the lines show best where the columns are, unless a merged cell hides a gap.
    lefts = max(_column_lefts(lines), _column_lefts([line for line in lines if len(line.spans) == widest]), key=len)
    # A centred name may stand beside the words of its column, not over them.
    names = lines[0].spans if all(span.is_bold for span in lines[0].spans) else []
    if is_named := len(below := _column_lefts(lines[1:])) == len(names) < len(lefts):
        lefts = below
    if len(lines) < 2 or len(lefts) < 2:
        return []

    gaps = [0, *(line.gap_from(above) for above, line in pairwise(lines))]
    tightest = min((gap for gap in gaps if gap > 0), default=0)
    tight = min(max(tightest, _TIGHTEST_LINE_GAP) + _ROW_PADDING, _WIDEST_LINE_GAP)
    is_padded = sum(gap > tight for gap in gaps) > 1
    usual_gap = median(gap for gap in gaps if gap > tight) if is_padded else tight
    rows: list[Row] = []
    for line, gap in zip(lines, gaps, strict=True):
        cells = [""] * len(lefts)
        for span in line.spans:
            anchor = min((span.left + span.right) / 2, span.left + _CELL_OPENING * span.size)
            column = max(bisect_right(lefts, anchor) - 1, 0)
            cells[column] = f"{cells[column]} {span.text}".lstrip()
        cells = [name.text for name in names] if is_named and not rows else cells
        row = Row(cells, line.main.page, "bold" if all(span.is_bold for span in line.spans) else "")
        is_partial = not cells[0] or len(line.spans) == 1
        if rows and 0 < gap <= tight and (is_partial or (is_padded and not _starts_row(row, rows[-1]))):
            rows[-1].cells[:] = [f"{above}\n{cell}".strip() for above, cell in zip(rows[-1].cells, cells, strict=True)]
        else:
            rows += [Row([])] * (gap > _BLANK * usual_gap)
            rows.append(row)
    rows = [row._replace(cells=list(map(tidy, row.cells))) for row in rows]
    # Over a column with no name, names have run together or are centred over several, and would mislead.
    return table_blocks(rows) if all(rows[0].cells[1:]) else [Table([], rows)]


def _starts_row(line: Row, above: Row) -> bool:
    """Tell whether a near line starts a row: it is plain, and follows a bold row or has a figure of its own."""
    is_full = all(cell or not upper for cell, upper in zip(line.cells, above.cells, strict=True))
    return not line.look and (bool(above.look) or (is_full and any(map(_FIGURE.fullmatch, line.cells))))


def _column_lefts(lines: list[Line]) -> list[float]:
    lefts: list[float] = []
    reach = float("-inf")
    for span in sorted((span for line in lines for span in line.spans), key=lambda span: span.left):
        if span.left > reach:
            lefts.append(max((reach + span.left) / 2, span.left - span.size))
        reach = max(reach, span.right)
    return lefts
