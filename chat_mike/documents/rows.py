"""This words each row of a table so that it makes sense alone."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from .blocks import Table
from .prose import MAX_PIECE_CHARACTERS, SENTENCE_END, split_sentences, tidy

_MAX_NAME_CHARACTERS = 200  # A column's name is repeated in every row, and must leave room for the cells.


def describe_rows(table: Table) -> Iterator[tuple[str, int]]:
    """Give each row's text and place."""
    names = [tidy(name)[:_MAX_NAME_CHARACTERS].removesuffix(":") for name in table.columns]
    for row in table.rows:
        yield from ((text, row.place) for text in _describe(names, row.cells))


def _describe(columns: list[str], cells: list[str]) -> Iterator[str]:
    """Name each cell by its column: "Planet: Mars; Moons: 2". Each part of a long row repeats its first cell."""
    named = [(name, cell) for name, cell in zip_longest(columns[: len(cells)], map(tidy, cells), fillvalue="") if cell]
    is_pair = len(named) == 2 and not any(columns) and (cells[0] or any(map(all, pairwise(cells))))
    if is_pair and len(label := named[0][1]) <= _MAX_NAME_CHARACTERS:
        value = named[1][1]
        named = [("", f"{label} {value}") if SENTENCE_END.search(label) else (label.removesuffix(":"), value)]
    whole = "; ".join(_field(name, cell) for name, cell in named)
    if len(whole) <= MAX_PIECE_CHARACTERS:
        yield from filter(None, [whole])
        return

    key = _field(*named[0])[:_MAX_NAME_CHARACTERS]
    text = ""
    for name, cell in named:
        for number, (sentence, _, _) in enumerate(split_sentences(cell)):
            field = _field(name, sentence)
            if not text:
                text = field
            elif len(text) + len(field) < MAX_PIECE_CHARACTERS:
                text += f" {sentence}" if number else f"; {field}"
            else:
                yield text
                text = f"{key}; {field}" if len(named) > 1 else field
    yield text


def _field(name: str, cell: str) -> str:
    return f"{name}: {cell}" if name and name != cell else cell
