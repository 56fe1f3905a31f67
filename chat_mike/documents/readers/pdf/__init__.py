"""PDF, which records only where each letter stands.

unseen and marks (what is shown) -> spans (runs of text) -> layout (lines in reading order) -> flow (blocks)
"""

from pathlib import Path

from ...blocks import Document, Paragraph, with_running_lines
from ...notices import UnreadableError
from .flow import to_blocks
from .layout import part_running_lines, reading_order
from .spans import extract, to_lines

_NOT_SHOWN = "text that is covered or not shown was left out. It is still in the file."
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
    blocks = to_blocks([line for body in bodies for line in reading_order(body)], bookmarks)
    document = Document(with_running_lines(blocks, [Paragraph(line.text, line.main.page) for line in running]), "page")
    scans = [page.number for page, body in zip(pages, bodies, strict=True) if not (body or page.is_blank)]
    lack = f"{len(scans)} pages have no text. If they are scans" if scans[1:] else "1 page has no text. If it is a scan"
    hiding = [page.number for page in pages if page.hides_text]
    for cause, numbers in ((f"{lack}, run OCR first.", scans), (_NOT_SHOWN, hiding)):
        named = ", ".join(map(str, numbers[:_PAGES_NAMED])) + ", …" * (len(numbers) > _PAGES_NAMED)
        document.remarks += [(cause, f"pages {named}" if numbers[1:] else f"page {named}")] if numbers else []
    return document
