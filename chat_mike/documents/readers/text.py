"""This reads plain text, whose structure shows only in its lines, blanks and indents."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from ..blocks import MINOR_LEVEL, Block, Code, Document, Heading, Paragraph, Row, Section
from ..mail import QUOTATION_START
from ..prose import FIELD, HARD_BREAK, SENTENCE_END, UNSPACED, is_lead_in, is_wrapped
from .decoding import check_paragraphs, read_as_text
from .delimited import delimited_blocks
from .lists import ListBuilder, split_marker
from .tables import table_blocks

# "-----", or a table's "|---|---|".
_RULE = re.compile(r"([-=~*_#^+.─═])\1{2,}|(?=.*[-=]{3})[-=+|: ]++")
_HASH_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
# "Care and cleaning", "2.1 Descaling" or "Day 2": a few words with no closing punctuation.
_BARE_HEADING = re.compile(
    r"(?:\d+(?:\.\d+)*\.? +)?[^\W\d_a-z][^\d\s:=]*(?: [^\d\s:=]+){0,6}(?<![.,;!?。])|[A-Z][a-z]+ \d{1,3}"
)
_SECTION_NUMBER = re.compile(r"((?:\d+|[A-Z])(?:\.\d+)+)\.?\s+[A-Z]")
_NUMBERED_LINE = re.compile(r"((?:\d+|[A-Z](?=\.))(?:\.\d+)*)\.?\s+[A-Z].*(?<![.;:])")
_COLUMN_GAP = re.compile(r" ?\.{4,} *|(?<![.?!:]) {2,}| {3,}|\t+| ?\| ?")
_INNER_TAB = re.compile(r"\S *\t+ *\S")
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:[^"]|"")*+"(?![^\t\n])')
_SAMPLE = 100_000  # Characters.
_SIGNED = re.compile(r"([-+–−])( ?)[$£€]?\d")
_LEAD_IN_END = re.compile(r"(?<!:):$")
# Up to five words, or a question.
_TERM = re.compile(r"(?![QA]:)(?:\S+(?: \S+){0,4}(?<![.,;])|[^.]+\?)")
_FENCE = "```"
_MAIL = re.compile(r"(?m)^Subject: (?i:re|aw|fwd?):|(?:wrote|writes|schrieb .{1,120}|écrit ?|escribió):\s*^>")
_FIRST_NUMBERED_LEVEL = 2  # Level 1 is left for the document's title.
_NARROWEST_MARGIN = 30  # Characters. No one wraps prose narrower.
_FULL_LINE_SHARE = 0.75  # Of a paragraph's usual width, since wrapping leaves a ragged edge.
_USUAL_WIDTH_QUANTILE = 0.9  # Not the longest line: an address may overshoot the margin.


class _Line(NamedTuple):
    text: str
    indent: int
    place: int
    raw: str = ""
    is_underlined: bool = False


def read(file: Path) -> Document:
    return read_as_text(file, lambda text: delimited_blocks(text) if _is_sheet(text) else text_blocks(text))


def _is_sheet(text: str) -> bool:
    """Tell whether each row has as many tabs, as when Excel saves a sheet as text. A quoted cell may span lines."""
    lines = [line for line in _QUOTED_CELL.sub("x", text[:_SAMPLE]).split("\n")[:-1] if line]
    has_columns = any(_INNER_TAB.search(line) and not split_marker(line.strip())[0] for line in lines)
    return has_columns and len(lines) > 1 and len({line.count("\t") for line in lines}) == 1


def text_blocks(text: str, place: int | None = None) -> list[Block]:
    """Read text whose blocks are all at `place`, or else each at its own line."""
    check_paragraphs(text)
    lines = [_line(raw, place or number) for number, raw in enumerate(re.split(r"\r\n?|\n", text), start=1)]
    return (_thread if _MAIL.search(text) else _blocks)(lines)


def _line(raw: str, place: int) -> _Line:
    return _Line(raw.strip(), len(raw.expandtabs()) - len(raw.expandtabs().lstrip()), place, raw)


def _thread(lines: list[_Line]) -> list[Block]:
    """Read a mail, in which a line that opens with ">" is quoted."""
    blocks: list[Block] = []
    for is_quoted, run in groupby(lines, key=lambda line: line.raw.startswith(">")):
        if is_quoted:
            quoted = [_line(line.raw[1:].removeprefix(" "), line.place) for line in run]
            blocks.append(Section("reply", "", _thread(quoted)))
        else:
            blocks += _blocks(list(run))
    return blocks


def _blocks(lines: list[_Line]) -> list[Block]:
    builder = ListBuilder()
    above: _Line | None = None
    code: list[_Line] = []
    for chunk, following in pairwise([*_with_chapters(list(_chunks(lines))), []]):
        if isinstance(chunk, list) and above and _is_code(chunk, above):
            code += [_Line("", 0, 0), *chunk] if code else chunk
            if isinstance(following, list) and following and _is_code(following, above):
                continue
            builder.add(_code(code), code[0].indent)
            code, above = [], None
        elif not isinstance(chunk, list):
            builder.add(chunk, 0)
            above = None
        else:
            _add_chunk(builder, chunk, following)
            above = chunk[-1]
    return builder.blocks


def _chunks(lines: list[_Line]) -> Iterator[Heading | Code | list[_Line]]:
    """Yield marked headings, fenced code, and the runs of lines between those and blanks."""
    levels: dict[str, int] = {}
    run: list[_Line] = []
    rest = iter(lines)
    for line in rest:
        found: Heading | Code | None = None
        if line.text.startswith(_FENCE) and _FENCE not in line.text.lstrip("`"):
            found = _code(list(takewhile(lambda inner: not inner.text.startswith(_FENCE), rest)))
        elif (hashes := _HASH_HEADING.fullmatch(line.text)) and not line.indent and not (levels and hashes[1] == "#"):
            # Where headings are underlined, one hash marks a comment.
            found = Heading(re.sub(r" #+$", "", hashes[2]), len(hashes[1]), line.place)
        elif _RULE.fullmatch(line.text):
            if run and _COLUMN_GAP.search(run[-1].text):  # It underlines the names of columns, or rules each row.
                run[-1] = run[-1]._replace(is_underlined=True)
                continue
            if run and not SENTENCE_END.search(run[-1].text.rstrip("?")) and len(run) == 1:
                heading = run.pop()
                found = Heading(heading.text, levels.setdefault(line.text[0], len(levels) + 1), heading.place)
        elif line.text:
            is_led = run and line.indent > run[-1].indent + 1 and _LEAD_IN_END.search(run[-1].text)
            if run and (is_led or QUOTATION_START.match(line.text)):
                yield run
                run = []
            run.append(line)
            continue
        yield from filter(None, [run, found])
        run = []
    yield from filter(None, [run])


def _with_chapters(chunks: list[Heading | Code | list[_Line]]) -> Iterator[Heading | Code | list[_Line]]:
    """Make a heading of a lone line such as "5. Voting" if the next such line is "5.1 Ballots"."""
    lone = [chunk[0] for chunk in chunks if isinstance(chunk, list) and len(chunk) == 1]
    numbered = [(line, number[1]) for line in lone if (number := _NUMBERED_LINE.fullmatch(line.text))]
    chapters = {line for (line, own), (_, below) in pairwise(numbered) if own == below.split(".")[0] != below}
    for chunk in chunks:
        line = chunk[0] if isinstance(chunk, list) else None
        yield Heading(line.text, _FIRST_NUMBERED_LEVEL, line.place) if line and line in chapters else chunk


def _is_code(chunk: list[_Line], above: _Line) -> bool:
    """Tell whether lines are indented under an unfinished sentence, and are neither a list nor a sentence."""
    is_sentence = SENTENCE_END.search(chunk[-1].text.rstrip("\"')]")) and chunk[0].text[0].isupper()
    is_indented = min(line.indent for line in chunk) > above.indent + 1 + len(split_marker(above.text)[0])
    return not SENTENCE_END.search(above.text) and is_indented and not (is_sentence or split_marker(chunk[0].text)[0])


def _code(lines: list[_Line]) -> Code:
    return Code("\n".join(" " * line.indent + line.text for line in lines), lines[0].place if lines else 0)


def _add_chunk(builder: ListBuilder, lines: list[_Line], following: object) -> None:
    first = lines[0]
    if rows := _rows(lines):
        for block in table_blocks(rows):
            builder.add(block, first.indent)
    elif _is_heading(lines, following):
        number = _SECTION_NUMBER.match(first.text)
        level = min(number[1].count(".") + _FIRST_NUMBERED_LEVEL, MINOR_LEVEL) if number else MINOR_LEVEL
        builder.add(Heading(" ".join(line.text for line in lines), level, first.place), 0)
    elif terms := _terms(lines):
        name = ", ".join(line.text.rstrip(":") for line in terms)
        builder.add(Section("term", name, [], first.place), first.indent)
        _add_chunk(builder, lines[len(terms) :], None)
    else:
        if len(lines) > 1 and first.text.isupper() and _is_heading([first], lines[1:]):
            builder.add(Heading(first.text, MINOR_LEVEL, first.place), 0)
            lines = lines[1:]
        for marker, part in _items(lines):
            builder.add(Paragraph(_unwrap(part), part[0].place), part[0].indent, marker)


def _rows(lines: list[_Line]) -> list[Row]:
    """Give the lines as rows if all have as many cells. Only single tabs and bars can show that a cell is empty."""
    is_tabbed = len({line.raw.count("\t") for line in lines}) == 1 and _INNER_TAB.search(lines[0].raw)
    texts = [line.raw.split("\t") if is_tabbed else _COLUMN_GAP.split(line.text.strip("| ")) for line in lines]
    is_grid = len(texts) > 1 and len(texts[0]) > 1 and len(set(map(len, texts))) == 1
    if not is_grid or any(split_marker(f"{next(filter(None, cells), '')} x")[0] for cells in texts):
        return []
    rows = [Row([cell.strip() for cell in cells], line.place) for cells, line in zip(texts, lines, strict=True)]
    if lines[0].is_underlined and not lines[1].is_underlined:
        rows[0] = rows[0]._replace(look="header")
    return rows


def _terms(lines: list[_Line]) -> list[_Line]:
    """Give the short lines that a definition is indented under, as a command's options are."""
    terms = list(takewhile(lambda line: line.indent <= lines[0].indent + 1, lines))
    if len(terms) == len(lines) or lines[len(terms)].indent < lines[0].indent:
        return []
    are_names = all(_TERM.fullmatch(line.text) and not split_marker(line.text)[0] for line in terms)
    return terms if are_names and lines[len(terms)].text[0].isupper() else []


def _is_heading(lines: list[_Line], following: object) -> bool:
    """Tell whether a few words stand alone before sentences or a list, or have a section's number."""
    text = lines[0].text
    if not (isinstance(following, list) and following):
        return False
    if _SECTION_NUMBER.match(text) and len(lines) <= 2 and not lines[-1].text.endswith("."):
        return True
    marker = split_marker(following[0].text)[0]
    has_body = marker or SENTENCE_END.search(following[-1].text) or is_lead_in(following[-1].text)
    is_item = marker and split_marker(text)[0]
    return len(lines) == 1 and bool(has_body and _BARE_HEADING.fullmatch(text) and not is_item)


def _items(lines: list[_Line]) -> Iterator[tuple[str, list[_Line]]]:
    """Part the lines at list markers. A number that wrapping put at the start of a line is none."""
    marker = ""
    part: list[_Line] = []
    # "- 18" is a figure, not an item, if another line has "-5" or "+ 4".
    has_signs = any(sign[1] == "+" or not sign[2] for line in lines if (sign := _SIGNED.match(line.text)))
    for line in lines:
        found, text = ("", line.text) if has_signs and _SIGNED.match(line.text) else split_marker(line.text)
        may_start = not part or marker or not found[:1].isdigit() or found[:-1] == "1"
        if found and (may_start or SENTENCE_END.search(part[-1].text) or is_lead_in(part[-1].text)):
            if part:
                yield marker, part
            marker, part = found, [line._replace(text=text)]
        else:
            part.append(line)
    yield marker, part


def _unwrap(part: list[_Line]) -> str:
    """Join a paragraph's lines, and mark as meant the breaks that the margin does not explain."""
    usual_width = sorted(len(line.text) for line in part)[int(len(part) * _USUAL_WIDTH_QUANTILE)]
    margin = max(_NARROWEST_MARGIN, _FULL_LINE_SHARE * usual_width)
    is_prose = any(SENTENCE_END.search(line.text) or is_lead_in(line.text) for line in part)
    texts = [part[0].text]
    for above, line in pairwise(part):
        reached_margin = len(above.text) + len(line.text.split(maxsplit=1)[0]) >= margin
        is_full = is_prose and (reached_margin or UNSPACED.search(above.text))
        goes_on = not FIELD.match(line.text) and (is_full or is_wrapped(above.text, line.text))
        texts += ["" if goes_on else HARD_BREAK, "\n" if line.place > above.place else " ", line.text]
    return "".join(texts)
