"""HTML, which is also the form in which Markdown, reStructuredText and Word documents arrive."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from ..blocks import (
    BULLET,
    MINOR_LEVEL,
    TITLE_LEVEL,
    Block,
    Code,
    Document,
    Heading,
    Item,
    ItemList,
    Paragraph,
    Section,
    texts_of,
)
from ..notices import UnreadableError
from ..prose import FIELD, HARD_BREAK, SENTENCE_END, is_lead_in, is_question, tidy
from .grids import Cell, grid_table
from .menus import remove_menus
from .utf8 import read_utf8

Element: TypeAlias = etree._Element

_HEADINGS = {f"h{level}": level for level in range(TITLE_LEVEL, MINOR_LEVEL)}  # The Word reader gives a title as h0.
_UNSEEN = {"script", "style", "template", "noscript", "svg", "iframe", "title", "del", "s", "strike", "rt"}
_CONTAINERS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "option", "p"),
    *("section", "summary", "td", "th", "tr"),
}
_STRUCTURES = {*_HEADINGS, "pre", "ul", "ol", "dl", "table"}
_LABEL_CLASS = re.compile(r"(?:admonition|alert|topic)-title")
_STATEMENT = re.compile(r"[.!:：。]$|: |[$£€%]")  # Bold words that state something are no heading.
# A <br> that only wraps a long line in mid-sentence.
_WRAPPING_BREAK = re.compile(rf"{HARD_BREAK}(?<=[^\n{HARD_BREAK}]{{50}}[\w,]{HARD_BREAK})(?=\s*[a-z]+[ ,.])")
_LONGEST_BOLD_HEADING = 80


def read(file: Path) -> Document:
    page = _parse(read_utf8(file))
    title = tidy(page.findtext("head/title") or "")
    remove_menus(page)
    blocks = _Walker(lambda element: element.sourceline or 0).blocks_in(page)
    top_headings = [block for block in blocks if isinstance(block, Heading) and block.level == 1]
    if len(top_headings) == 1:  # Unlike the page's title, it comes without the site's name.
        title = top_headings[0].text
    return Document([Heading(title, TITLE_LEVEL), *blocks] if title and blocks else blocks)


def html_blocks(html: str, place: Callable[[Element], int] = lambda _: 0) -> list[Block]:
    """`place` gives an element's line in the file that the HTML was made from, or 0."""
    return _Walker(place).blocks_in(_parse(html))


def _parse(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser would drop whatever follows the end of the page, where a browser shows it.
    page = etree.fromstring(re.sub(r"(?i)</(?:body|html)>", "", html).encode(errors="replace") or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise UnreadableError(f"the markup cannot be followed ({fatal[0].message.strip()}).")
    return etree.Element("html") if page is None else page


class _Walker:
    """Gathers loose text into paragraphs, between the elements that have a structure of their own."""

    def __init__(self, place_of: Callable[[Element], int], place: int = 0) -> None:
        self.place_of = place_of
        self.place = place
        self.blocks: list[Block] = []
        self.texts: list[str] = []
        self.bold_opening = ""

    def blocks_in(self, element: Element) -> list[Block]:
        walker = _Walker(self.place_of, self.place_of(element) or self.place)
        walker._visit_children(element)
        walker._end_paragraph()
        return walker.blocks

    def _visit_children(self, element: Element) -> None:
        self._write(element.text)
        for child in element:
            self._visit(child)
            self._write(child.tail)

    def _visit(self, element: Element) -> None:
        tag = element.tag
        if tag in _STRUCTURES or tag in _CONTAINERS:
            self._end_paragraph()
            self.place = self.place_of(element) or self.place
        if tag in _STRUCTURES:
            self.blocks += self._structure(element)
        elif tag in _CONTAINERS and _is_asked(element):
            self.blocks.append(Heading(f"Q: {self._text_in(element)}", MINOR_LEVEL, self.place))
        elif tag in _CONTAINERS:
            self._visit_children(element)
            if tag in ("summary", "caption") or _LABEL_CLASS.search(element.get("class", "")):
                self._end_label()
            self._end_paragraph()
        elif tag == "br":
            self._write(HARD_BREAK)
        elif tag not in _UNSEEN:
            opens_paragraph = not self.texts
            if tag == "sup" and re.fullmatch(r"[-+−]?\d+|[a-z]", element.text or "") and self.texts:
                self._write("^")  # Or 2 to the 16th would read 216.
            self._visit_children(element)
            if opens_paragraph and tag in ("b", "strong"):
                self.bold_opening = "".join(self.texts).strip()

    def _write(self, text: str | None) -> None:
        if text and (self.texts or text.strip()):
            self.texts.append(text)

    def _end_label(self) -> None:
        label = "".join(self.texts).strip()
        if is_question(label):
            self.bold_opening = label
        elif label and not (is_lead_in(label) or SENTENCE_END.search(label)):
            self.texts = [f"{label}:"]

    def _end_paragraph(self) -> None:
        text, bold = _WRAPPING_BREAK.sub(" ", "".join(self.texts).strip()), self.bold_opening
        self.texts, self.bold_opening = [], ""
        is_title = bold == text and len(bold) <= _LONGEST_BOLD_HEADING and not _STATEMENT.search(bold)
        if bold and (is_question(bold) or is_title):
            self.blocks.append(Heading(bold, MINOR_LEVEL, self.place))
            text = text.removeprefix(bold).strip()
        if text:
            if all(map(FIELD.match, text.split("\n"))):
                text = text.replace("\n", f"{HARD_BREAK}\n")
            self.blocks.append(Paragraph(text, self.place))

    def _structure(self, element: Element) -> list[Block]:
        match element.tag:
            case "pre":
                return [Code(_code_text(element), self.place)]
            case "ul" | "ol":
                return [*self._loose(element.text), ItemList(list(self._items(element)))]
            case "dl":
                return list(self._definitions(element))
            case "table":
                return self._table(element)
        text = self._text_in(element)
        return [Heading(text, _HEADINGS[element.tag], self.place)] if text else []

    def _text_in(self, element: Element) -> str:
        return tidy(" ".join(texts_of(self.blocks_in(element))) if len(element) else element.text or "")

    def _items(self, element: Element) -> Iterator[Item]:
        start = element.get("start", "")
        number = int(start) if start.isdecimal() else 1
        item = None
        for child in element:
            if child.tag == "li" or item is None:
                item = Item(
                    f"{number}." if element.tag == "ol" else BULLET, list(map(_unheaded, self.blocks_in(child)))
                )
                number += 1
                yield item
            else:  # Editors put an inner list after its item, not into it.
                item.blocks.extend(self._structure(child) if child.tag in _STRUCTURES else self.blocks_in(child))
            item.blocks.extend(self._loose(child.tail))

    def _loose(self, text: str | None) -> list[Block]:
        """Text between a list's items is not valid HTML, but browsers show it."""
        return [Paragraph(text.strip(), self.place)] if text and text.strip() else []

    def _definitions(self, element: Element) -> Iterator[Block]:
        section = None
        for child in element.xpath("*[not(self::div)] | div/*"):
            if child.tag != "dt" and section is None:
                yield from self.blocks_in(child)
            elif section and child.tag != "dt":
                section.blocks += self.blocks_in(child)
            elif section and not section.blocks:
                section.name += f", {self._text_in(child)}"
            else:
                term = self._text_in(child)
                section = Section("question" if is_question(term) else "term", term, [], self.place_of(child))
                yield section

    def _table(self, element: Element) -> list[Block]:
        lines = element.xpath("tr | */tr")
        cells = [[cell for cell in line if cell.tag in ("td", "th")] for line in lines]
        lays_out_page = next(element.iterdescendants("table", *_HEADINGS), None) is not None
        if lays_out_page or any(map(_is_asked, lines)) or len(lines) < 2 or max(map(len, cells)) < 2:
            return self.blocks_in(element)

        header_rows = 0
        for line, row in zip(lines, cells, strict=True):
            if line.getparent().tag != "thead" and not all(map(_is_header_cell, row)):
                break
            header_rows += 1
        rows = (
            [Cell(self._text_in(cell), _span(cell, "colspan"), _span(cell, "rowspan")) for cell in row] for row in cells
        )
        captions = filter(None, map(self._text_in, element.findall("caption")))
        lead_ins = [Paragraph(f"{caption.rstrip('.:')}:", self.place) for caption in captions]
        return [*lead_ins, grid_table(rows, map(self.place_of, lines), header_rows)]


def _is_asked(element: Element) -> bool:
    """The page's classes call it a question, and the next element its answer. It may be worded as a statement."""
    answer = element.getnext()
    return "question" in element.get("class", "") and answer is not None and "answer" in answer.get("class", "")


def _unheaded(block: Block) -> Block:
    """Bold words at the start of a list item head nothing but that item."""
    if isinstance(block, Heading) and block.level == MINOR_LEVEL and not is_question(block.text):
        return Paragraph(block.text, block.place)
    return block


def _span(cell: Element, direction: str) -> int:
    span = cell.get(direction, "")
    return max(int(span), 1) if span.isdecimal() else 1


def _is_header_cell(cell: Element) -> bool:
    return cell.tag == "th" or not cell.xpath(".//text()[normalize-space()][not(ancestor::b or ancestor::strong)]")


def _code_text(element: Element) -> str:
    for line_break in element.iter("br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    return "".join(element.itertext())
