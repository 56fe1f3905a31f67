"""This turns any format's grid of cells into tables, with the titles and notes between them."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise, zip_longest

from ..blocks import Block, Paragraph, Row, Table
from ..prose import as_lead_in, is_question
from .headers import NO_VALUE, Merged, form, header_of, is_column_name, is_names, own_texts

_ROWS_SAMPLED = 50  # To tell what a column holds.
# A merged cell is repeated, so without these a few bytes could ask for millions of copies.
_WIDEST_MERGE = 50
_TALLEST_MERGE = 1000


def spread(rows: Iterable[list[tuple[str, int, int]]]) -> Iterator[list[str]]:
    """Repeat each merged cell wherever it reaches. A cell is given as its text, its width and its height."""
    above: dict[int, tuple[str, int]] = {}
    for row in rows:
        reached = {column: (text, left - 1) for column, (text, left) in above.items() if left > 1}
        column = 0
        for text, width, height in row:
            for offset in range(min(width, _WIDEST_MERGE)):
                while column in reached:
                    column += 1
                reached[column] = Merged(text) if offset else text, min(height, _TALLEST_MERGE)
        yield [reached.get(column, ("", 0))[0] for column in range(max(reached, default=-1) + 1)]
        above = reached


def table_blocks(rows: list[Row]) -> list[Block]:
    """Find the tables in rows of stripped cells. Pass empty rows too, since they may part one table from the next."""
    blocks: list[Block] = []
    for grid in _side_by_side(rows):
        for names, row in _named_rows(grid):
            if names is None:
                blocks.append(Paragraph(as_lead_in(own_texts(row)[0]), row.place))
                continue
            table = blocks[-1] if blocks and isinstance(blocks[-1], Table) else None
            if not table or table.columns != names:
                is_orphaned = bool(table and not names and len(own_texts(row)) >= len(table.columns))
                blocks.append(table := Table(names, [], is_orphaned))
            table.rows.append(_without_repeats(row, names))
    return blocks


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Part the tables at empty columns, unless both sides fill the same rows under different names."""
    used = {column for row in rows for column, cell in enumerate(row.cells) if cell and type(cell) is str}
    spans = [list(span) for is_used, span in groupby(range(max(used, default=0) + 1), used.__contains__) if is_used]
    if len(spans) < 2 or min(map(len, spans)) < 2:
        return [rows]
    grids = [[row._replace(cells=row.cells[span[0] : span[-1] + 1]) for row in rows] for span in spans]
    for row in chain.from_iterable(grids):  # A title that is merged over two tables is each one's own.
        row.cells[:1] = map(str, row.cells[:1])
    filled = [[row for row in grid if len(own_texts(row)) > 1] for grid in grids]
    tops = {tuple(grid[0].cells) if grid else () for grid in filled}
    return grids if len(set(map(len, filled))) > 1 or len(tops) == 1 else [rows]


def _named_rows(grid: list[Row]) -> Iterator[tuple[list[str] | None, Row]]:
    """Give each row that is no header, with its columns' names. They are empty if in doubt, and a title has None."""
    after_blank = [not any(above.cells) for above, row in pairwise([Row([]), *grid]) if any(row.cells)]
    rows = [row for row in grid if any(row.cells)]
    is_wide = any(len(own_texts(row)) > 1 for row in rows)
    header: list[str] = []
    body: list[Row] = []
    may_open = is_named = False
    look = ""  # Of the header.
    body_start = 0
    for number, row in enumerate(rows):
        if number < body_start:
            continue
        may_open = may_open or after_blank[number]
        is_lone = is_wide and len(own_texts(row)) == 1
        is_title = is_lone and bool(row.look or Merged in map(type, row.cells))
        is_repeated = row.cells == header and bool(body)  # As on each page.
        if may_open or is_repeated or row.look == "header" or (look != "header" and _interrupts(rows, number)):
            sample = _sample(rows, after_blank, number)
            names, height = (header, 1) if is_repeated else header_of(sample)
            if height:
                header, body, body_start = names, [], number + height
                may_open, is_named, look = False, True, row.look
                continue
        if is_title or (is_lone and may_open):
            yield None if is_title and number + 1 < len(rows) else [], row
            continue
        if may_open:
            is_alone = all(after_blank[number + 1 : number + 2])
            is_named = bool(header) and _goes_on(header, body, sample[:1] if is_alone else sample, bool(look))
            may_open = not is_named and _is_note(sample)
        elif row.look and is_names(row.cells):  # It may be another header, or a row that is stressed.
            is_named = False
        # More cells than the header has, as from a comma in a value, would put each under the wrong name.
        if fits := is_named and not any(row.cells[len(header) :]):
            body.append(row)
        yield header if fits else [], row


def _interrupts(rows: list[Row], number: int) -> bool:
    """Tell whether a row of usual names stands among figures, and so starts another table with no blank above it."""
    is_worded = len(texts := own_texts(rows[number])) > 1 and all(map(is_column_name, texts)) and is_names(texts)
    return is_worded and all(any(map(form, row.cells)) for row in rows[number - 1 : number + 2 : 2])


def _sample(rows: list[Row], after_blank: list[bool], start: int) -> list[Row]:
    """Take a row and some below it, up to the first blank that has more than this row above it."""
    end = min(start + _ROWS_SAMPLED, len(rows))
    return rows[start : next((number for number in range(start + 2, end) if after_blank[number]), end)]


def _is_note(rows: list[Row]) -> bool:
    """Tell whether the first row is a line such as "Date: March", which may stand above a header."""
    is_labelled = next(filter(None, rows[0].cells)).endswith(":")
    return is_labelled or len(own_texts(rows[0])) <= 2 < max(len(own_texts(row)) for row in rows)


def _goes_on(header: list[str], body: list[Row], rows: list[Row], is_stressed: bool) -> bool:
    """Tell whether the rows after a blank are of the table above: their cells must be like those above them."""
    first = rows[0].cells
    if any(cell and not name for cell, name in zip(first[1:], header[1:], strict=False)):
        return False
    stacks = zip_longest(*(row.cells for row in body[-_ROWS_SAMPLED:]), fillvalue="")
    columns = [set(filter(None, stack)) for stack in stacks]
    pairs = [(cell, above) for cell, above in zip(first, columns, strict=False) if cell and above]
    # Any words are alike, and two of them may as well be a label and its value. But a new header would be bold too.
    is_full = len(pairs) == len(header) and (len(header) > 2 or is_stressed) and not any(map(is_column_name, first))
    recurs = any(cell in above for row in rows for cell, above in zip(row.cells, columns, strict=False))
    is_telling = len(rows) == 1 or is_full or recurs or any(_kind(cell) or NO_VALUE.fullmatch(cell) for cell in first)
    is_alike = all(_kind(cell) in map(_kind, above) or NO_VALUE.fullmatch(cell) for cell, above in pairs)
    return not body or (is_alike and is_telling)


def _kind(cell: str) -> str:
    return form(cell) or "?" * is_question(cell)


def _without_repeats(row: Row, names: list[str]) -> Row:
    """Empty the repeats of a merged cell, except in a column of another name."""
    if Merged not in map(type, row.cells):
        return row
    is_new = [True, *(left != name for left, name in pairwise(names))]
    cells = zip_longest(row.cells, is_new[: len(row.cells)])
    return row._replace(cells=[cell if new or not isinstance(cell, Merged) else "" for cell, new in cells])
