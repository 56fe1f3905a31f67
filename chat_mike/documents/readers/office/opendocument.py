"""This edits an OpenDocument file's XML to say just what it shows."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from ...gaps import gap
from ..symbols import in_font
from ..visible import Element
from .markup import NEW_SLIDE, RAISED, TITLE
from .package import HIDDEN_ROWS, Package, add, attribute, name_of, remove

_CONTENT = r"content\.xml"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"
_HIDING = {("display", "none"), ("display", "false"), ("is-hidden", "true")}
_HIDING |= {("visibility", value) for value in ("hidden", "collapse", "filter")}
_STRIKES = ("text-line-through-style", "text-line-through-type")
_RAISED_POSITION = re.compile(r"super|[1-9]")
_WIDEST_SHEET = 16_384


def edit(package: Package) -> list[str]:
    """Edit the file, and give the lines of a text's headers and footers."""
    styles, lists, fonts, page_styles = (
        {attribute(each, "name"): each for part in (r"styles\.xml", _CONTENT) for each in package.elements(part, kind)}
        for kind in ("style", "list-style", "font-face", "master-page")
    )
    looks = {name: _looks(name, styles) for name in styles}
    body = next(package.elements(_CONTENT, "body"))
    remove(body.iter("{*}notes", "{*}annotation", "{*}tracked-changes", "{*}table-of-content"))
    for table in body.iter("{*}table"):
        if any(_is_hidden(row) and any(row.itertext()) for row in table.iter("{*}table-row")):
            package.remarks.append((HIDDEN_ROWS, attribute(table, "name")))
        _empty_hidden_columns(table)
    used = list(page_styles)[:1]  # The first is in use, and any that the text names or goes on to.
    for element in list(body.iter("{*}*")):
        look = looks.get(attribute(element, "style-name"), {})
        used += filter(None, [look.get("master-page-name")])
        if not (_is_hidden(element) or _HIDING & look.items()):
            if name_of(element) == "table-cell" and look.get(_STRIKES[0], "none") != "none":
                spans = ((span, looks[attribute(span, "style-name")]) for span in element.iter("{*}span"))
                _empty(element, kept=[span for span, its in spans if "none" in map(its.get, _STRIKES)])
            _edit_text(element, look, attribute(fonts.get(look.get("font-name", "")), "font-family"))
        elif name_of(element) == "page":
            element.clear()
        elif name_of(element) not in ("table-column", "table-cell"):
            remove([element])
    _number_items(body, lists)
    for page in body.iter("{*}page"):
        etree.SubElement(add(page, "frame/text-box", at=0), f"{_TEXT}p").text = NEW_SLIDE
        page[0].set(f"{_PRESENTATION}class", "title")  # anydoc puts titles first.
    used += [attribute(page_styles.get(name), "next-style-name") for name in used]
    margins = (each for name in dict.fromkeys(used) for each in page_styles.get(name, ()) if not _is_hidden(each))
    lines = (line for margin in margins for line in margin.iter("{*}p") if line.find(".//{*}page-number") is None)
    return ["".join(line.itertext()) for line in lines] if name_of(body[0]) == "text" else []


def _is_hidden(element: Element) -> bool:
    return any((key.rpartition("}")[2], value) in _HIDING for key, value in element.items())


def _looks(name: str, styles: dict[str, Element]) -> dict[str, str]:
    """Give a style's properties, with those that it inherits. The name of each style on the way is a key too."""
    looks: dict[str, str] = {}
    while name not in looks and (style := styles.get(name)) is not None:
        own = {key.rpartition("}")[2]: value for part in (style, *style) for key, value in part.items()}
        looks, name = {name: ""} | own | looks, attribute(style, "parent-style-name")
    return looks


def _edit_text(element: Element, look: dict[str, str], font: str) -> None:
    if name_of(element) in ("fieldmark", "control"):  # A form's tick box or list.
        element.tail = f"{gap('object')} {element.tail or ''}"
    for line in element.iter("{*}p") if name_of(element) == "custom-shape" else ():  # It joins the text around it.
        line.text = f" {line.text or ''}"
    if element.text:
        element.text = in_font(element.text, font)
        if _RAISED_POSITION.match(look.get("text-position", "")):
            element.text = f"{RAISED}{element.text}{RAISED}"
    if "Title" in look and name_of(element) == "p":
        element.text = f"{TITLE}{element.text or ''}"


def _number_items(body: Element, styles: dict[str, Element]) -> None:
    """Write down each item's number. anydoc miscounts a list that goes on at a lower level after a paragraph."""
    reached: dict[str, list[int]] = {}
    for top in body.xpath(".//*[local-name() = 'list'][not(ancestor::*[local-name() = 'list'])]"):
        style = attribute(top, "style-name")
        starts = {attribute(level, "level"): attribute(level, "start-value") for level in styles.get(style, ())}
        goes_on = attribute(top, "continue-list") or (style if attribute(top, "continue-numbering") == "true" else None)
        numbers = reached[style] = reached[attribute(top, "id")] = reached.get(goes_on, []) if goes_on else []
        for item in top.iter("{*}list-item"):
            level = len(list(item.iterancestors("{*}list")))
            if len(numbers) < level:
                numbers.append(int(starts.get(str(level)) or 1))
            elif not (len(item) and name_of(item[0]) == "list"):
                numbers[level - 1 :] = [numbers[level - 1] + 1]
            numbers[-1] = int(attribute(item, "start-value") or numbers[-1])
            item.set(f"{_TEXT}start-value", str(numbers[min(level, len(numbers)) - 1]))


def _empty_hidden_columns(table: Element) -> None:
    columns = _spans(table.iter("{*}table-column"))
    hidden = {number for column, span in columns if _is_hidden(column) for number in span[:_WIDEST_SHEET]}
    for row in table.iter("{*}table-row") if hidden else ():
        for cell, span in _spans(row.iterchildren("{*}*")):
            if span[0] in hidden and span[-1] in hidden:
                _empty(cell)


def _empty(cell: Element, kept: Iterable[Element] = ()) -> None:
    for line in cell:
        line.clear()
    for span in kept:
        span.tail = " "
        cell[-1].append(span)
    for key in [key for key in cell.attrib if "value" in key]:
        del cell.attrib[key]


def _spans(elements: Iterator[Element]) -> Iterator[tuple[Element, range]]:
    """Give each column or cell with the columns that it stands for."""
    start = 0
    for element in elements:
        yield element, (span := range(start, start + int(attribute(element, "number-columns-repeated", "1"))))
        start = span.stop
