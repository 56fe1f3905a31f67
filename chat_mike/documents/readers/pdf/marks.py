"""This finds what a page has beside its letters: a form's entries, typed notes, icons and lines that strike out."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from ..symbols import tick

Box = tuple[float, float, float, float]  # Left, bottom, right and top, in points from the page's lower left corner.

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_STRIKE = (0.3, 0.6)  # How far up a line of type.
_MOST_ICONS = 60
# In points:
_THICKEST_LINE = 3
_SMALLEST_ICON = 5
_LARGEST_ICON = 30


def entries(page: pypdfium2.PdfPage) -> Iterator[tuple[str, Box]]:
    """Give each typed note and form entry with its box. An empty field reads "(blank)", so that its label ends."""
    for annotation, kind, box in _annotations(page):
        if kind == raw.FPDF_ANNOT_FREETEXT:
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), box
        elif kind == raw.FPDF_ANNOT_WIDGET and (form := page.formenv):
            field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
            if field in _TICKED:
                yield tick(raw.FPDFAnnot_IsChecked(form, annotation)), box
            elif field in _TYPED and not raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD:
                options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
                chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, at)]
                labels = (_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, at) for at in chosen)
                yield ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation) or "(blank)", box


def icons(page: pypdfium2.PdfPage) -> list[Box]:
    """Find the small, roughly square pictures and drawings. Many on a page are the parts of a diagram."""
    found: list[Box] = []
    for part in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, right, top = box = part.get_bounds()
        shorter, longer = sorted((right - left, top - bottom))
        is_new = not any(left < r and at < right and bottom < t and b < top for at, b, r, t in found)
        if shorter > _SMALLEST_ICON and longer < min(2 * shorter, _LARGEST_ICON) and is_new:
            found.append(box)
        if len(found) > _MOST_ICONS:
            return []
    return found


def struck_letters(page: pypdfium2.PdfPage, letters: pypdfium2.PdfTextPage) -> set[int]:
    """Find the letters that a line runs through, if it starts and ends where they do."""
    struck: set[int] = set()
    for left, bottom, right, top in _level_lines(page):
        y, crossed, end = (bottom + top) / 2, [], left
        first = letters.get_index(left + _THICKEST_LINE, y, _THICKEST_LINE, 0)
        for index in range(first, letters.count_chars()) if first is not None and first >= 0 else ():
            letter_left, foot, letter_right, head = letters.get_charbox(index, loose=True)
            if not raw.FPDFText_IsGenerated(letters, index):
                is_halfway = _STRIKE[0] * (head - foot) < y - foot < _STRIKE[1] * (head - foot)
                if not (is_halfway and (letter_left + letter_right) / 2 < right and letter_left - end < head - foot):
                    break
                end = letter_right
                crossed += [index] * (letter_right > left + 1)
        if crossed and right - end < 2 * _THICKEST_LINE:
            struck.update(crossed)
    return struck


def _level_lines(page: pypdfium2.PdfPage) -> Iterator[Box]:
    """Give the level lines that are drawn on the page, or that a reviewer added."""
    for path in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < _THICKEST_LINE < right - left:
            yield left, bottom, right, top
    for annotation, kind, _ in _annotations(page):
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation) * (kind == raw.FPDF_ANNOT_STRIKEOUT)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners := raw.FS_QUADPOINTSF())
            yield corners.x1, corners.y3, corners.x2, corners.y1


def _annotations(page: pypdfium2.PdfPage) -> Iterator[tuple[Any, int, Box]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if raw.FPDFAnnot_GetRect(annotation, box) and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
            yield annotation, raw.FPDFAnnot_GetSubtype(annotation), (left, bottom, right, top)
        raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
