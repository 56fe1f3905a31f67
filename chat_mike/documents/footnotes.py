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

from .blocks import STAR, Block, Document, Heading, ItemList, Paragraph, Section, Table
from .prose import HARD_BREAK, tidy

_LONGEST_NOTE = 400  # Characters. Of a longer one only the beginning is repeated, and the whole stays in its place.
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_PLAIN = str.maketrans(_RAISED, "0123456789", "^()")
_SIGNS = r"(?:\*{1,3}|††?|‡‡?)"
_MARK = rf"\[\^[^]\s]+\]|\[\d{{1,3}}\]|\^(?:\d{{1,2}}|[a-z]\b)|[{_RAISED}]{{1,2}}"
_EACH_MARK = re.compile(rf"{_MARK}|{_SIGNS}|\d+")  # Of several together, as in "^1,2".
_SIGN = re.compile(rf"[*†‡\[^{_RAISED}]")
_NOTE_START = re.compile(
    rf"(?:^|(?<=[\n{HARD_BREAK}])|(?<={HARD_BREAK} )|(?<=[.!] )(?=[*†‡]))"
    rf"\(?({_MARK}|{_SIGNS}(?![*\w][^*]*\S\*)|\d{{1,2}}(?= ?[A-Z][a-z ]|\. ))(?P<stop>\.(?= ))?\)?"
    r"(?::\s*|\s*(?=[A-Z£$€]|https?:)|(?<![]\d])\s*(?=\w))"
)
_NOTES_HEADING = re.compile(r"(?i)(?:foot|end)?notes")
_CITATION = re.compile(
    r"(?<![^\s(])\*+\w[^*]*\*+"  # Emphasis,
    rf"|(?<![\w£$€.,])(?:10|\d|[kcm]m|ft|[a-zα-ω])(?:\^\w+|[{_RAISED}]+)"  # and a power, cite nothing.
    rf"|(?<=\S)(?P<stop>[.,;:!?]?)(?:\s+(?=\[|\([*†‡]))?(?P<mark>\^\d\d?(?:,\d\d?)+|(?:,?(?:{_MARK}))+|\({_SIGNS}\)"
    rf"|(?<![*_/\\$(\[=\s]){_SIGNS}[†‡]?(?=[.,;:!?)]*(?:\s|$)))(?!\w)"  # A wildcard stands in a name, not at its end.
)


def move_notes(document: Document) -> None:
    """Give each mark the nearest note below it. A note that nothing cites stays where it is."""
    notes = _Notes(document)
    _rewrite(document.blocks, notes.collect)
    if notes.marked:
        texts = notes.rewritten()
        _rewrite(document.blocks, lambda *_: next(texts))


class _Notes:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.parts: list[tuple[str, int]] = []  # The document's texts with their places, cut before each note.
        self.ends = [0]  # Of each text, among the parts.
        self.marked: dict[str, list[int]] = defaultdict(list)  # Each mark's notes, among the parts.
        self.moved: set[int] = set()
        self.is_starred = False  # Whether a star has been cited since the last heading or term.
        self.in_notes = False  # Only under such a heading may a numbered item be a note.

    def collect(self, text: str, place: int, holder: Block | None) -> str:
        """Cut a text before each note. A lone starred item is one only where it is cited, or at the document's end."""
        self.in_notes = bool(_NOTES_HEADING.fullmatch(text)) if isinstance(holder, Heading) else self.in_notes
        is_last = holder is self.document.blocks[-1]
        is_listed = isinstance(holder, ItemList) and (self.in_notes or text[0] != STAR or self.is_starred or is_last)
        is_starred = STAR in text and any(found["mark"] == STAR for found in _CITATION.finditer(text))
        self.is_starred = is_starred or (self.is_starred and not isinstance(holder, Heading | Section))
        start = 0
        for found in _NOTE_START.finditer(text) if is_listed or isinstance(holder, Paragraph | Table) else ():
            if found["stop"] and not self.in_notes:
                continue
            self.parts.append((text[start : (start := found.start())], place))
            self.marked[found[1].translate(_PLAIN)].append(len(self.parts))
        self.parts.append((text[start:], place))
        self.ends.append(len(self.parts))
        return text

    def rewritten(self) -> Iterator[str]:
        texts = [_CITATION.sub(partial(self._cite, at), text) for at, (text, _) in enumerate(self.parts)]
        for start, end in pairwise(self.ends):
            yield "".join(texts[at] for at in range(start, end) if at not in self.moved)

    def _cite(self, at: int, found: re.Match[str]) -> str:
        notes = [(mark, self._note(at, mark)) for mark in _EACH_MARK.findall(found["mark"] or "")]
        if not any(note for _, note in notes):
            return found[0]
        return "".join(f" [Note: {note or mark}]" for mark, note in notes) + found["stop"]

    def _note(self, at: int, mark: str) -> str:
        notes = self.marked.get(mark.translate(_PLAIN), [])
        below = bisect(notes, at) - (mark.startswith("[^") and notes[-1:] < [at])  # Its name is the same everywhere.
        if not 0 <= below < len(notes):
            return ""
        text, page = self.parts[notes[below]]
        if self.document.unit == "page" and self.parts[at][1] + 1 < page < self.parts[-1][1]:
            return ""  # Notes stand at the foot of their page, or on the last. This is another's.
        if len(text) <= _LONGEST_NOTE:
            self.moved.add(notes[below])
        note = tidy(_NOTE_START.sub("", text[: 2 * _LONGEST_NOTE], count=1))
        return textwrap.shorten(note, _LONGEST_NOTE, placeholder=" …").rstrip(".:")


def _rewrite(blocks: list[Block], change: Callable[[str, int, Block | None], str]) -> None:
    """Change each text in turn. `change` is given its place, and its block if the text is all of a line there."""
    for block in blocks:
        match block:
            case Heading() | Paragraph():
                block.text = change(block.text, block.place, block)
            case Section():
                block.name = change(block.name, block.place, block)
                _rewrite(block.blocks, change)
            case ItemList(items):
                for marker, inside in items:
                    is_mark = marker[:1].isdigit() or (marker == STAR and len(items) == 1)
                    match inside:
                        case [Paragraph(text) as lone] if is_mark and not _NOTE_START.match(text):
                            lone.text = change(f"{marker} {text}", lone.place, block).removeprefix(f"{marker} ")
                        case _:
                            _rewrite(inside, change)
            case Table(columns, [first, *_]):
                block.columns = [change(name, first.place, None) for name in columns]
                for cells, place, _ in block.rows:
                    holder = block if len(set(filter(None, cells))) == 1 else None
                    if holder or _SIGN.search("".join(cells)):  # Most rows of a long sheet have no mark.
                        cells[:] = [cell and change(cell, place, holder) for cell in cells]
