"""This edits a Word document's XML to say just what the page shows."""

from collections.abc import Iterator
from copy import copy

from lxml import etree

from ...gaps import gap
from ..looks import BLACK, UNKNOWN, WHITE, Look, are_alike
from ..symbols import tick
from ..visible import Element
from .markup import BOLD, TITLE
from .package import YES, Package, add, attribute, name_of, remove, theme_colours
from .shapes import black_out

_EMU_A_CM = 360_000
_FILLS = "*/*/*/{*}spPr/{*}solidFill/*", "*/*/*/{*}style/{*}fillRef/*"  # A shape's own, or else its style's.


def edit(package: Package) -> list[list[str]]:
    """Edit the file, and give the runs in each line of the headers and footers, which anydoc leaves out."""
    styles = {attribute(style, "styleId"): style for style in package.elements(r"word/styles\.xml", "style")}
    parts = list(package.trees(r"word/(?:document|footnotes|endnotes|header|footer)\d*\.xml"))
    has_backdrop = any(part.xpath("//*[@behindDoc = '1' or @behindDoc = 'true']") for part in parts)
    background = next(package.elements(r"word/document\d*\.xml", "background"), None)
    page_colour = UNKNOWN if has_backdrop else attribute(background, "color", WHITE)
    theme = {"dk1": BLACK} | theme_colours(package.trees(r"word/theme/theme1\.xml"))
    theme["tx1"] = theme["dk1"]
    for part in parts:
        remove(row for row in part.iter("{*}tr") if row.find("{*}trPr/{*}del") is not None)
        for paragraph in list(part.iter("{*}p")):
            _edit_paragraph(paragraph, styles, page_colour)
        for patch, lengths in list(_black_patches(part, theme)):
            black_out(patch, *lengths)
        for table in part.iter("{*}tbl"):
            _embolden_header(table, styles)
        for chunk in list(part.iter("{*}altChunk")):  # A file of another format, which Word shows in its place.
            add(chunk.getparent(), "p/r/t", gap("object"), at=chunk.getparent().index(chunk))
    paragraphs = (paragraph for part in _shown_margins(package) for paragraph in part.iter("{*}p"))
    words = (paragraph.iter("{*}t", "{*}tab", "{*}br", "{*}textpath") for paragraph in paragraphs)  # Or a watermark.
    return [[word.text or word.get("string", " ") for word in line] for line in words]


def _black_patches(part: Element, theme: dict[str, str]) -> Iterator[tuple[Element, list[float]]]:
    """Give each wordless black box that floats over the text, with its top, width and height."""
    for anchor in part.iterfind(".//{*}anchor[{*}wrapNone]"):
        fills = (fill.get("lastClr") or fill.get("val", "") for path in _FILLS for fill in anchor.iterfind(path))
        is_black = are_alike(theme.get(colour := next(fills, UNKNOWN), colour), BLACK)
        is_blank = anchor.find(".//{*}t") is None and anchor.find(".//{*}spPr/{*}noFill") is None
        is_box = attribute(anchor.find(".//{*}prstGeom"), "prst") in ("rect", "roundRect")
        if is_black and is_blank and is_box and anchor.get("behindDoc") not in YES:
            top = anchor.findtext("{*}positionV[@relativeFrom='paragraph']/{*}posOffset", "0")
            lengths = top, *(attribute(anchor.find("{*}extent"), side) for side in ("cx", "cy"))
            yield anchor, [float(length) / _EMU_A_CM for length in lengths]


def _shown_margins(package: Package) -> Iterator[Element]:
    """Give the headers and footers in use. Word keeps those of first and even pages when they are switched off."""
    has_even = any(map(_is_on, package.elements(r"word/settings\.xml", "evenAndOddHeaders")))
    inherited: dict[tuple[str, str], str] = {}
    for section in package.elements(r"word/document\d*\.xml", "sectPr"):
        for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
            inherited[reference.tag, attribute(reference, "type")] = attribute(reference, "id")
        is_shown = {"first": _is_on(section.find("{*}titlePg")), "even": has_even}
        for (_, pages), link in inherited.items():
            yield from package.linked([section], link) if is_shown.get(pages, True) else ()


def _named_by(reference: Element | None, styles: dict[str, Element]) -> list[Element]:
    """Give a style and those that it is based on, which may go in a circle."""
    found: list[Element] = []
    while (style := styles.get(attribute(reference, "val"))) is not None and style not in found:
        found.append(style)
        reference = style.find("{*}basedOn")
    return found


def _looks(owners: list[Element], path: str = "{*}rPr") -> dict[str, Element]:
    """Take each property from the first owner that sets it."""
    return {name_of(each): each for owner in reversed(owners) for each in owner.iterfind(path + "/{*}*")}


def _is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _edit_paragraph(paragraph: Element, styles: dict[str, Element], page_colour: str) -> None:
    inherited = _named_by(paragraph.find("{*}pPr/{*}pStyle"), styles)
    style = attribute(inherited[0].find("{*}name"), "val").lower() if inherited else ""
    usual = _looks(inherited)
    numbering = _looks([paragraph, *inherited], "{*}pPr/{*}numPr")
    if inherited and len(numbering.keys() & {"ilvl", "numId"}) == 2:  # anydoc would not take the level from a style.
        remove(paragraph.findall("{*}pPr/{*}numPr"))
        add(paragraph.find("{*}pPr"), "numPr").extend(map(copy, numbering.values()))
    paper = _fill(_looks([paragraph, *inherited], "{*}pPr")) or _colour_behind(paragraph, styles) or page_colour
    for run in [run for run in paragraph.iter("{*}r") if next(run.iterancestors("{*}p")) is paragraph]:
        looks = usual | _looks([run, *_named_by(run.find("{*}rPr/{*}rStyle"), styles)])
        if style.startswith("toc") or any(_is_on(looks.get(name)) for name in ("vanish", "strike", "dstrike")):
            remove(child for child in run if name_of(child) not in ("rPr", "fldChar", "instrText"))
        else:
            _edit_run(run, _look(looks, paper))
    has_text = any(text.text for text in paragraph.iter("{*}t"))
    if style == "title" and has_text:
        add(paragraph, "r/t", TITLE)
    mark = usual | _looks(paragraph.findall("{*}pPr"))
    is_gone = _is_on(mark.get("vanish")) or "del" in mark or "moveFrom" in mark
    if is_gone and not has_text:  # It takes no number.
        paragraph.clear()


def _look(looks: dict[str, Element], paper: str) -> Look:
    """Give a run's look. The automatic colour adapts to shading, but not to a highlight."""
    highlight = attribute(looks.get("highlight"), "val").replace("none", "")
    return Look(
        ink=attribute(looks.get("color"), "val").replace("auto", "") or (BLACK if highlight else UNKNOWN),
        paper=highlight or _fill(looks) or paper,
        font=attribute(looks.get("rFonts"), "ascii"),
        is_raised=attribute(looks.get("vertAlign"), "val") == "superscript",
    )


def _fill(looks: dict[str, Element]) -> str:
    is_patterned = attribute(looks.get("shd"), "val", "clear") not in ("clear", "nil")
    return UNKNOWN if is_patterned else attribute(looks.get("shd"), "fill").replace("auto", "")


def _colour_behind(paragraph: Element, styles: dict[str, Element]) -> str:
    """Give the colour of the nearest cell or table that has one. A text box or a table's style may have any."""
    for outer in paragraph.iterancestors("{*}tc", "{*}tbl", "{*}txbxContent"):
        inherited = _named_by(outer.find("{*}tblPr/{*}tblStyle"), styles)
        if name_of(outer) == "txbxContent" or any(style.find(".//{*}shd") is not None for style in inherited):
            return UNKNOWN
        if fill := _fill(_looks([outer], f"{{*}}{name_of(outer)}Pr")):
            return fill
    return ""


def _edit_run(run: Element, look: Look) -> None:
    for child in list(run):
        match name_of(child):
            case "t":
                text = look.show(child.text)
            case "sym":
                text = look._replace(font=attribute(child, "font")).show(chr(int(attribute(child, "char"), 16)))
            case "noBreakHyphen":
                text = look.show("-")
            case "object":  # An embedded sheet, or an equation of the old editor.
                text = gap("object")
            case "fldChar" if choice := _choice(child):
                add(run.getparent(), "r/t", choice, at=run.getparent().index(run))
                continue
            case _:
                continue
        child.tag = etree.QName(etree.QName(run).namespace, "t")
        del child[:]
        child.text = text


def _choice(field: Element) -> str:
    """Give the text of an older form's tick box or drop-down list, which stores only its state."""
    if (box := field.find("*/{*}checkBox")) is not None:
        return tick(_is_on(next(iter(box.findall("{*}checked") + box.findall("{*}default")), None)))
    entries = field.findall("*/{*}ddList/{*}listEntry")
    chosen = int(attribute(field.find("*/{*}ddList/{*}result"), "val", "0"))
    return attribute(entries[chosen], "val") if chosen < len(entries) else ""


def _embolden_header(table: Element, styles: dict[str, Element]) -> None:
    """Make bold the rows that are marked to repeat on each page, or that the table's style sets off."""
    rows, look = table.findall("{*}tr"), table.find("{*}tblPr/{*}tblLook")
    uses_style = attribute(look, "firstRow") in YES or int(attribute(look, "val", "0"), 16) & 0x20
    parts = (part for style in _named_by(table.find("{*}tblPr/{*}tblStyle"), styles) for part in style)
    is_styled = uses_style and any(attribute(part, "type") == "firstRow" for part in parts)
    for number, row in enumerate(rows):
        if _is_on(row.find("{*}trPr/{*}tblHeader")) or (is_styled and not number):
            for line in row.iter("{*}p"):
                add(line, "r/t", BOLD)
