"""Tables whose header is not marked, or whose cells are merged."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, zip_longest
from typing import NamedTuple

from ..blocks import Row, Table

_LONGEST_COLUMN_NAME = 40
_VALUE = re.compile(r"(?!(?:19|20)\d\d$)[-+$£€]?\d|\S+@")  # A year is as likely to name a column.
# Over a second column, these tell a header from a label with its value.
_COLUMN_NAME = re.compile(
    r"(?i)(?:\w+ )?(?:action|address|allowance|amount|answer|cause|contact|cost|date|day|definition|department"
    r"|description|detail|duty|effect|example|fee|function|hour|location|meaning|name|note|owner|price|purpose|remedy"
    r"|requirement|responsibility|result|role|rule|setting|solution|status|task|time|title|type|use|value)s?"
)
# A merged cell is repeated, so without these a few bytes could ask for millions of copies.
_WIDEST_MERGE = 50
_TALLEST_MERGE = 1000


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int


def unmarked_table(rows: list[Row]) -> Table:
    """A first row of short names is the header, unless the rows look like labels with their values."""
    first = [cell.strip() for cell in rows[0].cells] if len(rows) > 1 else []
    are_names = all(len(cell) <= _LONGEST_COLUMN_NAME and not cell.endswith((":", ".")) for cell in first)
    recurs = any(cell and cell in rows[1].cells for cell in first)
    heads_figures = all(_VALUE.match(row.cells[-1].strip()) for row in rows[1:] if row.cells)
    are_pairs = len(first) == 2 and not (heads_figures or _COLUMN_NAME.fullmatch(first[1]))
    if first and are_names and not (recurs or are_pairs or any(map(_VALUE.match, first))):
        return Table(first, rows[1:])
    return Table([], rows)


def sheet_table(rows: list[Row]) -> Table:
    """A spreadsheet's first row is its header, unless it holds a value of the same form as the one below it."""
    first, second, third = ([cell.strip() for cell in row.cells] for row in (rows * 3)[:3])
    pairs = list(zip(first, second, strict=False))
    if any(_VALUE.match(cell) and _form(cell) == _form(below) for cell, below in pairs):
        return Table([], rows)
    has_merged_cells = any(below and not cell for cell, below in pairs[1:])
    if has_merged_cells and not any(map(_VALUE.match, second)) and any(map(_VALUE.match, third)):
        groups: Iterator[str] = accumulate(first, lambda left, cell: cell or left)
        return Table([f"{group} {name}" for group, name in zip_longest(groups, second, fillvalue="")], rows[2:])
    return Table(first, rows[1:])


def _form(value: str) -> str:
    return "@" if "@" in value else re.sub(r"\d[\d.,]*", "0", value)


def grid_table(rows: Iterable[list[Cell]], places: Iterable[int], header_rows: int) -> Table:
    """A merged cell is repeated wherever it reaches, and a column is named by all the headers above it."""
    filled = [Row(texts, place) for texts, place in zip(_filled(rows), places, strict=True)]
    if not 0 < header_rows < len(filled):
        return unmarked_table(filled)
    stacks = zip_longest(*(row.cells for row in filled[:header_rows]), fillvalue="")
    return Table([" ".join(dict.fromkeys(filter(None, stack))) for stack in stacks], filled[header_rows:])


def _filled(rows: Iterable[list[Cell]]) -> Iterator[list[str]]:
    above: dict[int, tuple[str, int]] = {}
    for row in rows:
        reached = {column: (text, left - 1) for column, (text, left) in above.items() if left > 1}
        column = 0
        for cell in row:
            for _ in range(min(cell.columns, _WIDEST_MERGE)):
                while column in reached:
                    column += 1
                reached[column] = cell.text, min(cell.rows, _TALLEST_MERGE)
        yield [reached.get(column, ("", 0))[0] for column in range(max(reached, default=-1) + 1)]
        above = reached
