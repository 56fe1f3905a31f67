"""This joins a page's letters into spans, and spans into lines. Lengths are in points, and `y` grows downwards."""

import cmath
import ctypes
import math
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from ...gaps import gap
from ...notices import UnreadableError
from ...prose import UNKNOWN_SYMBOL
from ..lists import split_marker
from ..symbols import in_font
from .marks import Box, entries, icons, struck_letters
from .unseen import address, letters_of

Bookmark = tuple[int, str, int]  # Its page, title and depth.

_PDFIUM = threading.Lock()  # It is not safe to call from two threads, even for different files.
_LINE_END_HYPHEN = "\x02"
_WORD = re.compile(rf"[^\s\0{_LINE_END_HYPHEN}]+{_LINE_END_HYPHEN}?")
_HIDDEN = gap("word")
_PARTLY_HIDDEN = re.compile(r"(?<![\d,.])[\d,.]*+\0(?:[\W\d]*\0)?(?:[,.]?\d)*")  # A part of a figure would mislead.
_LIGATURES = dict(enumerate(("ff", "fi", "fl", "ffi", "ffl", "st", "st"), start=0xFB00))
# In the names of fonts, TeX's among them.
_BOLD = re.compile(r"(?i)bold|black|demi|-medi\b|bx|cmb\d")
_FIXED_WIDTH = re.compile(r"(?i)mono|monl|courier|consol|menlo|(?:cm|sf|ec)s?[li]?tt")
_SYMBOL_FONT = re.compile(r"(?:\w+\+)?(OpenSymbol|Symbol(?![a-z])|Wingdings|Webdings)[ -]?([23])?")
_MAY_BE_SYMBOL = re.compile("[A-Za-z\uf020-\uf0ff]")
_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)+\.?")
_EXPONENT = "0123456789-−"
SIZE_TOLERANCE = 1  # Type that differs by no more is of one size.
# As shares of the type's size:
_CELL_GAP = 1.0  # A wider gap is no space between words,
_LABEL_GAP = 3.0  # except after a bullet or a section's number.
_TOUCHING = 0.1  # Punctuation this near has no space before it.
_RAISED = 0.2  # A digit this far up is an exponent.
_SMALLEST_ICON = 0.6  # A smaller drawing is a bullet.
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


class Line:
    """A line's spans stand side by side, with more than a space between them."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self.text = " ".join(span.text for span in spans)
        self.main = max(spans, key=lambda span: len(span.text))
        self.left, self.right = spans[0].left, spans[-1].right
        self.is_fixed_width = all(span.is_fixed_width for span in spans)
        self.margin = 0.0  # The right edge of its column.

    def gap_from(self, above: "Line") -> float:
        """Give the gap as a share of the type's size. It is not positive at the top of a column or page."""
        return (self.main.y - above.main.y) / self.main.size


class Page(NamedTuple):
    number: int
    spans: list[Span]
    is_blank: bool
    hides_text: bool = False


def extract(file: Path) -> tuple[list[Page], list[Bookmark]]:
    with _PDFIUM, file.open("rb") as stream:
        try:
            pdf = pypdfium2.PdfDocument(stream)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("the PDF is encrypted. Save a copy without a password.") from None
            raise UnreadableError("not a readable PDF. Save or download it again.") from None
        with closing(pdf):
            pdf.init_forms()
            targets = ((entry, (target := entry.get_dest()) and target.get_index()) for entry in pdf.get_toc())
            bookmarks = [(index + 1, entry.get_title(), entry.level) for entry, index in targets if index is not None]
            return [_page(pdf, index + 1) for index in range(len(pdf))], bookmarks


def to_lines(spans: Iterable[Span]) -> list[Line]:
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.y):
        if not rows or span.y - rows[-1][0].y > _SAME_LINE * min(span.size, rows[-1][0].size):
            rows.append([])
        rows[-1].append(span)
    return [Line(_joined(sorted(row, key=lambda span: span.left))) for row in rows]


def _page(pdf: pypdfium2.PdfDocument, number: int) -> Page:
    try:
        page = pdf[number - 1]
    except pypdfium2.PdfiumError:
        return Page(number, [], is_blank=False)
    with closing(page):
        has_picture = any(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
        words: list[Span] = []
        for letters, text, unseen in letters_of(page, has_picture):
            words += _words(letters, text, struck_letters(page, letters), unseen, number)
        hides_text = any(_HIDDEN in word.text for word in words)
        spans = _without_lone_gaps(words) if hides_text else _joined(words)
        marks = [*entries(page), *((gap("picture"), box) for box in icons(page) if _is_in_line(box, words))]
        spans += [_entry(text, box, words, number) for text, box in marks if text]
        return Page(number, spans, not has_picture and bool(words or spans or not any(page.get_objects())), hides_text)


def _without_lone_gaps(words: list[Span]) -> list[Span]:
    """Keep an unseen word's gap only in a line that is seen, and only if no other word stands in its place."""
    seen = {id(word): word for word in words if any(map(str.isalnum, word.text.replace(_HIDDEN, "")))}

    def has_room(word: Span) -> bool:
        line = [other for other in seen.values() if abs(other.y - word.y) < _SAME_LINE * word.size]
        return bool(line) and not any(other.left < word.right - 1 and word.left + 1 < other.right for other in line)

    return [word for word in words if id(word) in seen or has_room(word)]


def _is_in_line(box: Box, words: list[Span]) -> bool:
    """Tell whether a small picture stands in a line of ordinary text, as a key or a drawn tick box does."""
    left, bottom, right, top = box
    line = [word for word in words if bottom - _RAISED * word.size < -word.y < (bottom + top) / 2]
    is_free = not any(word.left < right - 1 and left + 1 < word.right for word in line)
    return is_free and any(not word.is_bold and top - bottom > _SMALLEST_ICON * word.size for word in line)


def _entry(text: str, box: Box, words: list[Span], page: int) -> Span:
    """Set a mark on the line of the label beside it, in that label's size."""
    left, bottom, right, top = box
    beside = (word for word in words if bottom - _SAME_LINE * word.size < -word.y < top - _RAISED * word.size)
    label = min(beside, key=lambda word: min(abs(word.right - left), abs(word.left - right)), default=None)
    size = label.size if label else median([word.size for word in words] or [top - bottom])
    end = min(right, left + len(text) * size / 2) if len(text) > 1 else right
    return Span(text, left, end, label.y if label else size - top, max(size, 1), False, False, page)


def _words(page: pypdfium2.PdfTextPage, text: str, struck: set[int], unseen: set[int], number: int) -> Iterator[Span]:
    text = "".join("\0" if at in struck else letter for at, letter in enumerate(text)) if struck else text
    matrix = raw.FS_MATRIX()
    for word in _WORD.finditer(text):
        raw.FPDFText_GetMatrix(page.raw, word.start(), matrix)
        font = _font(page, word.start())
        size = abs(raw.FPDFText_GetFontSize(page.raw, word.start())) * math.hypot(matrix.c, matrix.d) or 1
        # Measured along the writing, so that a page turned on its side reads like any other.
        turn = cmath.rect(1, -math.atan2(matrix.b, matrix.a))
        origin = _origin(page, word.start()) * turn
        left, bottom, right, top = page.get_charbox(word.end() - 1, loose=True)
        end = max((complex(x, y) * turn).real for x in (left, right) for y in (bottom, top))

        letters = list(word[0].replace(_LINE_END_HYPHEN, "-"))
        is_plain = word[0].isalpha() and font == _font(page, word.end() - 1) and not _SYMBOL_FONT.match(font)
        for index, letter in enumerate(letters if unseen or not is_plain else ()):
            if word.start() + index in unseen:
                letters[index] = "\0"
            elif index and letter in _EXPONENT:  # Or 10 cubed would read 103.
                step = _origin(page, word.start() + index) - _origin(page, word.start() + index - 1)
                letters[index] = "^" * ((step * turn).imag > _RAISED * size) + letter
            elif _MAY_BE_SYMBOL.match(letter):
                letters[index] = _as_drawn(letter, _font(page, word.start() + index))
        shown = _PARTLY_HIDDEN.sub(_HIDDEN, "".join(letters))
        shown = shown.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LIGATURES)
        looks = max(round(size, 1), 1), bool(_BOLD.search(font)), bool(_FIXED_WIDTH.search(font))
        follows_space = bool({word.start() - 1, word.start() - 2} & struck) or _follows_space(page, text, word.start())
        yield Span(shown, origin.real, end, -origin.imag, *looks, number, follows_space)


def _font(page: pypdfium2.PdfTextPage, index: int) -> str:
    raw.FPDFText_GetFontInfo(page.raw, index, name := ctypes.create_string_buffer(256), len(name), None)
    return name.value.decode(errors="replace")


@lru_cache(maxsize=1024)
def _as_drawn(letter: str, font: str) -> str:
    name = _SYMBOL_FONT.match(font)
    if name and name[1] == "OpenSymbol":  # LibreOffice draws any of the others with it, and keeps their letters.
        return letter if letter in "\uf0b7\uf0a7" else UNKNOWN_SYMBOL  # These two are bullets.
    return in_font(letter, " ".join(filter(None, name.groups()))) if name else letter


def _follows_space(page: pypdfium2.PdfTextPage, text: str, index: int) -> bool:
    is_typed = index > 1 and text[index - 1] == " " and not raw.FPDFText_IsGenerated(page.raw, index - 1)
    strings = (address(raw.FPDFText_GetTextObject(page.raw, at)) for at in (index - 2, index))
    return is_typed and not text[index - 2].isspace() and len(set(strings)) == 1


def _origin(page: pypdfium2.PdfTextPage, index: int) -> complex:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
    return complex(x.value, y.value)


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


def _span(run: list[Span]) -> Span:
    text = run[0].text
    for last, part in pairwise(run):
        touches = part.text[0] in ".,;:)" and part.left - last.right < _TOUCHING * part.size
        text += part.text if touches else f" {part.text}"
    main = max(run, key=lambda part: len(part.text))
    looks = main.size, all(part.is_bold for part in run), all(part.is_fixed_width for part in run)
    return Span(text, run[0].left, run[-1].right, main.y, *looks, main.page)
