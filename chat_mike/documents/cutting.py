"""Blocks to pieces, each with a record of what it cannot be understood without."""

import re
import textwrap
from dataclasses import dataclass, replace

from .blocks import BULLET, Block, Code, Document, ItemList, Paragraph, Section, Table
from .contents import CONTENTS_HEADING
from .notices import UnreadableError
from .outline import outline
from .passages import MAX_PASSAGE_CHARACTERS
from .pieces import MAX_PIECES, Kind, Piece
from .prose import MAX_PIECE_CHARACTERS, SENTENCE_END, is_lead_in, split_sentences, without_control_codes
from .rows import describe_rows
from .titles import join_headings, shortened

_LONGEST_SHORT_LIST = 15
_QUALIFIES = re.compile(r"(?:However|But|Instead|Otherwise|Except|Unless|If not|Or|Alternatively|Failing that)\b")
_LEANS_BACK = re.compile(
    rf"{_QUALIFIES.pattern}|(?:This|That|These|Those|Such|Then|So|Thus|Hence|Therefore|[\w ]{{2,20}}, (?:this|these)"
    r"|If so|If (?:it|they) (?:is|are|do|does)|In (?:that|this|which) case|In other words|As a result|Doing so"
    r"|For (?:example|instance|this reason)|To do (?:so|this)|The (?:former|latter)|(?:After|Above|Below) that)\b"
)
_ANNOUNCES = re.compile(r"(?i)\b(?:following|follows|below|these|steps)\b")
_RESTRICTS = re.compile(
    r"(?i)\b(?:not|no|never|\w+n['’]ts?|cannot|avoid|banned|forbidden|prohibited|disallowed|exclu(?:ded|sions?)"
    r"|unsupported|incompatible|ineligible|non-\w+|deprecated|discontinued|removed|myths?|only)\b"
)
_YES_OR_NO = re.compile(r"(?i)(?:yes|no|nope|sure|maybe|never|not \w+|of course|it depends)\s*[.,!;:—–-]")
_CODE_CHUNK = re.compile(
    rf"(?s).{{1,{MAX_PIECE_CHARACTERS}}}\Z|.{{{MAX_PIECE_CHARACTERS // 3},{MAX_PIECE_CHARACTERS}}}(?=\n\n)"
    rf"|.{{1,{MAX_PIECE_CHARACTERS}}}(?=\n)|.{{{MAX_PIECE_CHARACTERS}}}"
)


@dataclass(frozen=True)
class _Setting:
    """Where a block stands."""

    headings: tuple[str, ...] = ()
    title: str = ""
    shown_heading: str = ""
    under: int | None = None
    indent: str = ""


def cut_into_pieces(document: Document, name: str, source: str) -> list[Piece]:
    """`name` is the title of a document that has none of its own."""
    cutter = _Cutter(document, source)
    cutter.add_blocks(outline(document.blocks, name), _Setting())
    return cutter.pieces


class _Cutter:
    """Pieces that belong together are bound from the inside out, so each ends in the largest whole that fits."""

    def __init__(self, document: Document, source: str) -> None:
        self.unit = document.unit
        self.source = source
        self.pieces: list[Piece] = []
        self.characters_before = [0]
        self.title_starts: list[int] = []  # For each piece, where its title's run of pieces began.

    def add_blocks(self, blocks: list[Block], setting: _Setting) -> None:
        sentence_above: int | None = None
        for block in blocks:
            start = len(self.pieces)
            lead_in = sentence_above if sentence_above is not None and self._leads(sentence_above, block) else None
            inner = setting if lead_in is None else replace(setting, under=lead_in)
            match block:
                case Section():
                    self._add_section(block, setting)
                case Paragraph():
                    self._add_paragraph(block, inner)
                case Code():
                    self._add_code(block, inner)
                case ItemList():
                    self._add_list(block, inner, lead_in)
                case Table():
                    self._add_table(block, inner)
            if len(self.pieces) == start:
                continue
            if lead_in is not None:
                self._show_from(lead_in)
                if isinstance(block, Code):
                    self._bind(lead_in)
            sentence_above = len(self.pieces) - 1 if isinstance(block, Paragraph) else None

    def _leads(self, sentence: int, block: Block) -> bool:
        text = self.pieces[sentence]["text"]
        if isinstance(block, ItemList | Table):
            return not SENTENCE_END.search(text) or bool(_ANNOUNCES.search(text))
        return isinstance(block, Code) or (isinstance(block, Paragraph) and is_lead_in(text))

    def _add_section(self, section: Section, outer: _Setting) -> None:
        start = len(self.pieces)
        name = shortened(section.name)
        headings = (*outer.headings, name)
        restricts = section.role == "heading" and bool(outer.headings) and _RESTRICTS.search(name)
        shown = [outer.shown_heading] if _RESTRICTS.search(outer.shown_heading) else []
        if restricts or shown or section.role == "term":
            shown.append(name)
        inner = _Setting(headings, join_headings(headings), join_headings(shown))

        if name != section.name and outer.headings:  # The title holds only its beginning.
            self._add_paragraph(Paragraph(section.name, section.place, is_whole=True), replace(inner, shown_heading=""))
        body = len(self.pieces)
        self.add_blocks(section.blocks, inner)
        if len(self.pieces) == start and not CONTENTS_HEADING.fullmatch(name):
            self._add_paragraph(
                Paragraph(section.name, section.place, is_whole=True), outer if outer.headings else inner
            )
        elif len(self.pieces) > body and section.role != "heading":
            self._bind_answer(section, body, inner)
            if body > start:
                self._show_from(start, body + 1 + self.pieces[body].get("after", 0))

    def _bind_answer(self, section: Section, start: int, setting: _Setting) -> None:
        first = self.pieces[start]
        if first["title"] != setting.title:
            return
        if _YES_OR_NO.match(first["text"]):  # To a question that is put the other way round, it would be false.
            first.setdefault("heading", setting.headings[-1])
        is_whole = section.role == "question" and self._bind(start)
        if not is_whole:
            end = start + 1
            while end < len(self.pieces) and "prefix" not in self.pieces[end]:
                end += 1
            self._show_from(start, end + self.pieces[end - 1].get("after", 0))

    def _add_paragraph(self, paragraph: Paragraph, setting: _Setting) -> None:
        start = len(self.pieces)
        for text, newlines_before, starts_line in split_sentences(paragraph.text, paragraph.is_whole):
            number = len(self.pieces)
            prefix = f"\n\n{setting.indent}" if number == start else f"\n{setting.indent}" if starts_line else " "
            self._add(text, setting, paragraph.place and paragraph.place + newlines_before, prefix)
            if number and self.pieces[number - 1]["title"] == setting.title:
                self._lean(number, opens_paragraph=number == start)
            if setting.under is not None and not setting.indent:  # Only the first sentence completes a lead-in.
                setting = replace(setting, under=None)

    def _lean(self, number: int, opens_paragraph: bool) -> None:
        """Show a sentence with the one that it refers back to, and that one with it if it makes an exception."""
        text, above = self.pieces[number]["text"], self.pieces[number - 1]
        follows_code = above.get("kind") == "code"
        if opens_paragraph and not follows_code and ("kind" in above or "under" in self.pieces[number]):
            return
        if _LEANS_BACK.match(text) or (follows_code and text[0].islower()):
            for start in (number - 1 - above.get("before", 0), number - 1):
                if self._bind(start) if _QUALIFIES.match(text) else self._show(number, start, number + 1):
                    break

    def _add_code(self, code: Code, setting: _Setting) -> None:
        start = len(self.pieces)
        lines = (line.rstrip() for line in without_control_codes(code.text).splitlines())
        place = code.place
        for chunk in _CODE_CHUNK.findall(textwrap.dedent("\n".join(lines)).strip("\n")):
            text = chunk.lstrip("\n")
            if text.strip():
                self._add(text, self._headed(setting), place, "\n", "code")
            if place and self.unit == "line":
                place += chunk.count("\n")
        if len(self.pieces) > start and not self._bind(start):
            for piece in self.pieces[start:-1]:
                piece["continues"] = True

    def _add_list(self, block: ItemList, setting: _Setting, lead_in: int | None) -> None:
        start = len(self.pieces)
        setting = self._headed(setting)
        for marker, blocks in block.items:
            self._add_item(marker, blocks, setting)
        if len(self.pieces) == start:
            return
        is_steps = block.items[0].marker != BULLET
        is_one_thought = is_steps or lead_in is not None or not SENTENCE_END.search(self.pieces[-1]["text"])
        is_bound = (
            is_one_thought
            and len(block.items) <= _LONGEST_SHORT_LIST
            and self._bind(start if lead_in is None else lead_in)
        )
        if is_steps and not is_bound:
            self._show_from(start)

    def _add_item(self, marker: str, blocks: list[Block], setting: _Setting) -> None:
        start = len(self.pieces)
        self.add_blocks(blocks, replace(setting, indent=setting.indent + " " * len(f"{marker} ")))
        if len(self.pieces) == start:
            return
        for distance, piece in enumerate(self.pieces[start:]):
            piece.setdefault("kind", "item")
            if (
                distance
                and self.title_starts[start + distance] <= start
                and piece.get("under", distance + 1) > distance
            ):
                piece["under"] = distance
        if self.pieces[start]["kind"] != "code":
            self.pieces[start]["prefix"] = f"\n{setting.indent}{marker} "
        if not self._bind(start):
            self._show_from(start)

    def _add_table(self, table: Table, setting: _Setting) -> None:
        for text, place in describe_rows(table):
            self._add(text, setting, place, f"\n{setting.indent}", "row")

    def _headed(self, setting: _Setting) -> _Setting:
        """A list or code with no lead-in has only its heading to say what it is."""
        if setting.under is not None or setting.indent or setting.shown_heading or len(setting.headings) < 2:
            return setting
        return replace(setting, shown_heading=join_headings(setting.headings[-1:]))

    def _add(self, text: str, setting: _Setting, place: int, prefix: str, kind: Kind | None = None) -> None:
        if len(self.pieces) == MAX_PIECES:
            raise UnreadableError(f"has more than the limit of {MAX_PIECES:,} pieces.")
        piece = Piece(title=setting.title, text=text, source=self.source)
        if place:
            piece[self.unit] = place
        if kind:
            piece["kind"] = kind
        if prefix != " ":
            piece["prefix"] = prefix
        if setting.shown_heading:
            piece["heading"] = setting.shown_heading
        if setting.under is not None:
            piece["under"] = len(self.pieces) - setting.under
        goes_on = self.pieces and self.pieces[-1]["title"] == setting.title
        self.title_starts.append(self.title_starts[-1] if goes_on else len(self.pieces))
        self.pieces.append(piece)
        self.characters_before.append(self.characters_before[-1] + len(prefix) + len(text))

    def _fits(self, start: int, end: int) -> bool:
        length = self.characters_before[end] - self.characters_before[start]
        return length <= MAX_PASSAGE_CHARACTERS and self.title_starts[end - 1] <= start

    def _bind(self, start: int) -> bool:
        """Have the pieces from `start` on shown together, if they fit into one passage."""
        end = len(self.pieces)
        if not self._fits(start, end):
            return False
        with_context = start - self.pieces[start].get("before", 0)
        for number in range(start, end):
            self._show(number, with_context if self._fits(with_context, end) else start, end)
        return True

    def _show_from(self, number: int, limit: int | None = None) -> None:
        """Have one piece shown with as much of what follows it as fits."""
        limit = limit or len(self.pieces)
        start, end = number - self.pieces[number].get("before", 0), number + 1
        while end < limit and self._fits(start, end + 1):
            end += 1
        self._show(number, start, end)
        if end < limit:
            self.pieces[number]["continues"] = True

    def _show(self, number: int, start: int, end: int) -> bool:
        if not self._fits(start, end):
            return False
        piece = self.pieces[number]
        piece.pop("before", None)
        piece.pop("after", None)
        if start < number:
            piece["before"] = number - start
        if end > number + 1:
            piece["after"] = end - number - 1
        return True
