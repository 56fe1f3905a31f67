"""This reads HTML as blocks. Markdown, reStructuredText and office documents arrive in that form too."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from lxml import etree

from ..blocks import BULLET, MINOR_LEVEL, Block, Code, Heading, Item, ItemList, Link, Paragraph, Row, Section, texts_of
from ..gaps import gap
from ..mail import is_attribution
from ..notices import UnreadableError
from ..prose import FIELD, HARD_BREAK, SENTENCE_END, as_lead_in, is_question, tidy
from .lists import numeral
from .looks import caret
from .tables import spread, table_blocks
from .visible import TERM, Element, keep_visible, mark_footnotes, remove_contents

_HEADINGS = {f"h{level}": level for level in range(MINOR_LEVEL + 1)}  # The Word reader gives a title as h0.
_CONTAINERS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "p"),
    *("section", "summary", "td", "th", "tr"),
}
_STRUCTURES = {*_HEADINGS, "pre", "ul", "ol", "dl", "table"}
_LABEL_CLASS = re.compile(r"(?:admonition|alert|topic)-title")
_STATEMENT = re.compile(r"[.!:：。]$|: |[$£€%]")  # Bold words that state something are no heading.
# A <br> that only wraps a long line in mid-sentence.
_WRAPPING_BREAK = re.compile(rf"{HARD_BREAK}(?<=[^\n{HARD_BREAK}]{{50}}[\w,]{HARD_BREAK})(?=\s*[a-z]+[ ,.])")
_LONGEST_BOLD_HEADING = 80
_PLAIN_TEXT = etree.XPath(".//img | .//text()[normalize-space()][not(ancestor::b or ancestor::strong)]")
_DEEPEST_IN_SECTION = 5  # DocBook puts a heading three elements deep into its section.


def html_blocks(html: str) -> list[Block]:
    """Read HTML that was made from another format. `data-line` gives an element's place in that file."""
    mark_footnotes(page := parse(html))
    keep_visible(page)
    remove_contents(page)
    return Walker(lambda element: _number(element, "data-line", 0)).blocks_in(page)


def parse(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser would drop whatever follows the end of the page, where a browser shows it.
    page = etree.fromstring(re.sub(r"(?i)</(?:body|html)>", "", html).encode(errors="replace") or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise UnreadableError(f"the markup cannot be followed ({fatal[0].message.strip()}).")
    return etree.Element("html") if page is None else page


class Walker:
    """A walker gathers loose text into paragraphs, between the elements that have a structure of their own."""

    def __init__(self, place_of: Callable[[Element], int], place: int = 0) -> None:
        self.place_of = place_of
        self.place = place
        self.blocks: list[Block] = []
        self.texts: list[str] = []
        self.bold_opening = ""

    def blocks_in(self, element: Element) -> list[Block]:
        walker = Walker(self.place_of, self.place_of(element) or self.place)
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
        term = tag == TERM and element.get("title")
        if tag in _STRUCTURES or tag in _CONTAINERS or term:
            self._end_paragraph()
            self.place = self.place_of(element) or self.place
        if tag in _STRUCTURES:
            self.blocks += self._structure(element)
        elif term:
            self.blocks.append(Section("term", term, self.blocks_in(element), self.place))
        elif tag == "blockquote" and (element.get("type") == "cite" or is_attribution(self.blocks[-1:])):
            self.blocks.append(Section("reply", "", self.blocks_in(element)))
        elif tag in _CONTAINERS and _is_asked(element):
            self.blocks.append(Heading(f"Q: {self._text_in(element)}", MINOR_LEVEL, self.place, _link(element)))
        elif tag in _CONTAINERS:
            self._visit_children(element)
            if tag in ("summary", "caption", "th") or _LABEL_CLASS.search(element.get("class", "")):
                label = "".join(self.texts).strip()
                self.texts, self.bold_opening = [as_lead_in(label)], label if is_question(label) else self.bold_opening
            self._end_paragraph()
        elif tag == "br":
            self._write(HARD_BREAK)
        elif tag in ("code", "kbd", "tt") and not len(element):  # A star in code cites no footnote.
            self._write((element.text or "").replace("*", "*\N{ZERO WIDTH SPACE}"))
        elif tag == "img":
            self._write_picture(element)
        else:
            opens_paragraph = not self.texts
            if tag == "sup":
                self._write(caret("".join(element.itertext())))
            self._visit_children(element)
            if opens_paragraph and tag in ("b", "strong"):
                self.bold_opening = "".join(self.texts).strip()

    def _write(self, text: str | None) -> None:
        if text and (self.texts or text.strip()):
            self.texts.append(text)

    def _write_picture(self, picture: Element) -> None:
        """Write a picture's words if it stands within a sentence or opens an item. Any other is a figure."""
        before, alt = "".join(self.texts[-3:]).strip(" \n"), picture.get("alt")
        is_within = before and not (SENTENCE_END.search(before) or before.endswith(HARD_BREAK))
        opens_item = alt and not before and picture.getparent().tag == "li" and (picture.tail or "").strip()
        if (is_within or opens_item) and next(picture.iterancestors(*_HEADINGS), None) is None:
            self._write(gap("picture") if alt is None else alt and f" {alt} ")

    def _end_paragraph(self) -> None:
        text, bold = _WRAPPING_BREAK.sub(" ", "".join(self.texts).strip()), self.bold_opening
        self.texts, self.bold_opening = [], ""
        is_title = bold == text and len(bold) <= _LONGEST_BOLD_HEADING and not _STATEMENT.search(bold)
        if bold and (is_question(bold) or is_title):
            self.blocks.append(Heading(bold, MINOR_LEVEL, self.place))
            text = text.removeprefix(bold).strip()
        if all(map(FIELD.match, text.split("\n"))):
            text = text.replace("\n", f"{HARD_BREAK}\n")
        if text:
            self.blocks.append(Paragraph(text, self.place))

    def _structure(self, element: Element) -> list[Block]:
        match element.tag:
            case "pre":
                for line_break in element.iter("br"):
                    line_break.tail = f"\n{line_break.tail or ''}"
                return [Code("".join(element.itertext()), self.place)]
            case "ul" | "ol":
                items = list(self._items(element))
                return [*self._loose(element.text), *[ItemList(items)] * bool(items)]
            case "dl":
                return list(self._definitions(element))
            case "table":
                return self._table(element)
        text = self._text_in(element)
        return [Heading(text, _HEADINGS[element.tag], self.place, _link(element))] if text else []

    def _text_in(self, element: Element) -> str:
        return tidy(" ".join(texts_of(self.blocks_in(element))) if len(element) else element.text or "")

    def _items(self, element: Element) -> Iterator[Item]:
        step = -1 if "reversed" in element.attrib else 1
        number = _number(element, "start", len(element.findall("li")) if step < 0 else 1)
        style = element.get("type") or f"{element.get('style', '')} {element.get('class', '')}"
        item = None
        for child in element:
            if child.tag == "li" or item is None:
                number = _number(child, "value", number)
                marker = f"{numeral(number, style)}." if element.tag == "ol" else BULLET
                item = Item(tidy(child.get("data-marker", marker)), list(map(_unheaded, self.blocks_in(child))))
                number += step
                yield item
            else:  # Editors put an inner list after its item, not into it.
                item.blocks.extend(self._structure(child) if child.tag in _STRUCTURES else self.blocks_in(child))
            item.blocks.extend(self._loose(child.tail))

    def _loose(self, text: str | None) -> list[Block]:
        """Keep the text between a list's items, which is not valid HTML but which browsers show."""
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
                yield (section := Section("term", self._text_in(child), [], self.place_of(child), _link(child)))

    def _table(self, element: Element) -> list[Block]:
        lines = element.xpath("tr | */tr")
        cells = [[cell for cell in line if cell.tag in ("td", "th")] for line in lines]
        lays_out_page = next(element.iterdescendants("table", *_HEADINGS), None) is not None
        columns = max((sum(not _is_margin(cell, len(lines)) for cell in row) for row in cells), default=0)
        is_grid = (len(lines) > 1 or element.xpath("thead/tr")) and columns > 1
        if lays_out_page or any(map(_is_asked, lines)) or not is_grid:
            return self.blocks_in(element)

        grid = spread([self._cell(cell) for cell in row] for row in cells)
        rows = list(map(Row, grid, map(self.place_of, lines), map(_look, lines, cells)))
        captions = filter(None, map(self._text_in, element.findall("caption")))
        return [*(Paragraph(f"{caption.rstrip('.:')}:", self.place) for caption in captions), *table_blocks(rows)]

    def _cell(self, cell: Element) -> tuple[str, int, int]:
        """Give a cell's text, width and height. Where it has no words, its picture or icon is its value."""
        text = self._text_in(cell)
        if not text and len(cell):
            names = cell.xpath(".//@alt | .//@aria-label | .//@title")
            is_unnamed = cell.xpath(".//img[not(@alt)] | .//i[@class]")
            text = tidy(next(filter(None, names), gap("picture") if is_unnamed else ""))
        return text, _number(cell, "colspan", 1) or 1, _number(cell, "rowspan", 1) or 1


def _link(heading: Element) -> Link:
    """Take the heading's own anchor, one inside it, an empty one just before it, or that of what it opens."""
    holders = [heading, *heading.iter("a")]
    if (above := heading.getprevious()) is not None and not any(map(str.strip, above.itertext())):
        holders += above.iter("a")
    for outer in islice(heading.iterancestors(), _DEEPEST_IN_SECTION):
        first = next(child for child in outer if len(child) or (child.text or "").strip() or child is heading)
        if first is not heading or (outer.text or "").strip() or outer.tag in ("body", "main"):
            break
        holders.append(heading := outer)
    anchor = next(filter(None, (holder.get("id") or holder.get("name") for holder in holders)), "")
    return Link(anchor=anchor) if anchor else Link()


def _is_margin(cell: Element, rows: int) -> bool:
    """Tell whether a cell runs down a whole table with no words, as the one for the icon beside DocBook's notes."""
    return _number(cell, "rowspan", 1) >= rows > 1 and not "".join(cell.itertext()).strip()


def _is_asked(element: Element) -> bool:
    """Tell whether the page's classes call this a question, and the next element its answer."""
    answer = element.getnext()
    return "question" in element.get("class", "") and answer is not None and "answer" in answer.get("class", "")


def _unheaded(block: Block) -> Block:
    """Make a paragraph of bold words in a list item, since they head nothing but that item."""
    if isinstance(block, Heading) and block.level == MINOR_LEVEL and not is_question(block.text):
        return Paragraph(block.text, block.place)
    return block


def _number(element: Element, name: str, default: int) -> int:
    value = element.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _look(line: Element, cells: list[Element]) -> Literal["", "bold", "header"]:
    filled = [cell for cell in cells if len(cell) or (cell.text or "").strip()]
    if line.getparent().tag == "thead" or (len(filled) > 1 and all(cell.tag == "th" for cell in filled)):
        return "header"
    return "bold" if filled and all(cell.tag == "th" or not _PLAIN_TEXT(cell) for cell in filled) else ""
