"""This makes blocks of a PDF's lines, which come in reading order."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from ...blocks import MINOR_LEVEL, Block, Code, Heading, Paragraph, Row, Section, Table
from ...prose import SENTENCE_END, is_question, tidy
from ..lists import ListBuilder, split_marker
from .paragraphs import LEADER, Headings, Paragraphs, wording
from .spans import SIZE_TOLERANCE, Bookmark, Line
from .tables import table_end, to_table

_CONTENTS = re.compile(r"(?i)(?:table of )?contents|(?:\w+ )*index|list of (?:figures|tables|examples)")
_ENTRY = re.compile(rf"{LEADER.pattern}[\divx, –-]+$")
_LONG = 10  # Pages.
_WIDEST_CODE = 200  # Columns, so that a stray letter far to the right pads no line without end.
_NARROWEST_LETTER = 0.25  # Times the type's size.
_POINTS_AN_INDENT = 4  # Left edges that differ by less are one indent.
_DEFINITION_INDENT = 2.2  # Times the type's size: more than a paragraph's first line has.


def to_blocks(lines: list[Line], bookmarks: list[Bookmark]) -> list[Block]:
    headings = Headings(lines, bookmarks)
    paragraphs, builder = Paragraphs(lines, headings), ListBuilder()
    lines = list(_with_footnotes_delayed(_without_contents(lines, headings), headings.body_size))
    start = tried_as_table = 0
    while start < len(lines):
        first, end, marker = lines[start], start + 1, ""
        blocks: list[Block] = []
        if len(parts := LEADER.split(first.text)) > 1 and all(parts):
            blocks = [Table([], [Row([part.strip() for part in parts], first.main.page)])]
        elif first.is_fixed_width:
            end = next((at for at in range(end, len(lines)) if not lines[at].is_fixed_width), len(lines))
            blocks = [_code(lines[start:end])]
        elif len(first.spans) > 1 and start >= tried_as_table and not headings.may_be_one(first):
            tried_as_table = table_end(lines, start)
            end = tried_as_table if (blocks := to_table(lines[start:tried_as_table])) else end
        if not blocks:
            while end < len(lines) and paragraphs.goes_on(lines[end - 1], lines[end]):
                end += 1
            marker, block = _paragraph(paragraphs, lines[start:end], lines[end : end + 1])
            blocks = [block]
        is_footnote = first.main.size < headings.body_size - SIZE_TOLERANCE and isinstance(blocks[-1], Paragraph)
        indent = 0 if is_footnote else min(line.left for line in lines[start:end])
        for block in blocks:
            builder.add(block, round(indent / _POINTS_AN_INDENT), marker)
        start = end
    return builder.blocks


def _paragraph(paragraphs: Paragraphs, lines: list[Line], below: list[Line]) -> tuple[str, Block]:
    """Make a paragraph with its list marker, or else a heading or a term."""
    headings, first, text = paragraphs.headings, lines[0], paragraphs.text(lines)
    if all(map(headings.may_be_one, lines)) and (level := headings.level(tidy(text), first)):
        is_term = any(line.left - first.left > _DEFINITION_INDENT * first.main.size for line in below)
        if is_term and level == MINOR_LEVEL and not is_question(text):
            return "", Section("term", tidy(text), [], first.main.page)
        return "", Heading(text, level, first.main.page)
    if len(lines) == 1 and first in headings.page_names:
        return "", Heading(text, MINOR_LEVEL, first.main.page)
    marker, text = split_marker(text)
    return marker, Paragraph(text, first.main.page)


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
    """Leave out dotted entries that name headings, or stand under "Contents". A price list has such dots too."""
    known = {wording(line.text) for line in lines if headings.may_be_one(line)}
    kept = []
    in_contents = False
    last_page = lines[-1].main.page
    for _, group in groupby(lines, key=lambda line: line.main.page):
        page = list(group)
        entries = [entry for line in page if (entry := _ENTRY.search(line.text))]
        labels = [wording(entry.string[: entry.start()]) for entry in entries]
        numbers = [int(number) for entry in entries for number in re.findall(r"\d+", entry[0])]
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
    """Move the small print at the foot of a page past the end of the sentence that it interrupts."""
    waiting: list[Line] = []
    is_open = False
    for _, group in groupby(lines, key=lambda line: line.main.page):
        page = list(group)
        small = list(takewhile(lambda at: at.main.size < body_size - SIZE_TOLERANCE and len(at.spans) == 1, page[::-1]))
        for line in page[: len(page) - len(small)]:
            if waiting and not is_open:
                yield from waiting
                waiting = []
            yield line
            is_open = line.main.size <= body_size and not SENTENCE_END.search(line.text)
        waiting += reversed(small)
    yield from waiting
