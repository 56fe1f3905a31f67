"""Lists in formats that show them only by markers and indents."""

import re

from ..blocks import BULLET, Block, Heading, Item, ItemList, Section

_MARKER = re.compile(r"[•◦▪●○■‣\uf0b7\uf0a7]\s*(?=\S)|[-*+–·]\s+(?=\S)|(\d{1,2}[.)]|\(?[a-z]\)|\(\d{1,2}\))\s+(?=\S)")


def split_marker(line: str) -> tuple[str, str]:
    """A line's list marker, which may be empty, and the rest of it."""
    marker = _MARKER.match(line)
    return (marker[1] or BULLET, line[marker.end() :]) if marker else ("", line)


class ListBuilder:
    """Collects blocks, putting each into the last item or definition that it is indented under."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open: list[tuple[int, list[Block]]] = []

    def add(self, block: Block, indent: int, marker: str = "") -> None:
        while self._open and (isinstance(block, Heading) or self._open[-1][0] >= indent):
            self._open.pop()
        siblings = self._open[-1][1] if self._open else self.blocks
        if marker:
            if not (siblings and isinstance(items := siblings[-1], ItemList)):
                siblings.append(items := ItemList([]))
            items.items.append(Item(marker, [block]))
            self._open.append((indent, items.items[-1].blocks))
        else:
            siblings.append(block)
            if isinstance(block, Section):
                self._open.append((indent, block.blocks))
