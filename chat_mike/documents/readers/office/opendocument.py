"""This edits an OpenDocument file's XML to say just what it shows."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from ...gaps import gap
from ..looks import BLACK, UNKNOWN, WHITE, Look, are_alike
from ..visible import Element, show_own_text
from .markup import BOLD, NEW_SLIDE, TITLE
from .package import HIDDEN_ROWS, Package, add, attribute, name_of, remove
from .shapes import Box, Shape, black_out, on_screen

_CONTENT = r"content\.xml"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"
_HIDING = {("display", "none"), ("display", "false"), ("is-hidden", "true")}
_HIDING |= {("visibility", value) for value in ("hidden", "collapse", "filter")}
_RAISED_POSITION = re.compile(r"super|[1-9]")
_BACKDROP = re.compile(rb'run-through="background"|<style:background-image [^>]*href|:color-scale|:data-bar')
_CENTIMETRES = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}
_WIDEST_SHEET = 16_384

Properties = dict[str, str]


def edit(package: Package) -> list[list[str]]:
    """Edit the file, and give the runs in each line of a text's headers and footers."""
    styles, body = _Styles(package), next(package.elements(_CONTENT, "body"))
    remove(body.iter("{*}notes", "{*}annotation", "{*}tracked-changes", "{*}table-of-content"))
    for table in body.iter("{*}table"):
        if any(_is_hidden(row) and any(row.itertext()) for row in table.iter("{*}table-row")):
            package.remarks.append((HIDDEN_ROWS, attribute(table, "name")))
        _apply_columns(table)
    for slide in body.iter("{*}page"):
        _edit_slide(slide, styles)
    for patch in body.iter("{*}rect", "{*}custom-shape"):
        style = styles.of(patch)
        floats = (style.get("wrap"), style.get("run-through")) == ("run-through", "foreground")
        _, box, _, fill = _shape(patch, style)
        is_box = name_of(patch) == "rect" or "rect" in attribute(patch.find("{*}enhanced-geometry"), "type")
        if floats and is_box and box and are_alike(fill, BLACK) and not any(patch.itertext()):
            black_out(patch, box[1] * (style.get("vertical-rel") == "paragraph"), *box[2:])
    masters = styles.masters_in_use(body) if name_of(body[0]) == "text" else []
    fills = {_paper(_properties(part), WHITE) for master in masters for part in styles.layout(master).iter()}
    is_plain = fills <= {WHITE, "#ffffff"} and not any(map(_BACKDROP.search, package.parts.values()))
    for part in [body, *masters] if name_of(body[0]) != "presentation" else ():
        _edit(part, Look(paper=WHITE if is_plain else UNKNOWN), styles)
    _number_items(body, styles.lists)
    lines = (line for master in masters for line in master.iter("{*}p") if line.find(".//{*}page-number") is None)
    return [list(line.itertext()) for line in lines]


class _Styles:
    def __init__(self, package: Package) -> None:
        parts = [*package.trees(r"styles\.xml"), *package.trees(_CONTENT)]
        styles, self.lists, self.fonts, self.masters, self._layouts = (
            {attribute(each, "name"): each for part in parts for each in part.iter(f"{{*}}{kind}")}
            for kind in ("style", "list-style", "font-face", "master-page", "page-layout")
        )
        self._resolved = {name: _inherited(name, styles) for name in styles}

    def of(self, element: Element | None) -> Properties:
        return self._resolved.get(attribute(element, "style-name"), {})

    def layout(self, master: Element | None) -> Element:
        return self._layouts.get(attribute(master, "page-layout-name"), etree.Element("none"))

    def masters_in_use(self, body: Element) -> list[Element]:
        """Give the first style of page, and any that the text names or goes on to."""
        used = [*list(self.masters)[:1], *(self.of(each).get("master-page-name", "") for each in body.iter("{*}*"))]
        used += [attribute(self.masters.get(name), "next-style-name") for name in used]
        return [self.masters[name] for name in dict.fromkeys(used) if name in self.masters]


def _properties(*elements: Element) -> Properties:
    """Give the attributes by their plain names. LibreOffice's own would be taken for the standard's."""
    items = ((key, value) for each in elements for key, value in each.items() if "loext" not in key)
    found = {key.rpartition("}")[2]: value for key, value in items if value != "transparent"}
    if "true" in (found.get("use-window-font-color"), found.get("text-outline")):
        found["color"] = UNKNOWN
    if strike := found.get("text-line-through-style") or found.get("text-line-through-type"):
        found["strike"] = strike
    return found


def _inherited(name: str, styles: dict[str, Element]) -> Properties:
    """Give a style's properties, with those that it inherits. The name of each style on the way is a key too."""
    found: Properties = {}
    while name not in found and (style := styles.get(name)) is not None:
        found, name = {name: ""} | _properties(style, *style) | found, attribute(style, "parent-style-name")
    return found


def _is_hidden(element: Element) -> bool:
    return bool(_HIDING & _properties(element).items())


def _paper(style: Properties, below: str) -> str:
    """Give the colour of a fill. It is unknown if it is graded, a picture, translucent or set by a condition."""
    fill = style.get("fill", "none")
    is_opaque = style.get("opacity", "100%") == "100%" and style.get("background-transparency", "0%") == "0%"
    if fill not in ("none", "solid") or not is_opaque or "apply-style-name" in style:
        return UNKNOWN
    return style.get("fill-color", UNKNOWN) if fill == "solid" else style.get("background-color", below)


def _edit(element: Element, outer: Look, styles: _Styles) -> None:
    name, style = name_of(element), styles.of(element)
    is_hidden = _is_hidden(element) or bool(_HIDING & style.items())
    if is_hidden and name not in ("table-column", "table-cell"):
        remove([element])
        return
    if name == "note" or attribute(element, "anchor-type") or attribute(element, "end-cell-address"):
        outer = Look()  # It stands apart from the text that holds it.
    look = Look(
        ink=style.get("color", outer.ink),
        paper=_paper(style, outer.paper),
        font=attribute(styles.fonts.get(style.get("font-name", "")), "font-family", outer.font),
        is_struck=style["strike"] != "none" if "strike" in style else outer.is_struck,
        is_raised=bool(_RAISED_POSITION.match(style.get("text-position", "super" if outer.is_raised else ""))),
    )
    for child in list(element.iterchildren("{*}*")):
        _edit(child, look, styles)
    show_own_text(element, look)
    if name in ("fieldmark", "control"):  # A form's tick box or list.
        element.tail = f"{gap('object')} {element.tail or ''}"
    elif name == "p" and "Title" in style:
        element.text = f"{TITLE}{element.text}"
    elif name == "p" and name_of(element.getparent()) == "custom-shape":  # It joins the text around it.
        element.text = f" {element.text}"
    elif name == "table-cell" and len(element):
        _edit_cell(element, style)


def _edit_cell(cell: Element, style: Properties) -> None:
    """anydoc would read the value of a cell that shows nothing, and miss that a cell is bold."""
    for key in [key for key in cell.attrib if "value" in key]:
        del cell.attrib[key]
    for line in cell.iterchildren("{*}p") if style.get("font-weight") == "bold" else ():
        line.text = f"{BOLD}{line.text}"


def _edit_slide(slide: Element, styles: _Styles) -> None:
    if _HIDING & styles.of(slide).items():
        slide.clear()
    master = styles.masters.get(attribute(slide, "master-page-name"), etree.Element("none"))
    background = _paper(styles.of(slide), _paper(styles.of(master), WHITE))
    size = _properties(*styles.layout(master))
    screen = _box(["0cm", "0cm", size.get("page-width", ""), size.get("page-height", "")])
    decoration = [part for part in master if not attribute(part, "class") and name_of(part) != "notes"]
    shapes = [_shape(part, styles.of(part)) for part in (*decoration, *slide)]
    for shape, paper in on_screen(slide, shapes, screen, background):
        _edit(shape, Look(paper=paper), styles)
    etree.SubElement(add(slide, "frame/text-box", at=0), f"{_TEXT}p").text = NEW_SLIDE
    slide[0].set(f"{_PRESENTATION}class", "title")  # anydoc puts titles first.


def _shape(part: Element, style: Properties) -> Shape:
    is_filled = bool(style) and style.get("fill", "none" if name_of(part) == "frame" else "solid") != "none"
    is_picture = name_of(part) == "frame" and part.find("{*}text-box") is None  # Or a table or a chart.
    is_painted = is_filled or is_picture or name_of(part) in ("g", "a")  # A group, or a link around a shape.
    box = _box([attribute(part, key) for key in ("x", "y", "width", "height")])
    return Shape(part, box, is_painted, _paper(style, UNKNOWN) if name_of(part) != "frame" else UNKNOWN)


def _box(lengths: list[str]) -> Box:
    is_known = all(length[-2:] in _CENTIMETRES for length in lengths)
    return [float(length[:-2]) * _CENTIMETRES[length[-2:]] for length in lengths] if is_known else []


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


def _apply_columns(table: Element) -> None:
    """Empty the cells of hidden columns, and give each other cell its column's style if it has none."""
    spans = _spans(table.iter("{*}table-column"))
    columns = list(islice((column for column, span in spans for _ in span), _WIDEST_SHEET))
    for row in table.iter("{*}table-row"):
        for cell, span in _spans(row.iterchildren("{*}*")):
            own = columns[span.start : span.stop] if len(cell) else []
            for line in cell if own and all(map(_is_hidden, own)) else ():
                line.clear()
            style = _properties(*own[:1], row).get("default-cell-style-name")
            if style and not attribute(cell, "style-name"):
                cell.set(f"{_TABLE}style-name", style)


def _spans(elements: Iterator[Element]) -> Iterator[tuple[Element, range]]:
    """Give each column or cell with the columns that it stands for."""
    start = 0
    for element in elements:
        yield element, (span := range(start, start + int(attribute(element, "number-columns-repeated", "1"))))
        start = span.stop
