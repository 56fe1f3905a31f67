"""Tables whose cells may be merged."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from ..blocks import Row, Table

_WIDEST_MERGE = 50
_TALLEST_MERGE = 1000


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int


def grid_table(rows: Iterable[list[Cell]], places: Iterable[int], header_rows: int) -> Table:
    """A merged cell is repeated wherever it reaches, and a column is named by all the headers above it."""
    filled = [Row(texts, place) for texts, place in zip(_filled(rows), places, strict=True)]
    if not 0 < header_rows < len(filled):
        return Table.from_rows(filled)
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
