"""A page's lines in reading order: down one column, then down the next."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from ...prose import SENTENCE_END, UNSPACED_END, is_wrapped
from .spans import SIZE_TOLERANCE, Line, to_lines

_GUTTERS_TRIED = 6  # The commonest left edges of a page's text.
_DEEPEST_SPLIT = 4  # Columns within columns.
_SHORTEST_COLUMN_LINE = 18  # In bytes, so that a Chinese character counts for three letters.
_WRAPPED_SHARE = 0.3  # Of a column's lines, at least so many break off in mid-sentence.
_SLACK = 2  # Points by which a line may start to the left of its column.
_BLANK = 1.6  # Times the type's size: lines further apart have a blank between them.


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
    """The columns on either side of a gutter, and what crosses it above and below. Nothing, if there are no columns."""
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
    """Short lines below both columns do not cross the gutter. A heading, or a blank in mid-sentence, precedes them."""
    last_on_right = max((number for number, line in enumerate(lines) if line.spans[-1].left >= gutter), default=0)
    for end, (above, line) in enumerate(pairwise(lines[last_on_right:]), start=last_on_right + 1):
        is_interrupted = line.gap_from(above) > _BLANK and not SENTENCE_END.search(above.spans[0].text)
        if is_interrupted or line.main.size > above.main.size + SIZE_TOLERANCE:
            return end
    return len(lines)


def _columns(lines: list[Line], gutter: float) -> list[list[Line]]:
    """Unlike a table's cells, the lines of columns are long, and their sentences run on from line to line."""
    left = to_lines(span for line in lines for span in line.spans if span.left < gutter)
    right = to_lines(span for line in lines for span in line.spans if span.left >= gutter)
    return [left, right] if len(left) > 1 and right and _is_prose(left) and _is_prose(right) else []


def _is_prose(lines: list[Line]) -> bool:
    is_wide = median(len(line.main.text.encode()) for line in lines) >= _SHORTEST_COLUMN_LINE
    return is_wide and sum(_wraps(*pair) for pair in pairwise(lines)) >= _WRAPPED_SHARE * (len(lines) - 1)


def _wraps(above: Line, line: Line) -> bool:
    runs_on = is_wrapped(above.text, line.text) or bool(UNSPACED_END.search(above.text))
    return runs_on and not SENTENCE_END.search(above.text)
