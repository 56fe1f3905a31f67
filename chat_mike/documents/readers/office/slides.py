"""This edits a presentation's XML to say just what its audience sees."""

from lxml import etree

from ..symbols import in_font
from ..visible import Element
from .markup import NEW_SLIDE, RAISED, TITLE
from .package import Package, add, attribute, name_of, remove

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_YES = ("1", "true")


def edit(package: Package) -> list[str]:
    for notes in package.trees(r"ppt/notesSlides/[^/]+\.xml"):
        notes.clear()
    for slide in package.trees(r"ppt/slides/[^/]+\.xml"):
        shapes = slide.find("*/{*}spTree")
        if slide.get("show") in ("0", "false"):
            shapes.clear()
        remove(name.getparent().getparent() for name in shapes.iter("{*}cNvPr") if name.get("hidden") in _YES)
        for run in shapes.iter("{*}r"):
            _edit_run(run)
        for table in shapes.iter("{*}tbl"):
            if attribute(table.find("{*}tblPr"), "firstRow") in _YES:
                for run in table.find("{*}tr").iter("{*}r"):
                    (run[0] if name_of(run[0]) == "rPr" else add(run, "rPr", at=0)).set("b", "1")
        _open_with_title(shapes)
    return []


def _edit_run(run: Element) -> None:
    if (text := run.find("{*}t")) is None or not text.text:
        return
    text.text = in_font(text.text, attribute(run.find("{*}rPr/{*}latin"), "typeface"))
    if symbols := attribute(run.find("{*}rPr/{*}sym"), "typeface"):
        text.text = "".join(in_font(letter, symbols) if letter >= "\uf000" else letter for letter in text.text)
    if attribute(run.find("{*}rPr"), "baseline").strip("0")[:1].isdigit():
        text.text = f"{RAISED}{text.text}{RAISED}"


def _open_with_title(shapes: Element) -> None:
    """Put a mark of the new slide first, and then its title, which may be stored last."""
    for holder in shapes.findall("{*}sp/*/*/{*}ph"):
        if holder.get("type") in ("title", "ctrTitle"):
            shapes.insert(0, shape := next(holder.iterancestors("{*}sp")))
            if holder.get("type") == "ctrTitle" and (text := shape.find(".//{*}t")) is not None:
                text.text = f"{TITLE}{text.text or ''}"
    add(etree.SubElement(add(shapes, "sp/txBody", at=0), f"{_DRAWING}p"), "r/t", NEW_SLIDE)
