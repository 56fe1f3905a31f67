"""PDF."""

from pathlib import Path

from pypdf import PdfReader

from ..blocks import Document
from .text import text_blocks


def read(file: Path) -> Document:
    pages = enumerate(PdfReader(file).pages, start=1)
    return Document([block for number, page in pages for block in text_blocks(page.extract_text(), number)], "page")
