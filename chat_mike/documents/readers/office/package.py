"""An office file is a zip archive, whose XML is opened here for editing."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from lxml import etree
from lxml.html import HtmlMixin

from ...notices import UnreadableError
from ..visible import Element

MAX_UNPACKED_BYTES = 30_000_000
HIDDEN_ROWS = "rows are hidden or filtered out, and were not read. Show them, or clear the filter, to have them read."
YES = ("1", "true")

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"  # The container of both the old formats and the new ones when encrypted.
_TEXT_PARTS = (".xml", ".rels", "mimetype")


class Package:
    """A package holds a file's parts. Pictures are left empty, so only text counts towards the limit."""

    def __init__(self, file: Path) -> None:
        with file.open("rb") as stream:
            if stream.read(len(_OLD_OR_LOCKED)) == _OLD_OR_LOCKED:
                raise UnreadableError(f"has a password, or an old format. Save it as {file.suffix} without a password.")
            archive = zipfile.ZipFile(stream)
            texts = [part for part in archive.infolist() if part.filename.endswith(_TEXT_PARTS)]
            if sum(part.file_size for part in texts) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES / 1e6:g} MB"
                raise UnreadableError(f"unpacks past the limit of {limit}. Split it into parts.")
            self.parts = dict.fromkeys(archive.namelist(), b"")
            self.parts |= {part.filename: archive.open(part).read(part.file_size) for part in texts}
        if b"encryption-data" in self.parts.get("META-INF/manifest.xml", b""):
            raise UnreadableError("has a password. Save it without one.")
        self.remarks: list[tuple[str, str]] = []
        self._trees: dict[str, Element] = {}

    def trees(self, pattern: str) -> Iterator[Element]:
        """Give the parts whose names match. Changes to them are kept."""
        return map(self._tree, filter(re.compile(pattern).fullmatch, self.parts))

    def elements(self, pattern: str, name: str) -> Iterator[Element]:
        return (element for part in self.trees(pattern) for element in part.iter(f"{{*}}{name}"))

    def linked(self, parts: list[Element], key: str) -> list[Element]:
        """Give the parts that these link to, by the link's id or its kind."""
        names = []
        for folder, file in (posixpath.split(part.base) for part in parts):
            links = f"{folder}/_rels/{file}.rels"
            for link in self._tree(links) if links in self.parts else ():
                if key in (link.get("Id"), posixpath.basename(link.get("Type"))):
                    names.append(posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/"))
        return [self._tree(name) for name in names if name in self.parts]

    def to_bytes(self) -> bytes:
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for name, content in self.parts.items():
                archive.writestr(name, etree.tostring(self._trees.pop(name)) if name in self._trees else content)
        return copy.getvalue()

    def _tree(self, name: str) -> Element:
        if name not in self._trees:
            parser = etree.XMLParser(resolve_entities=False)
            self._trees[name] = etree.fromstring(self.parts[name], parser, base_url=name)
        return self._trees[name]


def theme_colours(themes: Iterable[Element]) -> dict[str, str]:
    colours = (colour for theme in themes for colour in theme.iterfind("{*}themeElements/{*}clrScheme/*/*"))
    return {name_of(colour.getparent()): colour.get("lastClr") or colour.get("val") for colour in colours}


def name_of(element: Element) -> str:
    return etree.QName(element).localname


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """Give an attribute's value in whichever namespace, since strict and transitional files differ in theirs."""
    found = () if element is None else element.items()
    return next((value for key, value in found if key.rpartition("}")[2] == name), default)


def add(parent: Element, path: str, text: str | None = None, at: int | None = None) -> Element:
    """Add nested elements such as "r/t" in the parent's namespace, and give the innermost."""
    for name in path.split("/"):
        child = parent.makeelement(etree.QName(etree.QName(parent).namespace, name))
        parent.insert(len(parent) if at is None else at, child)
        parent, at = child, None
    parent.text = text
    return parent


def remove(elements: Iterable[Element]) -> None:
    """Remove the elements, and keep the text after each."""
    for element in list(elements):
        HtmlMixin.drop_tree(element)
