"""Shapes lie on one another and on the text, so this finds the colour under each, and what is covered up."""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy

from ...gaps import gap
from ..looks import BLACK, UNKNOWN, are_alike
from ..visible import Element
from .package import remove

Box = Sequence[float]  # Left, top, width and height. It is empty if they are not known.
_ANYWHERE = (-1e18, -1e18, 2e18, 2e18)
_RULE = 0.01  # Of the slide's width. A thinner shape is a line, and hides no word.
_LINE_CM, _LINE_CHARACTERS = 0.45, 110  # Of small print, so that an estimate errs towards hiding.


class Shape(NamedTuple):
    element: Element
    box: Box
    is_painted: bool
    fill: str  # Its plain, opaque colour, if it has one.


def on_screen(slide: Element, shapes: list[Shape], screen: Box, background: str) -> Iterator[tuple[Element, str]]:
    """Give the slide's own shapes with the colour under each, and remove those that lie beside it.

    `shapes` go from the lowest up, and begin with those of the master.
    """
    boxes, rule = numpy.array([each.box or _ANYWHERE for each in shapes]), _RULE * max(screen, default=0)
    thick = (each for each in shapes if each.box and min(each.box[2:]) > rule)
    blanks = {each.element for each in thick if each.fill != UNKNOWN and not any(each.element.itertext())}
    for level, (element, box, _, _) in enumerate(shapes):
        if slide not in element.iterancestors():
            continue
        if not _touch(boxes[level], numpy.array(screen or _ANYWHERE)):
            remove([element])
            continue
        touching = _touch(boxes[level], boxes).nonzero()[0]
        above = (shapes[each] for each in touching[touching > level])
        if box and any(each.element in blanks and _covers(each, box, background) for each in above):
            _leave_gaps(element)
        is_on_paint = any(shapes[each].is_painted for each in touching[touching <= level])
        yield element, UNKNOWN if is_on_paint else background


def black_out(patch: Element, top: float, width: float, height: float) -> None:
    """Leave gaps in the paragraphs under a black box, whose `top` is in centimetres below that of its paragraph.

    A text file does not say where its lines fall, so this is an estimate.
    """
    paragraph, bottom = next(patch.iterancestors("{*}p", "{*}h"), None), max(top, 0) + height
    if paragraph is None or min(width, height) < _LINE_CM / 2:
        return
    for block in chain([paragraph], paragraph.itersiblings()):
        bottom -= _LINE_CM * (1 + len("".join(block.itertext())) // _LINE_CHARACTERS)
        _leave_gaps(block)
        if bottom < _LINE_CM / 2 or any(True for _ in block.iter("{*}blip", "{*}image")):  # The rest is on the picture.
            break


def _covers(blank: Shape, box: Box, background: str) -> bool:
    """A black or white-out patch may hide any word of the box that it lies on. Another colour must hide most of it."""
    ends = (min(each[axis] + each[axis + 2] for each in (blank.box, box)) for axis in (0, 1))
    shared = prod(max(end - max(blank.box[axis], box[axis]), 0) for axis, end in enumerate(ends))
    is_patch = are_alike(blank.fill, BLACK) or are_alike(blank.fill, background)
    return 2 * shared > min(prod(box[2:]), prod((blank.box if is_patch else box)[2:]))


def _leave_gaps(shape: Element) -> None:
    """Put one gap in place of each line's words."""
    for line in shape.iter("{*}p", "{*}h"):
        holder = next(line.iter("{*}t"), line) if any(line.itertext()) else None
        for part in line.iter():
            part.text, part.tail = gap("word") if part is holder else None, None


def _touch(box: numpy.ndarray, others: numpy.ndarray) -> numpy.ndarray:
    offsets = box[:2] - others[..., :2]
    return ((-box[2:] <= offsets) & (offsets <= others[..., 2:])).all(-1)
