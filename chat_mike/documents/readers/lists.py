"""Lists in formats that show them only by markers and indents."""

import re

from ..blocks import BULLET, Block, Heading, Item, ItemList

_MARKER = re.compile(r"[•◦▪●○■‣\uf0b7\uf0a7]\s*(?=\S)|[-*+–·]\s+(?=\S)|(\d{1,2}[.)]|\(?[a-z]\)|\(\d{1,2}\))\s+(?=\S)")


def split_marker(line: str) -> tuple[str, str]:
    """A line's list marker, which may be empty, and the rest of it."""
    marker = _MARKER.match(line)
    return (marker[1] or BULLET, line[marker.end() :]) if marker else ("", line)


class ListBuilder:
    """Collects blocks, putting each into the last item that it is indented under."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open_items: list[tuple[float, Item]] = []

    def add(self, block: Block, indent: float, marker: str = "") -> None:
        while self._open_items and (isinstance(block, Heading) or self._open_items[-1][0] >= indent):
            self._open_items.pop()
        siblings = self._open_items[-1][1].blocks if self._open_items else self.blocks
        if not marker:
            siblings.append(block)
            return
        item = Item(marker, [block])
        if siblings and isinstance(siblings[-1], ItemList):
            siblings[-1].items.append(item)
        else:
            siblings.append(ItemList([item]))
        self._open_items.append((indent, item))
