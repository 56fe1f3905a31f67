"""A footnote often limits its fact, so it is put where it is cited: "Delivery is free [Note: Over £50 only]."

Readers leave the marks in the text, as "[^a]", "[1]", "^1", "¹", "*" or "†". A note is a line that opens with its mark.
"""

import re
import textwrap
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from .blocks import STAR, Block, Heading, ItemList, Paragraph, Section, Table
from .prose import HARD_BREAK, tidy

_LONGEST_NOTE = 400  # Characters. Of a longer one only the beginning is repeated, and the whole stays in its place.
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_DIGITS = str.maketrans(_RAISED, "0123456789", "^")
_SIGNS = r"(?:\*{1,3}|[†‡]{1,2})"
_MARK = rf"\[\^[^]\s]+\]|\[\d{{1,3}}\]|\^\d{{1,2}}|[{_RAISED}]{{1,2}}"
_NOTE_START = re.compile(
    rf"(?:^|(?<=[\n{HARD_BREAK}])|(?<=[.!] )(?=[*†‡]))"
    rf"\(?({_MARK}|{_SIGNS}(?![*\w][^*]*\S\*)|\d{{1,2}}(?= ?[A-Z][a-z ]))\)?"
    r"(?::\s*|\s*(?=[A-Z£$€]|https?:)|(?<![]\d])\s*(?=\w))"
)
_CITATION = re.compile(
    r"(?<![^\s(])\*+\w[^*]*\*+"  # Emphasis,
    rf"|(?<![\w£$€.,])(?:10|\d|[kcm]?m|ft|[nrx])(?:\^\d+|[{_RAISED}]+)"  # and a power, cite nothing.
    rf"|(?<=\S)(?P<stop>[.,;:!?]?)(?:\s+(?=\[|\([*†‡]))?(?P<mark>{_MARK}|\({_SIGNS}\)"
    rf"|(?<![*_/\\$(=\s]){_SIGNS}(?=[.,;:!?)]*(?:\s|$)))(?!\w)"  # A wildcard stands in a name, not at a word's end.
)


def move_notes(blocks: list[Block]) -> None:
    """Give each mark the nearest note below it. A note that nothing cites stays where it is."""
    notes = _Notes(blocks[-1:])
    _rewrite(blocks, notes.collect)
    texts = notes.rewritten()
    if notes.places:
        _rewrite(blocks, lambda *_: next(texts))


class _Notes:
    def __init__(self, last: list[Block]) -> None:
        self.last = last
        self.is_starred = False  # Whether a star has been cited since the last heading.
        self.parts: list[str] = []  # The document's texts, cut before each note.
        self.ends = [0]  # Of each text, among the parts.
        self.places: dict[str, list[int]] = defaultdict(list)  # Of each mark's notes, among the parts.
        self.moved: set[int] = set()

    def collect(self, text: str, holder: Block | None) -> str:
        """A list of one starred item is a note only in the section that cites it, or at the document's end."""
        may_be_note = isinstance(holder, Paragraph | Table) or (
            isinstance(holder, ItemList) and (self.is_starred or [holder] == self.last)
        )
        is_starred = STAR in text and any(found["mark"] == STAR for found in _CITATION.finditer(text))
        self.is_starred = is_starred or (self.is_starred and not isinstance(holder, Heading))
        start = 0
        for found in _NOTE_START.finditer(text) if may_be_note else ():
            self.parts.append(text[start : (start := found.start())])
            self.places[found[1].translate(_DIGITS)].append(len(self.parts))
        self.parts.append(text[start:])
        self.ends.append(len(self.parts))
        return text

    def rewritten(self) -> Iterator[str]:
        parts = [_CITATION.sub(partial(self._cite, at), part) for at, part in enumerate(self.parts)]
        for start, end in pairwise(self.ends):
            yield "".join(parts[at] for at in range(start, end) if at not in self.moved)

    def _cite(self, at: int, found: re.Match[str]) -> str:
        mark = (found["mark"] or "").strip("()")
        places = self.places.get(mark.translate(_DIGITS), [])
        below = bisect(places, at) - (mark.startswith("[^") and places[-1:] < [at])  # Its name is the same everywhere.
        if not 0 <= below < len(places):
            return found[0]
        note = tidy(_NOTE_START.sub("", self.parts[places[below]][: 2 * _LONGEST_NOTE], count=1))
        if len(self.parts[places[below]]) <= _LONGEST_NOTE:
            self.moved.add(places[below])
        return f" [Note: {textwrap.shorten(note, _LONGEST_NOTE, placeholder=' …').rstrip('.:')}]{found['stop']}"


def _rewrite(blocks: list[Block], change: Callable[[str, Block | None], str]) -> None:
    """Change each text in turn, giving `change` the block too if the text is all of a line in it."""
    for block in blocks:
        match block:
            case Heading() | Paragraph():
                block.text = change(block.text, block)
            case Section():
                block.name = change(block.name, None)
                _rewrite(block.blocks, change)
            case ItemList([(marker, [Paragraph() as lone])]) if marker == STAR:
                lone.text = change(f"{STAR} {lone.text}", block).removeprefix(f"{STAR} ")
            case ItemList():
                for item in block.items:
                    _rewrite(item.blocks, change)
            case Table():
                block.columns = [change(name, None) for name in block.columns]
                for cells, _, _ in block.rows:
                    is_lone = len(set(filter(None, cells))) == 1
                    cells[:] = [cell and change(cell, block if is_lone else None) for cell in cells]
