"""Word, PowerPoint and OpenDocument files, which anydoc parses. Excel has its own reader here.

anydoc would read what is hidden and pass over symbols, so each format's XML is first edited to say just what it shows.

    package (the XML) -> word, slides or opendocument (edited) -> anydoc -> markup (HTML) -> blocks
"""

import re
from pathlib import Path

import anydoc

from ...blocks import Document, Paragraph, with_running_lines
from ...notices import UnreadableError
from ..html import html_blocks
from ..looks import joined
from . import opendocument, slides, word
from .markup import BOLD, TITLE, Markup
from .package import Package

_EDITORS = {".docx": word.edit, ".pptx": slides.edit}
_PAGE_NUMBER = re.compile(r"(?i)(?:page|of|\b\d{1,3}\b|\W)*+")


def read(file: Path) -> Document:
    package, suffix = Package(file), file.suffix.lower()
    margins = _EDITORS.get(suffix, opendocument.edit)(package)
    try:
        markup = Markup(anydoc.to_document(package.to_bytes()))
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"too large to be read ({error}). Split it into parts.") from None
    lines = dict.fromkeys(re.sub(f"[{TITLE}{BOLD}]", "", joined(line)).strip() for line in margins)
    running_lines = [Paragraph(line) for line in lines if not _PAGE_NUMBER.fullmatch(line)]
    blocks = with_running_lines(html_blocks(markup.html), running_lines)
    return Document(blocks, "page", package.remarks + [("its pictures were not read.", "")] * bool(markup.pictures))
