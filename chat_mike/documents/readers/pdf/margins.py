"""Page numbers, headers and footers, which would land inside a sentence that crosses pages."""

import re
from collections import Counter

from .spans import Line

_EDGE_LINES = 2
_RECURS = 3
_MOST_UNNUMBERED_PAGES = 60
_NUMBER = re.compile(r"(?<![\d.,])\d{1,4}(?![.,]?\d)")
_ONLY_A_NUMBER = re.compile(r"(?i)[-–— ]*(?:page )?(\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–— ]*")


def without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """What a running line says, such as a firm's address, is kept once: at the top of the first page that has it."""
    edges = [lines if len(lines) <= 2 * _EDGE_LINES else lines[:_EDGE_LINES] + lines[-_EDGE_LINES:] for lines in pages]
    offsets = Counter(offset for lines in edges for offset in {offset for line in lines for offset in _offsets(line)})
    numbering = {offset for offset, count in offsets.items() if count >= max(min(_RECURS, len(pages)), len(pages) / 4)}
    if len(pages) == 1:
        numbering &= {0}
    counts = Counter(_wording(line, numbering) for lines in edges for line in lines)

    seen = set()
    bodies = []
    for lines, edge in zip(pages, edges, strict=True):
        dropped, kept = set(), []
        for line in edge:
            wording = _wording(line, numbering)
            is_outermost = line is lines[0] or line is lines[-1]
            if is_outermost and _is_numbered(line, numbering, len(pages)):
                dropped.add(id(line))
            elif counts[wording] >= _RECURS and _is_set_apart(line, lines):
                dropped.add(id(line))
                if wording not in seen:
                    seen.add(wording)
                    kept.append(line)
        body = [line for line in lines if id(line) not in dropped]
        bodies.append(kept + body if body else [])
    return bodies


def _offsets(line: Line) -> set[int]:
    """By how much the page's place in the file would be ahead of its number, for each number in the line."""
    offsets = (line.main.page - int(number) for number in _NUMBER.findall(line.text))
    return {offset for offset in offsets if 0 <= offset <= _MOST_UNNUMBERED_PAGES or line.text.isdecimal()}


def _wording(line: Line, numbering: set[int]) -> tuple[str, int]:
    text = _NUMBER.sub(lambda number: "" if line.main.page - int(number[0]) in numbering else number[0], line.text)
    return text, round(line.main.y)


def _is_numbered(line: Line, numbering: set[int], page_count: int) -> bool:
    """Whether the page's number stands alone, or at one end beside the chapter's name."""
    if len(line.spans) > 1 and page_count < _RECURS:
        return False
    for span in (line.spans[0], line.spans[-1]):
        if number := _ONLY_A_NUMBER.fullmatch(span.text):
            if number[1].isdecimal() and span.page - int(number[1]) in numbering:
                return True
            if number[1].islower() and page_count >= _RECURS:
                return True
    return False


def _is_set_apart(line: Line, lines: list[Line]) -> bool:
    """A form's last sentence recurs too, and so does the header of a long table."""
    nearest = min((abs(other.main.y - line.main.y) for other in lines if other is not line), default=0)
    return nearest > 2 * line.main.size or (len(line.spans) == 1 and not line.text.endswith("."))
