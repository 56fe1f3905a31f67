"""A slide's shapes lie on one another, so this finds the colour under each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..looks import UNKNOWN
from ..visible import Element
from .package import remove

Box = Sequence[float]  # Left, top, width and height. It is empty if they are not known.


class Shape(NamedTuple):
    element: Element
    box: Box
    is_painted: bool


def on_screen(slide: Element, shapes: list[Shape], screen: Box, background: str) -> Iterator[tuple[Element, str]]:
    """Give the slide's own shapes with the colour under each, and remove those that lie beside it.

    `shapes` go from the lowest up, and begin with those of the master.
    """
    painted: list[Box] = []
    for element, box, is_painted in shapes:
        painted += [box] if is_painted else []
        if slide not in element.iterancestors():
            continue
        if _touch(box, screen):
            yield element, UNKNOWN if any(_touch(box, other) for other in reversed(painted)) else background
        else:
            remove([element])


def _touch(one: Box, other: Box) -> bool:
    return not (one and other) or all(-one[axis + 2] <= one[axis] - other[axis] <= other[axis + 2] for axis in (0, 1))
