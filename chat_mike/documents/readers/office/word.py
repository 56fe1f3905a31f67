"""A Word document's XML, edited to say just what the page shows."""

import re
from collections.abc import Iterator

from lxml import etree

from ...gaps import gap
from ..symbols import in_font, tick
from ..visible import Element
from .markup import RAISED, TITLE
from .package import Package, add, attribute, name_of, remove

_PAGE_NUMBER = re.compile(r"(?i)(?:page|of|\b\d{1,3}\b|\W)*+")
_DEEPEST_STYLE = 20  # Styles could be based on each other in a circle.


def edit(package: Package) -> list[str]:
    """Gives the lines of the headers and footers, which anydoc leaves out."""
    styles = _Styles(package)
    for part in package.trees(r"word/(?:document|footnotes|endnotes|header|footer)\d*\.xml"):
        remove(row for row in part.iter("{*}tr") if row.find("{*}trPr/{*}del") is not None)
        for paragraph in list(part.iter("{*}p")):
            _edit_paragraph(paragraph, styles)
        for table in part.iter("{*}tbl"):
            _embolden_header(table, styles)
        for chunk in list(part.iter("{*}altChunk")):  # A file of another format, which Word shows in its place.
            add(chunk.getparent(), "p/r/t", gap("object"), at=chunk.getparent().index(chunk))
    lines = (
        "".join(text.text or " " for text in paragraph.iter("{*}t", "{*}tab", "{*}br")).strip()
        for part in package.trees(r"word/(?:head|foot)er\d*\.xml")
        for paragraph in part.iter("{*}p")
    )
    return [re.sub(f"[{RAISED}{TITLE}]", "", line) for line in lines if not _PAGE_NUMBER.fullmatch(line)]


class _Styles:
    def __init__(self, package: Package) -> None:
        styles = (style for part in package.trees(r"word/styles\.xml") for style in part.iter("{*}style"))
        self._by_id = {attribute(style, "styleId"): style for style in styles}

    def named_by(self, reference: Element | None) -> Iterator[Element]:
        """A style, and those that it is based on."""
        for _ in range(_DEEPEST_STYLE):
            if reference is None or (style := self._by_id.get(attribute(reference, "val"))) is None:
                return
            yield style
            reference = style.find("{*}basedOn")


def _looks(owners: list[Element]) -> dict[str, Element]:
    """The properties of text, each from the first owner that sets it."""
    return {name_of(each): each for owner in reversed(owners) for each in owner.iterfind("{*}rPr/{*}*")}


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _edit_paragraph(paragraph: Element, styles: _Styles) -> None:
    inherited = list(styles.named_by(paragraph.find("{*}pPr/{*}pStyle")))
    style = attribute(inherited[0].find("{*}name"), "val").lower() if inherited else ""
    usual = _looks(inherited)
    for run in [run for run in paragraph.iter("{*}r") if next(run.iterancestors("{*}p")) is paragraph]:
        looks = usual | _looks([run, *styles.named_by(run.find("{*}rPr/{*}rStyle"))])
        if style.startswith("toc") or any(_is_on(looks.get(name)) for name in ("vanish", "strike", "dstrike")):
            remove(child for child in run if name_of(child) not in ("rPr", "fldChar", "instrText"))
        else:
            _edit_run(run, looks)
    has_text = any(text.text for text in paragraph.iter("{*}t"))
    if style == "title" and has_text:
        add(paragraph, "r/t", TITLE)
    mark = usual | _looks(paragraph.findall("{*}pPr"))
    is_gone = _is_on(mark.get("vanish")) or "del" in mark or "moveFrom" in mark
    if is_gone and not has_text:  # It takes no number.
        paragraph.clear()


def _edit_run(run: Element, looks: dict[str, Element]) -> None:
    font = attribute(looks.get("rFonts"), "ascii")
    for child in list(run):
        match name_of(child):
            case "t":
                text = in_font(child.text or "", font)
            case "sym":
                text = in_font(chr(int(attribute(child, "char"), 16)), attribute(child, "font"))
            case "noBreakHyphen":
                text = "-"
            case "object":  # An embedded sheet, or an equation of the old editor.
                text = gap("object")
            case "fldChar" if choice := _choice(child):
                add(run.getparent(), "r/t", choice, at=run.getparent().index(run))
                continue
            case _:
                continue
        if name_of(child) != "t":
            child.clear()
            child.tag = etree.QName(etree.QName(run).namespace, "t")
        child.text = f"{RAISED}{text}{RAISED}" if attribute(looks.get("vertAlign"), "val") == "superscript" else text


def _choice(field: Element) -> str:
    """The tick boxes and drop-down lists of older forms store only their state."""
    if (box := field.find("*/{*}checkBox")) is not None:
        return tick(_is_on(next(iter(box.findall("{*}checked") + box.findall("{*}default")), None)))
    entries = field.findall("*/{*}ddList/{*}listEntry")
    chosen = int(attribute(field.find("*/{*}ddList/{*}result"), "val", "0"))
    return attribute(entries[chosen], "val") if chosen < len(entries) else ""


def _embolden_header(table: Element, styles: _Styles) -> None:
    """A header is marked to repeat on each page, or is set off by the table's style."""
    rows, look = table.findall("{*}tr"), table.find("{*}tblPr/{*}tblLook")
    uses_style = attribute(look, "firstRow") in ("1", "true") or int(attribute(look, "val", "0"), 16) & 0x20
    is_styled = uses_style and any(
        attribute(part, "type") == "firstRow"
        for style in styles.named_by(table.find("{*}tblPr/{*}tblStyle"))
        for part in style.iter("{*}tblStylePr")
    )
    for number, row in enumerate(rows):
        if _is_on(row.find("{*}trPr/{*}tblHeader")) or (is_styled and not number):
            for run in row.iter("{*}r"):
                remove(run.findall("{*}rPr"))
                add(run, "rPr/b", at=0)
