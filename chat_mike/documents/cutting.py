"""This cuts blocks into pieces, and records with each piece what it cannot be understood without."""

import re
import textwrap
from dataclasses import dataclass, field, replace

from . import prose
from .blocks import BULLET, BULLETS, Block, Code, Document, ItemList, Link, Paragraph, Section, Table, texts_of
from .contents import CONTENTS_HEADING
from .footnotes import move_notes
from .mail import with_replies
from .outline import outline
from .passages import Binder
from .pieces import Kind, Piece, check_count
from .prose import MAX_PIECE_CHARACTERS, SENTENCE_END, is_lead_in, is_question, split_sentences, without_control_codes
from .rows import describe_rows
from .titles import join_headings, shortened

_LONGEST_SHORT_LIST = 15  # Items. In a longer list, people ask for one of them.
_NOTES_HEADING = re.compile(r"(?i)(?:foot|end)?notes|references")
# All the rest if it fits; or else up to a blank line, a line's end, or the limit.
_CODE_CHUNK = re.compile(
    rf"(?s).{{1,{MAX_PIECE_CHARACTERS}}}\Z|.{{{MAX_PIECE_CHARACTERS // 3},{MAX_PIECE_CHARACTERS}}}(?=\n\n)"
    rf"|.{{1,{MAX_PIECE_CHARACTERS}}}(?=\n)|.{{{MAX_PIECE_CHARACTERS}}}"
)


@dataclass(frozen=True)
class _Setting:  # Where a block stands.
    headings: tuple[str, ...] = ()
    title: str = ""
    shown_heading: str = ""
    replies: str = ""  # What later mails said of the one that is quoted here.
    under: int | None = None
    indent: str = ""
    link: Link = field(default_factory=Link)


def cut_into_pieces(document: Document, name: str, source: str) -> list[Piece]:
    """Cut a document into pieces. `name` becomes its title if it has none of its own."""
    move_notes(document)
    cutter = _Cutter(document, source)
    cutter.add_blocks(outline(with_replies(document.blocks), name), _Setting())
    return cutter.pieces


class _Cutter(Binder):
    def __init__(self, document: Document, source: str) -> None:
        super().__init__()
        self.unit, self.source = document.unit, source

    def add_blocks(self, blocks: list[Block], setting: _Setting) -> None:
        sentence_above: int | None = None
        for block in blocks:
            start = len(self.pieces)
            is_led = sentence_above is not None and _leads(self.pieces[sentence_above]["text"], block)
            lead_in = sentence_above if is_led else None
            inner = replace(setting, under=lead_in) if is_led else setting
            match block:
                case Section("reply"):
                    self.add_blocks(block.blocks, replace(setting, replies=block.name or setting.replies))
                case Section():
                    self._add_section(block, setting)
                case Paragraph():
                    self._add_paragraph(block, inner)
                case Code():
                    self._add_code(block, _headed(inner), lead_in)
                case ItemList():
                    self._add_list(block, _headed(inner), lead_in)
                case Table():
                    for text, place in describe_rows(block):
                        self._add(text, inner, place, f"\n{setting.indent}", "row")
            if len(self.pieces) > start:
                if lead_in is not None:
                    self.show_onwards(lead_in, len(self.pieces))
                sentence_above = len(self.pieces) - 1 if isinstance(block, Paragraph) else None

    def _add_section(self, section: Section, outer: _Setting) -> None:
        start = len(self.pieces)
        name, role = shortened(section.name), "question" if is_question(section.name) else section.role
        inner = replace(_under_heading(outer, name, role), link=outer.link | section.link)
        as_text = Paragraph(section.name, section.place, is_whole=True)
        if name != section.name and outer.headings:  # The title holds only its beginning.
            self._add_paragraph(as_text, replace(inner, shown_heading=""))
        body = len(self.pieces)
        self.add_blocks(section.blocks, inner)

        if len(self.pieces) == start and not (CONTENTS_HEADING.fullmatch(name) or _NOTES_HEADING.fullmatch(name)):
            self._add_paragraph(as_text, outer if outer.headings else inner)
        elif len(self.pieces) > body and self.pieces[body]["title"] == inner.title:
            if role == "question" and prose.YES_OR_NO.match(self.pieces[body]["text"]):
                self.pieces[body].setdefault("heading", name)
            is_bound = role == "question" and self.bind(body)
            if role != "heading" and not is_bound:
                last = body  # The opening paragraph of a long answer or a definition stands for the whole.
                while last + 1 < len(self.pieces) and "prefix" not in self.pieces[last + 1]:
                    last += 1
                self.show_onwards(body, self.passage_end(last))
            if body > start:
                self.show_onwards(body - 1, self.passage_end(body))

    def _add_paragraph(self, paragraph: Paragraph, setting: _Setting) -> None:
        sentences = split_sentences(paragraph.text, paragraph.is_whole)
        for position, (text, newlines_before, starts_line) in enumerate(sentences):
            prefix = f"\n\n{setting.indent}" if not position else f"\n{setting.indent}" if starts_line else " "
            self._add(text, setting, paragraph.place and paragraph.place + newlines_before, prefix)
            if len(self.pieces) > 1:
                self._lean_back(opens_paragraph=not position)
            if setting.under is not None and not setting.indent:  # Only the first sentence completes a lead-in.
                setting = replace(setting, under=None)

    def _lean_back(self, opens_paragraph: bool) -> None:
        """Show the last sentence with the one that it refers to, and that one with it if it answers or qualifies it."""
        above, piece = self.pieces[-2:]
        follows_code = above.get("kind") == "code"
        if opens_paragraph and not follows_code and ("kind" in above or "under" in piece):
            return
        answers = not opens_paragraph and is_question(above["text"])
        if answers or prose.LEANS_BACK.match(piece["text"]) or (follows_code and piece["text"][0].islower()):
            show = self.bind if answers or prose.QUALIFIES.match(piece["text"]) else self.show_back_to
            if not show(self.passage_start(len(self.pieces) - 2)):
                show(len(self.pieces) - 2)

    def _add_code(self, code: Code, setting: _Setting, lead_in: int | None) -> None:
        start = len(self.pieces)
        lines = (line.rstrip() for line in without_control_codes(code.text).splitlines())
        place = code.place
        for chunk in _CODE_CHUNK.findall(textwrap.dedent("\n".join(lines)).strip("\n")):
            if chunk.strip():
                self._add(chunk.lstrip("\n"), setting, place, "\n", "code")
            if place and self.unit == "line":
                place += chunk.count("\n")
        for piece in self.pieces[start:-1]:
            piece["continues"] = True
        if len(self.pieces) > start:
            self.bind(start if lead_in is None else lead_in)

    def _add_list(self, block: ItemList, setting: _Setting, lead_in: int | None) -> None:
        start = len(self.pieces)
        for marker, blocks in block.items:
            self._add_item(BULLET if marker in BULLETS else marker, blocks, setting)
        if len(self.pieces) == start:
            return
        is_one_thought = (lead_in is not None or _needs_lead_in(block)) and len(block.items) <= _LONGEST_SHORT_LIST
        is_bound = is_one_thought and self.bind(start if lead_in is None else lead_in)
        if not is_bound and block.items[0].marker not in BULLETS:
            self.show_onwards(start, len(self.pieces))

    def _add_item(self, marker: str, blocks: list[Block], setting: _Setting) -> None:
        start = len(self.pieces)
        self.add_blocks(blocks, replace(setting, indent=setting.indent + " " * len(f"{marker} ")))
        if len(self.pieces) == start:
            return
        for distance, piece in enumerate(self.pieces[start:]):
            piece.setdefault("kind", "item")
            hangs_within = piece.get("under", distance + 1) <= distance
            if distance and not hangs_within and self.share_title(start, start + distance):
                piece["under"] = distance
        if self.pieces[start]["kind"] != "code" or marker != BULLET:
            self.pieces[start]["prefix"] = f"\n{setting.indent}{marker} "
        if not self.bind(start):
            self.show_onwards(start, len(self.pieces))

    def _add(self, text: str, setting: _Setting, place: int, prefix: str, kind: Kind | None = None) -> None:
        check_count(len(self.pieces) + 1)
        piece = Piece(title=setting.title, text=text, source=self.source, **setting.link)
        if place:
            piece[self.unit] = place
        if kind:
            piece["kind"] = kind
        if prefix != " ":
            piece["prefix"] = prefix
        if heading := (setting.replies + setting.shown_heading).strip():
            piece["heading"] = heading
        if setting.under is not None:
            piece["under"] = len(self.pieces) - setting.under
        self.append(piece)


def _leads(sentence: str, block: Block) -> bool:
    match block:
        case ItemList() if _needs_lead_in(block):
            return True
        case ItemList() | Table():
            return not SENTENCE_END.search(sentence) or bool(prose.ANNOUNCES.search(sentence))
        case Paragraph():
            return is_lead_in(sentence)
    return isinstance(block, Code)


def _needs_lead_in(block: ItemList) -> bool:
    """Tell whether most items are steps or fragments, which make no sense without the sentence above them."""
    needs = [mark not in BULLETS or not SENTENCE_END.search(next(texts_of(rest), "")) for mark, rest in block.items]
    return 2 * sum(needs) > len(needs)


def _under_heading(outer: _Setting, name: str, role: str) -> _Setting:
    headings = (*outer.headings, name)
    shown = [outer.shown_heading] if prose.RESTRICTS.search(outer.shown_heading) else []
    if shown or role == "term" or (role == "heading" and outer.headings and prose.RESTRICTS.search(name)):
        shown.append(name)
    return _Setting(headings, join_headings(headings), join_headings(shown), outer.replies)


def _headed(setting: _Setting) -> _Setting:
    """Have a list or code shown under its heading if it has no lead-in. A document's title seldom says enough."""
    if setting.under is not None or setting.indent or setting.shown_heading:
        return setting
    is_telling = len(setting.headings) > 1 or prose.RESTRICTS.search(setting.title)
    return replace(setting, shown_heading=setting.headings[-1]) if is_telling else setting
