"""A page's letters as spans of text, and spans as lines. Lengths are in points, and `y` grows down the page."""

import cmath
import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from ...notices import UnreadableError
from ..lists import split_marker

_PDFIUM = threading.Lock()  # It is not safe to call from two threads, even for different files.
_LINE_END_HYPHEN = "\x02"
_WORD = re.compile(rf"[^\s\0{_LINE_END_HYPHEN}]+{_LINE_END_HYPHEN}?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# In the names of fonts, TeX's among them.
_BOLD = re.compile(rb"(?i)bold|black|demi|-medi\b|bx|cmb\d")
_FIXED_WIDTH = re.compile(rb"(?i)mono|monl|courier|consol|menlo|(?:cm|sf|ec)s?[li]?tt")
_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)+\.?")
_EXPONENT = "0123456789-−"
_FONT_NAME_BYTES = 256
SIZE_TOLERANCE = 1  # Type that differs by no more is of one size.
# As shares of the type's size:
_CELL_GAP = 1.0  # A wider gap is no space between words,
_LABEL_GAP = 3.0  # except after a bullet or a section's number.
_TOUCHING = 0.1  # Punctuation this near has no space before it.
_RAISED = 0.2  # A digit this far up is an exponent.
_SAME_LINE = 0.5  # Baselines this near are one.


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    y: float
    size: float
    is_bold: bool
    is_fixed_width: bool
    page: int
    follows_space: bool = False  # In the same string, so the gap before it is a space that justifying stretched.


@dataclass
class Line:
    """Spans that stand side by side, with more than a space between them."""

    spans: list[Span]
    margin: float = 0  # The right edge of its column.

    @cached_property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @cached_property
    def main(self) -> Span:
        return max(self.spans, key=lambda span: len(span.text))

    @property
    def left(self) -> float:
        return self.spans[0].left

    @property
    def right(self) -> float:
        return self.spans[-1].right

    @property
    def is_fixed_width(self) -> bool:
        return all(span.is_fixed_width for span in self.spans)

    def gap_from(self, above: "Line") -> float:
        """As a share of the type's size. It is not positive at the top of a column or page."""
        return (self.main.y - above.main.y) / self.main.size


class Page(NamedTuple):
    number: int
    spans: list[Span]
    is_blank: bool


class Bookmark(NamedTuple):
    title: str
    depth: int
    page: int


def extract(file: Path) -> tuple[list[Page], list[Bookmark]]:
    with _PDFIUM, file.open("rb") as stream:
        try:
            pdf = pypdfium2.PdfDocument(stream)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("the PDF is encrypted. Save a copy without a password.") from None
            raise UnreadableError("not a readable PDF. Save or download it again.") from None
        try:
            return [_page(pdf, index) for index in range(len(pdf))], list(_bookmarks(pdf))
        finally:
            pdf.close()


def to_lines(spans: Iterable[Span]) -> list[Line]:
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.y):
        if not rows or span.y - rows[-1][0].y > _SAME_LINE * min(span.size, rows[-1][0].size):
            rows.append([])
        rows[-1].append(span)
    return [Line(_joined(sorted(row, key=lambda span: span.left))) for row in rows]


def _bookmarks(pdf: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for entry in pdf.get_toc():
        if (target := entry.get_dest()) and (index := target.get_index()) is not None:
            yield Bookmark(entry.get_title(), entry.level, index + 1)


def _page(pdf: pypdfium2.PdfDocument, index: int) -> Page:
    try:
        page = pdf[index]
    except pypdfium2.PdfiumError:
        return Page(index + 1, [], is_blank=False)
    try:
        spans = _joined(_words(page.get_textpage(), index + 1))
        has_picture = any(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
        return Page(index + 1, spans, is_blank=not has_picture and (bool(spans) or not any(page.get_objects())))
    finally:
        page.close()


def _words(page: pypdfium2.PdfTextPage, number: int) -> Iterator[Span]:
    text = "".join(chr(raw.FPDFText_GetUnicode(page.raw, index)) for index in range(page.count_chars()))
    matrix, font = raw.FS_MATRIX(), ctypes.create_string_buffer(_FONT_NAME_BYTES)
    for word in _WORD.finditer(text):
        raw.FPDFText_GetMatrix(page.raw, word.start(), matrix)
        raw.FPDFText_GetFontInfo(page.raw, word.start(), font, len(font), None)
        size = abs(raw.FPDFText_GetFontSize(page.raw, word.start())) * math.hypot(matrix.c, matrix.d) or 1
        # Measured along the writing, so that a page turned on its side reads like any other.
        turn = cmath.rect(1, -math.atan2(matrix.b, matrix.a))
        origin = _origin(page, word.start()) * turn
        left, bottom, right, top = page.get_charbox(word.end() - 1, loose=True)
        end = max((complex(x, y) * turn).real for x in (left, right) for y in (bottom, top))

        letters = list(word[0].replace(_LINE_END_HYPHEN, "-"))
        for index in range(1, len(letters)):
            if letters[index] in _EXPONENT:  # Or 10 cubed would read 103.
                step = _origin(page, word.start() + index) - _origin(page, word.start() + index - 1)
                letters[index] = "^" * ((step * turn).imag > _RAISED * size) + letters[index]
        yield Span(
            _plain("".join(letters)),
            left=origin.real,
            right=end,
            y=-origin.imag,
            size=max(round(size, 1), 1),
            is_bold=bool(_BOLD.search(font.value)),
            is_fixed_width=bool(_FIXED_WIDTH.search(font.value)),
            page=number,
            follows_space=_follows_space(page, text, word.start()),
        )


def _follows_space(page: pypdfium2.PdfTextPage, text: str, index: int) -> bool:
    if (
        index < 2
        or text[index - 1] != " "
        or text[index - 2].isspace()
        or raw.FPDFText_IsGenerated(page.raw, index - 1)
    ):
        return False
    strings = {
        ctypes.cast(raw.FPDFText_GetTextObject(page.raw, at), ctypes.c_void_p).value for at in (index - 2, index)
    }
    return len(strings) == 1


def _origin(page: pypdfium2.PdfTextPage, index: int) -> complex:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
    return complex(x.value, y.value)


def _plain(word: str) -> str:
    paired = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), paired)


def _joined(parts: Iterable[Span]) -> list[Span]:
    """Join each part to the one before it, if it goes on where that ends."""
    runs: list[list[Span]] = []
    for part in parts:
        if not runs or not _goes_on(runs[-1], part):
            runs.append([])
        runs[-1].append(part)
    return [_span(run) if len(run) > 1 else run[0] for run in runs]


def _goes_on(run: list[Span], part: Span) -> bool:
    last = run[-1]
    size = max(last.size, part.size)
    is_marker = split_marker(f"{last.text} …")[1] == "…"
    is_label = len(run) == 1 and (is_marker or (last.is_bold and _SECTION_NUMBER.fullmatch(last.text)))
    reach = size * (_LABEL_GAP if is_label else _CELL_GAP)
    is_near = part.follows_space or -size < part.left - last.right < reach
    return is_near and abs(part.y - last.y) < _SAME_LINE * size


def _space_before(part: Span, last: Span) -> str:
    return "" if part.text[0] in ".,;:)" and part.left - last.right < _TOUCHING * part.size else " "


def _span(run: list[Span]) -> Span:
    main = max(run, key=lambda part: len(part.text))
    return Span(
        run[0].text + "".join(_space_before(part, last) + part.text for last, part in pairwise(run)),
        run[0].left,
        run[-1].right,
        main.y,
        main.size,
        all(part.is_bold for part in run),
        all(part.is_fixed_width for part in run),
        main.page,
    )
