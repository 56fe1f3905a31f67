"""This decides whether a table's first rows name its columns. A wrong name is worse than none, so it asks for proof."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate, pairwise, takewhile, zip_longest

from ..blocks import Row

_LONGEST_NAME = 100  # Characters.
_FEWEST_FOR_CATEGORIES = 10  # Rows, to tell that a column only repeats a few words.
_VALUE = re.compile(
    r"(?i)[-+−(<>~≤≥]? ?[$£€¥]? ?[-.]?\d|\S+@\S|https?://|(?:yes|no|true|false|[✓✔✗✘☐☑☒])$|(?-i:[A-Z]{1,4})-?\d{2}"
)
NO_VALUE = re.compile(
    r"(?i)[-–—?]+|n/?a|tb[acd]|none|null|nan|unknown|free|unlimited|included|varies|on request|\[unread \w+\]"
)
_FIGURE = re.compile(r"[-+−(]?\d(?:[\d.,']|\s\d)*\)?")
_UNIT = re.compile(r"[(\[]?[^\s\d]{1,7}[)\]]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SENTENCE = re.compile(r"(?:\S+ ){3}.*\.")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_COLUMN_WORD = re.compile(
    r"(?i)(?:action|address|age|allowance|amount|answer|area|author|brand|capital|categor(?:y|ie)|cause|city|class|code"
    r"|colou?r|command|comment|company|contact|cost|country|currency|customer|date|day|default|definition|department"
    r"|description|detail|dish|duty|effect|email|employee|error|event|example|feature|fee|field|format|function|grade"
    r"|group|height|hour|id|item|job|key|kind|label|language|length|level|limit|location|manager|material|meaning|method"
    r"|model|month|name|no|note|number|option|owner|parameter|part|phone|place|plan|position|price|priority|problem"
    r"|product|property|purpose|qty|quantity|question|rate|reason|region|remedy|requirement|responsibility|result|role"
    r"|room|rule|service|setting|shop|shortcut|size|sku|solution|source|state|status|step|stock|subject|summary"
    r"|supplier|surname|symptom|task|team|term|text|time|title|topic|town|type|unit|url|use|value|version|weight|width"
    r"|year|zone)s?"
)


class Merged(str):
    """This marks a merged cell's text in a column past its first."""


def own_texts(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell and not isinstance(cell, Merged)]


def form(cell: str) -> str:
    """Give what the values of one column have in common, such as "£0" or "0 kg". Words have none."""
    if not _VALUE.match(cell):
        return ""
    figures = _FIGURE.sub("0", cell)
    return " ".join(figures.split()[:2]) if figures.count("0") == 1 and "@" not in cell else "other"


def header_of(rows: list[Row]) -> tuple[list[str], int]:
    """Give the columns' names, and how many rows they take. That is 0 unless they are certain."""
    names, height = _names(rows) if len(rows) > 1 else ([], 0)
    if 0 < height < len(rows) - 1 and _are_units(rows[height].cells, rows[height + 1].cells):
        units = (f"({unit.strip('()[]')})" if unit.strip("-–") else "" for unit in rows[height].cells)
        return _stacked([names, list(units)]), height + 1
    return names, height


def is_names(cells: list[str]) -> bool:
    return not any(form(cell) or _is_prose(cell) or NO_VALUE.fullmatch(cell) for cell in cells)


def _names(rows: list[Row]) -> tuple[list[str], int]:
    first, *below = rows
    if first.look == "header":
        marked = list(takewhile(lambda row: row.look == "header", rows[:-1]))
        is_title = len(own_texts(first)) == 1 and len(own_texts(below[0])) > 1 and bool(first.cells[0])
        return ([], 0) if is_title or _is_pair(first.cells) else (_stacked([row.cells for row in marked]), len(marked))
    if groups := _groups(first, below[0]):
        names = _stacked([groups, below[0].cells])
        if _heads(below[0]._replace(cells=names), below[1:]):
            return names, 2
    return (first.cells, 1) if _heads(first, below) else ([], 0)


def _are_units(cells: list[str], below: list[str]) -> bool:
    """Tell whether a row holds units such as "kg" or "$" above figures, with nothing in the first column."""
    units = [(cell, value) for cell, value in zip(cells, below, strict=False) if cell.strip("-–")]
    are_units = all(_UNIT.fullmatch(cell) and "0" in form(value) for cell, value in units)
    return not cells[0] and are_units and is_names([cell for cell, _ in units])


def _stacked(levels: list[list[str]]) -> list[str]:
    """Name each column by all the headers above it."""
    return [" ".join(dict.fromkeys(filter(None, stack))) for stack in zip_longest(*levels, fillvalue="")]


def _groups(upper: Row, lower: Row) -> list[str]:
    """In a header of two levels, put each upper name over all of its columns. CSV keeps it only over the first."""
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    (corner, under), *rest = filter(any, pairs)
    names = [name for _, name in rest if name]
    is_wrapped = under[:1].islower() and not any(name[0].islower() for name in names)
    is_merged = Merged in map(type, upper.cells)
    # Otherwise "Author, Anna" over a header would look the same.
    is_corner = is_merged or not corner or under in ("", corner) or is_wrapped or len(set(names)) < len(names)
    are_names = is_names(names) or lower.look or all(map(_YEAR.fullmatch, names))
    if not (is_corner and are_names and any(group and not isinstance(group, Merged) for group, _ in rest)):
        return []
    if is_merged:
        return upper.cells
    has_gaps = any(name and left and not group for (left, _), (group, name) in pairwise(rest))
    groups: Iterator[str] = accumulate((group for group, _ in pairs), lambda left, group: group or left)
    return list(groups) if has_gaps else []


def _heads(row: Row, below: list[Row]) -> bool:
    stacks = zip_longest(row.cells, *(each.cells for each in below), fillvalue="")
    columns = [(name, list(filter(None, cells))) for name, *cells in stacks if name or any(cells)]
    names = [name for name, _ in columns]
    if not below or not _could_name(row, names):
        return False
    if row.look and not all(each.look for each in below):
        return not _is_pair(names)
    recurs = any(name in cells and not form(name) for name, cells in columns)
    if recurs and all(row.cells != each.cells for each in below):  # A header may be repeated whole, as on each page.
        return False

    known = list(map(is_column_name, names))
    # "Weight, 2" over "Height, 30" is a list of labels and values.
    has_labels = 2 * sum(map(is_column_name, columns[0][1])) >= max(len(columns[0][1]), 1)
    has_corner = known[0] or not names[0]
    if any(map(form, names)):
        return (has_corner or all(map(_YEAR.fullmatch, names[1:]))) and not has_labels and _is_scale(columns)
    if len(names) == 2 and _COLUMN_WORD.fullmatch(names[1]):
        return not any(map(_COLUMN_WORD.fullmatch, columns[1][1][:1]))
    if len(names) == 2 and has_labels:
        return False
    if sum(known) >= min(2, len(names)) and _wording(set(names)) > _wording(below[0].cells):
        return True
    is_one_case = len({name[0].islower() for name in names if name[:1].isalpha()}) < 2
    stands_out = any(name and _is_uniform(cells, is_strict=len(names) == 2) for name, cells in columns)
    return stands_out and (has_corner or is_names(names)) and (is_one_case or any(known[1:]))


def _could_name(row: Row, names: list[str]) -> bool:
    """Tell whether a row stands over most columns, and is no title, no "Label: value" and no prose."""
    is_title = len(own_texts(row)) == 1 and len(names) > 1 + (not names[0])
    is_labelled = names[0].endswith(":") and not names[-1].endswith(":")
    is_sparse = 2 * names[1:].count("") >= max(len(names), 2)
    return not (is_title or is_labelled or is_sparse or any(map(_is_prose, names)))


def _is_pair(cells: list[str]) -> bool:
    """Tell whether a row is a label and its value, such as "Weight, 2 kg", which is no header however it is marked."""
    return len(cells) == 2 and bool(form(cells[1])) and not _YEAR.fullmatch(cells[1])


def _is_prose(cell: str) -> bool:
    return len(cell) > _LONGEST_NAME or bool(_SENTENCE.fullmatch(cell))


def is_column_name(cell: str) -> bool:
    """Tell whether a cell is a usual name, such as "Price", "Delivery days", "Weight (kg)" or "order_id"."""
    words = _WORD.findall(cell.partition("(")[0]) if len(cell) <= _LONGEST_NAME else []
    return 0 < len(words) <= 3 and bool(_COLUMN_WORD.fullmatch(words[-1]))


def _wording(cells: Collection[str]) -> tuple[int, int]:
    """Count how much a row is worded like a header."""
    return sum(map(is_column_name, cells)), sum(bool(_COLUMN_WORD.fullmatch(cell)) for cell in cells)


def _is_uniform(cells: list[str], is_strict: bool) -> bool:
    """Tell whether a column holds values, which must be of one form if `is_strict`, or only a few categories."""
    forms = [form(cell) for cell in cells if not NO_VALUE.fullmatch(cell)]
    if forms and forms[0]:
        alike = forms.count(forms[0]) if is_strict else sum(map(bool, forms))
        return 3 * alike >= 2 * len(forms)
    return len(cells) >= _FEWEST_FOR_CATEGORIES and min(Counter(cells).values()) > 1


def _is_scale(columns: list[tuple[str, list[str]]]) -> bool:
    """Tell whether figures name the columns: they count up, or each is unlike all below it, as a year over prices."""
    figures = [(name, cells) for name, cells in columns if form(name)]
    numbers = [int(name) for name, _ in figures if name.isdecimal()]
    if len(numbers) == len(figures) > 2 and all(after == before + 1 for before, after in pairwise(numbers)):
        return True
    kinds = (["year" if _YEAR.fullmatch(cell) else form(cell) for cell in (name, *cells)] for name, cells in figures)
    is_unlike = all(below and kind not in below for kind, *below in kinds)
    return is_unlike and not _is_pair([name for name, _ in columns])
