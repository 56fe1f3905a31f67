"""Which letters a page does not show: those under a box, in the paper's colour, on a layer that is off, off the page.

The ways to hide are many, so the page is drawn with its text and without. A letter that changes no pixel is unseen.
"""

import ctypes
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from pypdfium2 import PdfObject, PdfPage, PdfTextPage, raw

from ..looks import FAINTEST

_SCALE = 1.2  # Pixels to a point,
_MOST_PIXELS = 4000  # and the most along a poster's side.
_MOST_LAYERS = 4
_SCAN = 0.8  # Of the page, the least that a scan covers.
_WORD = re.compile(r"[A-Za-z]+|[^\W_]")  # A word is judged by its ends, and each figure by itself.


def letters_of(page: PdfPage, has_picture: bool) -> Iterator[tuple[PdfTextPage, str, set[int]]]:
    """Give the page's letters, as pdfium's object and as text, with the places of those that are unseen."""
    letters, canvas = page.get_textpage(), _Canvas(page, has_picture)
    if not (found := canvas.judged(letters))[2] or len(canvas.layers) < 2:
        yield found
        return
    # pdfium drops a letter that lies on the same letter, as in a new price on an old one. So each layer is read alone.
    for depth in canvas.layers:
        for other, strings in canvas.layers.items():
            _switch(strings, other == depth)
        yield canvas.judged(page.get_textpage())


class _Canvas:
    """Strings that lie on each other go into separate layers, and each layer's ink is found by itself."""

    def __init__(self, page: PdfPage, has_picture: bool) -> None:
        page.set_rotation(0)
        self.left, _, _, self.top = page.get_bbox()
        self.scale = min(_SCALE, _MOST_PIXELS / max(page.get_size()))
        self.layers: dict[int, list[PdfObject]] = {}  # OCR's text, invisible or under its scan, is layer 0 and stays.
        self.ink: dict[int | None, np.ndarray] = {}
        depths = np.zeros((_MOST_PIXELS, _MOST_PIXELS), np.uint8)
        for string in page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE]):
            left, bottom, right, top = string.get_bounds()
            if string.type == raw.FPDF_PAGEOBJ_IMAGE:
                is_scan = (right - left) * (top - bottom) > _SCAN * page.get_width() * page.get_height()
                self.layers = {0: list(chain(*self.layers.values()))} if is_scan else self.layers
                continue
            inset = min(right - left, top - bottom) / 3
            core = self._pixels((left + inset, bottom + inset, right - inset, top - inset))
            depths[core] = depth = min(int(depths[core].max(initial=0)) + 1, _MOST_LAYERS)
            is_ocr = has_picture and raw.FPDFTextObj_GetTextRenderMode(string) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            self.layers.setdefault(0 if is_ocr else depth, []).append(string)
        inked = [strings for depth, strings in self.layers.items() if depth]
        whole = self._drawn(page, without=[]) if inked else 0
        for strings in inked:
            ink = abs(self._drawn(page, without=strings) - whole) > FAINTEST
            self.ink |= {address(string.raw): ink for string in strings}

    def judged(self, letters: PdfTextPage) -> tuple[PdfTextPage, str, set[int]]:
        def is_unseen(index: int) -> bool:
            string = raw.FPDFText_GetTextObject(letters, index)
            if (ink := self.ink.get(address(string))) is None or ink[self._pixels(letters.get_charbox(index))].any():
                return False
            # This computer may lack the font for another script, and then draws nothing.
            return text[index] < "\u0250" or bool(raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(string)))

        text = "".join(chr(raw.FPDFText_GetUnicode(letters.raw, at)) for at in range(letters.count_chars()))
        words = (range(*word.span()) for word in _WORD.finditer(text))
        return letters, text, {at for word in words if any(map(is_unseen, {word[0], word[-1]})) for at in word}

    def _drawn(self, page: PdfPage, without: list[PdfObject]) -> np.ndarray:
        _switch(without, False)
        picture = page.render(self.scale, grayscale=True, may_draw_forms=False).to_numpy().astype(np.int16)
        _switch(without, True)
        return picture

    def _pixels(self, box: Sequence[float]) -> tuple[slice, slice]:
        left, right = (box[0] - self.left) * self.scale, (box[2] - self.left) * self.scale + 1
        top, bottom = (self.top - box[3]) * self.scale, (self.top - box[1]) * self.scale + 1
        return slice(max(int(top), 0), max(int(bottom), 0)), slice(max(int(left), 0), max(int(right), 0))


def address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def _switch(strings: list[PdfObject], is_on: bool) -> None:
    for string in strings:
        raw.FPDFPageObj_SetIsActive(string, is_on)
