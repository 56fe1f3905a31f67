"""Tables whose header is not marked, or whose cells are merged."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from ..blocks import Row, Table

_LONGEST_COLUMN_NAME = 40
_VALUE = re.compile(r"(?!(?:19|20)\d\d$)[-+$£€]?\d|\S+@")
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
    are_pairs = len(first) == 2 and not all(has_values(row.cells[-1:]) for row in rows[1:] if row.cells)
    if first and are_names and not (recurs or are_pairs or has_values(first)):
        return Table(first, rows[1:])
    return Table([], rows)


def has_values(cells: list[str]) -> bool:
    """Whether any cell is a figure or an address. A year is as likely to name a column."""
    return any(_VALUE.match(cell.strip()) for cell in cells)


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
