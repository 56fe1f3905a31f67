"""PDF, which records only where each letter stands.

spans (letters to runs of text) -> margins (without running lines) -> columns (lines in reading order) -> flow (blocks)
"""

from pathlib import Path

from ...blocks import Document, Paragraph, with_running_lines
from ...notices import UnreadableError
from .columns import reading_order
from .flow import to_blocks
from .margins import part_running_lines
from .spans import extract, to_lines

_PAGES_NAMED = 10
_TYPEWRITTEN = 0.9  # Past this share of the text, fixed-width type is no sign of code.


def read(file: Path) -> Document:
    pages, bookmarks = extract(file)
    spans = [span for page in pages for span in page.spans]
    if sum(len(span.text) for span in spans if span.is_fixed_width) > _TYPEWRITTEN * sum(len(s.text) for s in spans):
        for span in spans:
            span.is_fixed_width = False
    bodies, running = part_running_lines([to_lines(page.spans) for page in pages])
    if not any(bodies):
        raise UnreadableError("the PDF has no text. If it is a scan, run OCR on it first.")
    lines = [line for body in bodies for line in reading_order(body)]
    blocks = to_blocks(lines, bookmarks)
    document = Document(with_running_lines(blocks, [Paragraph(line.text, line.main.page) for line in running]), "page")

    if missing := [page.number for page, body in zip(pages, bodies, strict=True) if not (body or page.is_blank)]:
        one, more = "1 page has no text. If it is a scan", f"{len(missing)} pages have no text. If they are scans"
        document.remarks.append((f"{more if missing[1:] else one}, run OCR first.", _named(missing)))
    if hiding := [page.number for page in pages if page.hides_text]:
        document.remarks.append(
            ("text that is covered or not shown was left out. It is still in the file.", _named(hiding))
        )
    return document


def _named(pages: list[int]) -> str:
    numbers = ", ".join(map(str, pages[:_PAGES_NAMED])) + ", …" * (len(pages) > _PAGES_NAMED)
    return f"pages {numbers}" if pages[1:] else f"page {numbers}"
