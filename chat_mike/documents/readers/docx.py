"""Word documents."""

import zipfile
from pathlib import Path

import mammoth

from ..blocks import Document
from ..notices import UnreadableError
from .html import html_blocks

MAX_UNPACKED_BYTES = 50_000_000

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"  # The container of both .doc files and encrypted .docx files.
_NOT_UNPACKED = ("word/media/", "word/embeddings/", "word/fonts/")
_STYLES = """
p[style-name='Title'] => h1.title:fresh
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
        # Pictures are never unpacked, and zipfile unpacks no more of a part than its stated size.
        parts = [part for part in zipfile.ZipFile(stream).infolist() if not part.filename.startswith(_NOT_UNPACKED)]
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise UnreadableError(f"unpacks past the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB. Split it into parts.")
        html = mammoth.convert_to_html(
            stream, style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda _: []
        ).value
    return Document(html_blocks(html))
