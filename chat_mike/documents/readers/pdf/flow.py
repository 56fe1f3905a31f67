"""Lines in reading order to blocks."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, takewhile

from ...blocks import MINOR_LEVEL, Block, Code, Heading, Paragraph, Row, Section, Table
from ...prose import SENTENCE_END, is_question, tidy
from ..lists import ListBuilder, split_marker
from .headings import Headings, wording
from .paragraphs import Paragraphs
from .spans import SIZE_TOLERANCE, Bookmark, Line
from .tables import table_end, to_table

# The dots in "Soup ...... 4.50".
_LEADER = re.compile(r"(?<![.…_] )(?<![.…_])(?:[.…_] ?){4,}+\s*(?=\S)")
_CONTENTS = re.compile(r"(?i)(?:table of )?contents|(?:\w+ )*index|list of (?:figures|tables|examples)")
_ENTRY = re.compile(rf"{_LEADER.pattern}[\divx, –-]+$")
_LONG = 10  # Pages.
_WIDEST_CODE = 200  # Columns, so that a stray letter far to the right pads no line without end.
_NARROWEST_LETTER = 0.25  # Times the type's size.
_POINTS_AN_INDENT = 4  # Left edges that differ by less are one indent.
_DEFINITION_INDENT = 2.2  # Times the type's size: more than a paragraph's first line has.


def to_blocks(lines: list[Line], bookmarks: list[Bookmark]) -> list[Block]:
    return _Flow(lines, bookmarks).read()


class _Flow:
    def __init__(self, lines: list[Line], bookmarks: list[Bookmark]) -> None:
        self.headings = Headings(lines, bookmarks)
        self.paragraphs = Paragraphs(lines, self.headings)
        self.lines = list(_with_footnotes_delayed(_without_contents(lines, self.headings), self.headings.body_size))

    def read(self) -> list[Block]:
        builder = ListBuilder()
        start = tried_as_table = 0
        while start < len(self.lines):
            first = self.lines[start]
            blocks: list[Block] = []
            marker = ""
            if len(parts := _LEADER.split(first.text)) > 1 and all(parts):
                end, blocks = start + 1, [Table([], [Row([part.strip() for part in parts], first.main.page)])]
            elif first.is_fixed_width:
                end = self._run_end(start, lambda _, line: line.is_fixed_width)
                blocks = [_code(self.lines[start:end])]
            elif len(first.spans) > 1 and start >= tried_as_table and not self.headings.may_be_one(first):
                end = tried_as_table = table_end(self.lines, start)
                blocks = to_table(self.lines[start:end])
            if not blocks:
                end = self._run_end(start, self._goes_on)
                marker, block = self._paragraph(self.lines[start:end], self.lines[end : end + 1])
                blocks = [block]
            is_small = first.main.size < self.headings.body_size - SIZE_TOLERANCE
            is_footnote = is_small and isinstance(blocks[-1], Paragraph)
            indent = 0 if is_footnote else min(line.left for line in self.lines[start:end])
            for block in blocks:
                builder.add(block, round(indent / _POINTS_AN_INDENT), marker)
            start = end
        return builder.blocks

    def _run_end(self, start: int, goes_on: Callable[[Line, Line], bool]) -> int:
        end = start + 1
        while end < len(self.lines) and goes_on(self.lines[end - 1], self.lines[end]):
            end += 1
        return end

    def _goes_on(self, above: Line, line: Line) -> bool:
        return not _LEADER.search(line.text) and self.paragraphs.goes_on(above, line)

    def _paragraph(self, lines: list[Line], below: list[Line]) -> tuple[str, Block]:
        """A paragraph with its list marker, or else a heading or a term."""
        first, text = lines[0], self.paragraphs.text(lines)
        page = first.main.page
        if all(map(self.headings.may_be_one, lines)) and (level := self.headings.level(tidy(text), first)):
            is_term = level == MINOR_LEVEL and any(
                line.left - first.left > _DEFINITION_INDENT * first.main.size for line in below
            )
            if is_term and not is_question(text):
                return "", Section("term", tidy(text), [], page)
            return "", Heading(text, level, page)
        if len(lines) == 1 and self.headings.names_page(first):
            return "", Heading(text, MINOR_LEVEL, page)
        marker, text = split_marker(text)
        return marker, Paragraph(text, page)


def _code(lines: list[Line]) -> Code:
    margin = min(line.left for line in lines)
    texts = []
    for line in lines:
        text = ""
        for span in line.spans:
            letter_width = max((span.right - span.left) / len(span.text), span.size * _NARROWEST_LETTER)
            column = min(round((span.left - margin) / letter_width), _WIDEST_CODE)
            text = (f"{text} " if text else "").ljust(column) + span.text
        texts.append(text)
    return Code("\n".join(texts), lines[0].main.page)


def _without_contents(lines: list[Line], headings: Headings) -> list[Line]:
    """A table of contents has the dots of a price list, but it names headings, or stands under one that says so."""
    known = {wording(line.text) for line in lines if headings.may_be_one(line)}
    kept = []
    in_contents = False
    last_page = lines[-1].main.page
    for _, group in groupby(lines, key=lambda line: line.main.page):
        page = list(group)
        labels = [wording(parts[0]) for line in page if len(parts := _ENTRY.split(line.text)) > 1]
        numbers = [
            int(number)
            for line in page
            if (entry := _ENTRY.search(line.text))
            for number in re.findall(r"\d+", entry[0])
        ]
        # A kit's "Contents" and a "Price index" have figures too, but those do not count up, or through a long file.
        are_pages = numbers == sorted(numbers) or (last_page >= _LONG and max(numbers) <= last_page)
        is_named = are_pages and (in_contents or any(_CONTENTS.fullmatch(line.text) for line in page))
        in_contents = bool(labels) and (is_named or 2 * sum(label in known for label in labels) > len(labels))
        others = [line for line in page if not (in_contents and _ENTRY.search(line.text))]
        # What else stands on a page of entries is their wrapped halves, unless there are sentences.
        if 2 * len(others) > len(page) or any(SENTENCE_END.search(line.text) for line in others):
            kept += others
    return kept


def _with_footnotes_delayed(lines: list[Line], body_size: float) -> Iterator[Line]:
    """Small print at the foot of a page waits for the end of the sentence that it interrupts."""
    waiting: list[Line] = []
    is_open = False
    for _, group in groupby(lines, key=lambda line: line.main.page):
        page = list(group)
        small = list(
            takewhile(lambda line: line.main.size < body_size - SIZE_TOLERANCE and len(line.spans) == 1, reversed(page))
        )
        for line in page[: len(page) - len(small)]:
            if waiting and not is_open:
                yield from waiting
                waiting = []
            yield line
            is_open = line.main.size <= body_size and not SENTENCE_END.search(line.text)
        waiting += reversed(small)
    yield from waiting
