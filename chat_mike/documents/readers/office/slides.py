"""This edits a presentation's XML to say just what its audience sees."""

from lxml import etree

from ..looks import UNKNOWN, WHITE, Look
from ..symbols import in_font
from ..visible import Element
from .markup import BOLD, NEW_SLIDE, TITLE
from .package import YES, Package, add, attribute, name_of, remove, theme_colours
from .shapes import Box, Shape, on_screen

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_TITLES = ("title", "ctrTitle")
_SHAPES = etree.XPath("*/*[local-name() = 'spTree']/*[.//*[local-name() = 'cNvPr']][local-name() != 'nvGrpSpPr']")
_PLACEHOLDER = "*/{*}nvPr/{*}ph"
_FILL = etree.XPath("*[local-name() = 'spPr']/*[contains(local-name(), 'Fill')]")


def edit(package: Package) -> list[list[str]]:
    for notes in package.trees(r"ppt/notesSlides/[^/]+\.xml"):
        notes.clear()
    screen = [box for size in package.elements(r"ppt/presentation\.xml", "sldSz") for box in (0, 0, *_pair(size, "c"))]
    for slide in package.trees(r"ppt/slides/[^/]+\.xml"):
        shapes = slide.find("*/{*}spTree")
        if slide.get("show") in ("0", "false"):
            shapes.clear()
        remove(name.getparent().getparent() for name in shapes.iter("{*}cNvPr") if name.get("hidden") in YES)
        _Slide(package, slide).edit(screen)
        for table in shapes.iter("{*}tbl"):
            if attribute(table.find("{*}tblPr"), "firstRow") in YES:
                for line in table.find("{*}tr").iter("{*}p"):
                    add(line, "r/t", BOLD)
        _open_with_title(shapes)
    return []


class _Slide:
    """A slide takes what it does not set itself from its layout, and that from its master."""

    def __init__(self, package: Package, slide: Element) -> None:
        layouts = package.linked([slide], "slideLayout")
        masters = package.linked(layouts, "slideMaster")
        self.layers = [slide, *layouts, *masters]
        self.colours = theme_colours(package.linked(masters, "theme"))
        aliases = (each for layer in self.layers for each in layer.iter("{*}overrideClrMapping", "{*}clrMap"))
        self.colours |= {alias: self.colours.get(name, UNKNOWN) for alias, name in next(aliases, {}).items()}

    def edit(self, screen: Box) -> None:
        slide = self.layers[0]
        parts = (part for layer in reversed(self.layers) for part in _SHAPES(layer))
        shapes = [self._shape(part) for part in parts if part.find(_PLACEHOLDER) is None or part.base == slide.base]
        for shape, paper in on_screen(slide, shapes, screen, self._background()):
            for text in shape.iterfind(".//{*}r/{*}t"):
                self._edit_run(text.getparent(), paper)

    def _edit_run(self, run: Element, paper: str) -> None:
        holder, text = run.getparent().getparent().getparent(), run.find("{*}t")  # It is in a shape or a cell.
        fills = [run.find("{*}rPr/{*}highlight"), *_FILL(holder), holder.find("{*}tcPr/{*}solidFill")]
        paper = next((self._colour(fill) for fill in fills if fill is not None and name_of(fill) != "noFill"), paper)
        is_set_off = any(run.find(f"{{*}}rPr/{path}") is not None for path in ("{*}ln/{*}solidFill", "{*}hlinkClick"))
        look = Look(
            ink=UNKNOWN if is_set_off else self._colour(run.find("{*}rPr/{*}solidFill")),
            paper=paper,
            font=attribute(run.find("{*}rPr/{*}latin"), "typeface"),
            is_struck=attribute(run.find("{*}rPr"), "strike", "noStrike") != "noStrike",
            is_raised=attribute(run.find("{*}rPr"), "baseline").strip("0")[:1].isdigit(),
        )
        symbols = attribute(run.find("{*}rPr/{*}sym"), "typeface")
        text.text = look.show("".join(in_font(each, symbols) if each >= "\uf000" else each for each in text.text or ""))

    def _colour(self, fill: Element | None) -> str:
        """Give a plain colour. One that is tinted, translucent, graded or a picture is unknown."""
        if fill is None or len(fill) != 1 or len(fill[0]):
            return UNKNOWN
        name = fill[0].get("lastClr") or fill[0].get("val", UNKNOWN)
        return self.colours.get(name, name)

    def _background(self) -> str:
        for background in (each for layer in self.layers for each in layer.iterfind("*/{*}bg/*")):
            # The first of a theme's backgrounds is its plain one.
            return self._colour(background if background.get("idx") == "1001" else background.find("{*}solidFill"))
        return WHITE

    def _shape(self, part: Element) -> Shape:
        """A placeholder inherits from the layout's of the same number, and from the master's of the same kind."""
        owners = [part]
        if (own := part.find(_PLACEHOLDER)) is not None:
            keys = ("idx", own.get("idx")), ("type", "title" if own.get("type") in _TITLES else "body")
            for layer, (key, value) in zip(self.layers[1:], keys, strict=False):
                owners += [each.xpath("../../..")[0] for each in layer.iter("{*}ph") if each.get(key) == value]
        fills = [name_of(fill) for owner in owners for fill in _FILL(owner) + owner.findall("{*}style")]
        frame = next((frame for owner in owners for frame in owner.iter("{*}xfrm")), etree.Element("none"))
        box = [*_pair(frame[0]), *_pair(frame[1], "c")] if len(frame) > 1 and frame.get("rot", "0") == "0" else []
        is_painted = name_of(part) != "sp" or fills[:1] not in ([], ["noFill"])
        return Shape(part, box, is_painted, self._colour(part.find("{*}spPr/{*}solidFill")))


def _pair(element: Element, prefix: str = "") -> list[float]:
    return [float(element.get(prefix + axis)) for axis in "xy"]


def _open_with_title(shapes: Element) -> None:
    """Put a mark of the new slide first, and then its title, which may be stored last."""
    for holder in shapes.findall(f"{{*}}sp/{_PLACEHOLDER}"):
        if holder.get("type") in _TITLES:
            shapes.insert(0, shape := next(holder.iterancestors("{*}sp")))
            if holder.get("type") == "ctrTitle" and (text := shape.find(".//{*}t")) is not None:
                text.text = f"{TITLE}{text.text or ''}"
    add(etree.SubElement(add(shapes, "sp/txBody", at=0), f"{_DRAWING}p"), "r/t", NEW_SLIDE)
