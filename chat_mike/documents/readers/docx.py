"""Word documents."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import mammoth
from lxml import etree

from ..blocks import Document, Paragraph, with_running_lines
from ..notices import UnreadableError
from .html import html_blocks

MAX_UNPACKED_BYTES = 30_000_000

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"  # The container of both .doc files and encrypted .docx files.
_RUNNING_PART = re.compile(r"word/(?:head|foot)er\d*\.xml")
_PAGE_NUMBER = re.compile(r"(?i)(?:page|of|\b\d{1,3}\b|\W)*+")
_STYLES = """
p[style-name='Title'] => h0:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name^='toc'] => !
"""


def read(file: Path) -> Document:
    with file.open("rb") as stream:
        if stream.read(len(_OLD_OR_LOCKED)) == _OLD_OR_LOCKED:
            raise UnreadableError("has a password, or is an old .doc file. Save it as .docx without a password.")
        text_parts = _without_pictures(zipfile.ZipFile(stream))
    page = mammoth.convert_to_html(
        text_parts, style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda _: []
    )
    running = dict.fromkeys(_running_lines(zipfile.ZipFile(text_parts)))
    return Document(with_running_lines(html_blocks(page.value), list(map(Paragraph, running))))


def _running_lines(archive: zipfile.ZipFile) -> Iterator[str]:
    """The paragraphs of headers and footers, which mammoth leaves out."""
    for name in filter(_RUNNING_PART.fullmatch, archive.namelist()):
        part = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
        for paragraph in part.iter("{*}p"):
            text = "".join(run.text or " " for run in paragraph.iter("{*}t", "{*}tab", "{*}br")).strip()
            if not _PAGE_NUMBER.fullmatch(text):
                yield text


def _without_pictures(archive: zipfile.ZipFile) -> io.BytesIO:
    """A copy with only the parts that count towards the limit. zipfile unpacks no part past its stated size."""
    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise UnreadableError(
            f"its text unpacks past the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB. Split it into parts."
        )
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as smaller:
        for part in parts:
            with archive.open(part) as content:
                smaller.writestr(part.filename, content.read(part.file_size))
    return copy
