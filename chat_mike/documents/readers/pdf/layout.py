"""This puts a page's lines in reading order, column by column and without its header and footer."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from ...prose import FIELD, SENTENCE_END, UNSPACED_END, is_wrapped
from .spans import SIZE_TOLERANCE, Line, Span, to_lines

_EDGE_LINES = 2  # At the top of a page, and at its foot, so many may be running lines.
_RECURS = 3  # A line on two pages may be chance.
_MOST_UNNUMBERED_PAGES = 60  # Before page 1.
_NUMBERED_SHARE = 0.25  # Of the pages, so many must agree on a numbering.
_SET_APART = 2  # Times the type's size.
_NUMBER = re.compile(r"(?<![\d.,])\d{1,4}(?![.,]?\d)")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*(page )?(\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–— ]*")
_NUMBERED_NAME = re.compile(r"(?i)(?!.*\bp(?:age|\.) ?\d)\w+(?: \w+\.?)? #?\d{1,3}\b")  # "Day 2" may open page 2.
_NOTE = re.compile(r"(\d\d?) ?([^\W\d].*)")
_GUTTERS_TRIED = 6  # The commonest left edges of a page's text.
_DEEPEST_SPLIT = 4  # Columns within columns.
_SHORTEST_COLUMN_LINE = 18  # In bytes, so that a Chinese character counts for three letters.
_WRAPPED_SHARE = 0.3  # Of a column's lines, at least so many break off in mid-sentence.
_SLACK = 2  # Points by which a line may start to the left of its column.
_BLANK = 1.6  # Times the type's size: lines further apart have a blank between them.


def part_running_lines(pages: list[list[Line]]) -> tuple[list[list[Line]], list[Line]]:
    """Give each page's own lines, and once each the running lines that say something, such as a firm's address."""
    margins = _Margins(pages := [list(_with_notes_marked(lines)) for lines in pages])
    return [margins.body(lines) for lines in pages], list(margins.kept.values())


def _with_notes_marked(lines: list[Line]) -> Iterator[Line]:
    """Mark as a footnote the small print that opens with a number which is raised further up the page."""
    cited: dict[str, float] = {}
    for line in lines:
        note = _NOTE.match(line.text)
        if note and line.main.size < cited.pop(note[1], 0):
            line = Line([replace(line.main, text=f"^{note[1]}: {note[2]}", left=line.left, right=line.right)])
        cited |= dict.fromkeys(re.findall(r"(?<=\S)\^(\d+)", line.text), line.main.size)
        yield line


class _Margins:
    def __init__(self, pages: list[list[Line]]) -> None:
        self.is_long = len(pages) >= _RECURS
        found = Counter(offset for lines in pages for offset in set().union(*map(_offsets, _edges(lines))))
        needed = max(min(_RECURS, len(pages)), _NUMBERED_SHARE * len(pages))
        self.offsets = {offset for offset, count in found.items() if count >= needed and (len(pages) > 1 or not offset)}
        self.counts = Counter(self._wording(line) for lines in pages for line in _edges(lines))
        self.page_count = len(pages)
        self.kept: dict[tuple[str, int], Line] = {}

    def body(self, lines: list[Line]) -> list[Line]:
        running = [line for line in _edges(lines) if self._is_running(line, lines)]
        for line in running:
            wording = self._wording(line)
            spans = [span for span in line.spans if not self._is_page_number(span)]
            names_chapter = spans != line.spans and 2 * self.counts[wording] <= self.page_count
            if spans and not names_chapter:
                self.kept.setdefault(wording, Line(spans))
        return [line for line in lines if line not in running]

    def _is_running(self, line: Line, lines: list[Line]) -> bool:
        nearest = min((abs(other.main.y - line.main.y) for other in lines if other is not line), default=0)
        is_set_apart = nearest > _SET_APART * line.main.size
        is_numbered = self._is_page_number(line.spans[0]) or self._is_page_number(line.spans[-1])
        if is_numbered and line in (lines[0], lines[-1]) and (len(line.spans) == 1 or is_set_apart or self.is_long):
            return True
        wording = self._wording(line)
        if line is lines[0] and wording[0] != line.text and _NUMBERED_NAME.match(line.text):
            return False
        count = self.counts[wording]
        if is_set_apart:
            return count >= _RECURS or count == self.page_count > 1
        # A form's fields and last sentence recur too, and so does the header of a long table.
        is_content = len(line.spans) > 1 or line.text.endswith(".") or FIELD.match(line.text)
        return count >= _RECURS and not is_content

    def _is_page_number(self, span: Span) -> bool:
        label, number = found.groups() if (found := _PAGE_NUMBER.fullmatch(span.text)) else ("", "")
        if number.isdecimal():
            return bool(label) or span.page - int(number) in self.offsets
        return self.is_long and number.islower()

    def _wording(self, line: Line) -> tuple[str, int]:
        """Give the line's text without the page's number, and its height."""
        page = line.main.page
        text = _NUMBER.sub(lambda number: "" if page - int(number[0]) in self.offsets else number[0], line.text)
        return text, round(line.main.y)


def _edges(lines: list[Line]) -> list[Line]:
    return lines if len(lines) <= 2 * _EDGE_LINES else lines[:_EDGE_LINES] + lines[-_EDGE_LINES:]


def _offsets(line: Line) -> set[int]:
    """For each number in the line, tell how far the page's place in the file would be ahead of it."""
    offsets = (line.main.page - int(number) for number in _NUMBER.findall(line.text))
    return {offset for offset in offsets if 0 <= offset <= _MOST_UNNUMBERED_PAGES or line.text.isdecimal()}


def reading_order(lines: list[Line], depth: int = 0) -> list[Line]:
    spans = (span for line in lines for span in line.spans[1 if depth else 0 :])
    starts = Counter(round(span.left) for span in spans if len(span.text.encode()) >= _SHORTEST_COLUMN_LINE)
    for start, _ in starts.most_common(_GUTTERS_TRIED) if depth < _DEEPEST_SPLIT else ():
        if parts := _split(lines, start - _SLACK):
            return [line for part in parts for line in reading_order(part, depth + 1)]
    margin = max((line.right for line in lines), default=0)
    for line in lines:
        line.margin = margin
    return lines


def _split(lines: list[Line], gutter: float) -> list[list[Line]]:
    """Give the columns on either side of a gutter, and what crosses it above and below, or else nothing."""
    parts: list[list[Line]] = [[]]
    for crosses, group in groupby(lines, key=lambda line: any(s.left < gutter < s.right for s in line.spans)):
        run = list(group)
        end = _columns_end(run, gutter)
        if not crosses and (columns := _columns(run[:end], gutter)):
            parts += [*columns, run[end:]]
        else:
            parts[-1] += run
    return parts if len(parts) > 1 else []


def _columns_end(lines: list[Line], gutter: float) -> int:
    """Find where the columns end: at a heading, or a blank in mid-sentence, below the right column's last line."""
    last_on_right = max((number for number, line in enumerate(lines) if line.spans[-1].left >= gutter), default=0)
    for end, (above, line) in enumerate(pairwise(lines[last_on_right:]), start=last_on_right + 1):
        is_interrupted = line.gap_from(above) > _BLANK and not SENTENCE_END.search(above.spans[0].text)
        if is_interrupted or line.main.size > above.main.size + SIZE_TOLERANCE:
            return end
    return len(lines)


def _columns(lines: list[Line], gutter: float) -> list[list[Line]]:
    """Give the two columns if both are prose, whose lines are long and run on, unlike a table's cells."""
    left = to_lines(span for line in lines for span in line.spans if span.left < gutter)
    right = to_lines(span for line in lines for span in line.spans if span.left >= gutter)
    return [left, right] if len(left) > 1 and right and _is_prose(left) and _is_prose(right) else []


def _is_prose(lines: list[Line]) -> bool:
    is_wide = median(len(line.main.text.encode()) for line in lines) >= _SHORTEST_COLUMN_LINE
    unfinished = [(above.text, line.text) for above, line in pairwise(lines) if not SENTENCE_END.search(above.text)]
    wraps = sum(is_wrapped(above, line) or bool(UNSPACED_END.search(above)) for above, line in unfinished)
    return is_wide and wraps >= _WRAPPED_SHARE * (len(lines) - 1)
