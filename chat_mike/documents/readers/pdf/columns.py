"""A page's lines in reading order: down one column, then down the next."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from ...prose import SENTENCE_END, UNSPACED_END, is_wrapped
from .spans import Line, Span, to_lines

_GUTTERS_TRIED = 3
_DEEPEST_SPLIT = 4
_SHORTEST_COLUMN_LINE = 18
_WRAPPED_SHARE = 0.3
_SLACK = 2


def reading_order(lines: list[Line], depth: int = 0) -> list[Line]:
    starts = Counter(round(span.left) for line in lines for span in line.spans if span.left > line.left or depth == 0)
    for start, _ in starts.most_common(_GUTTERS_TRIED + 1) if depth < _DEEPEST_SPLIT else ():
        if parts := _split(lines, start - _SLACK):
            return [line for part in parts for line in reading_order(part, depth + 1)]
    margin = max((line.right for line in lines), default=0)
    for line in lines:
        line.margin = margin
    return lines


def _split(lines: list[Line], gutter: float) -> list[list[Line]]:
    """The columns on either side of a gutter, and what crosses it above and below. Nothing, if there are no columns."""
    parts: list[list[Line]] = [[]]
    for crosses, group in groupby(lines, key=lambda line: any(s.left < gutter < s.right for s in line.spans)):
        run = list(group)
        left = [span for line in run for span in line.spans if span.left < gutter]
        right = [span for line in run for span in line.spans if span.left >= gutter]
        if not crosses and _are_columns(left, right):
            parts += [to_lines(left), to_lines(right), []]
        else:
            parts[-1] += run
    return parts if len(parts) > 1 else []


def _are_columns(left: list[Span], right: list[Span]) -> bool:
    """Unlike a table's cells, the lines of columns are long, and their sentences run on from line to line."""
    if len(left) < 2 or not right:
        return False
    sides = [to_lines(left), to_lines(right)]
    if any(median(len(line.main.text.encode()) for line in side) < _SHORTEST_COLUMN_LINE for side in sides):
        return False
    return all(sum(_wraps(*pair) for pair in pairwise(side)) >= _WRAPPED_SHARE * (len(side) - 1) for side in sides)


def _wraps(above: Line, line: Line) -> bool:
    runs_on = is_wrapped(above.text, line.text) or bool(UNSPACED_END.search(above.text))
    return runs_on and not SENTENCE_END.search(above.text)
