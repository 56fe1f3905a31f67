"""This finds the lists in formats that show them only by markers and indents."""

import re

from ..blocks import BULLET, STAR, Block, Heading, Item, ItemList, Section

_MARKER = re.compile(
    r"[•◦▪●○■‣\uf0b7\uf0a7]\s*(?=\S)|(?:[-*–·]|\+(?! [$£€]?\d))\s+(?=\S)"
    r"|(?=[☐☑☒] ?\w)|(\d{1,2}[.)]|\(?[a-z]\)|\(?(?:i{1,3}|iv|vi{1,3}|ix)[.)]|\(\d{1,2}\))\s+(?=\S)"
)
_NUMERALS = re.compile(r"(lower|upper)[-_]?(alpha|latin|roman)")
_ROMAN = ("", "0", "00", "000", "01", "1", "10", "100", "1000", "02")  # Each digit in ones, fives and tens.


def split_marker(line: str) -> tuple[str, str]:
    """Give a line's list marker, which may be empty, and the rest of it."""
    marker = _MARKER.match(line)
    return (marker[1] or (STAR if line[0] == STAR else BULLET), line[marker.end() :]) if marker else ("", line)


def numeral(number: int, style: str) -> str:
    """Write a number in a style, which is its first numeral, such as "a" or "I", or a name such as "lower-alpha"."""
    if named := _NUMERALS.search(style):
        first = "i" if named[2] == "roman" else "a"
        style = first.upper() if named[1] == "upper" else first
    if style in ("a", "A") and number > 0:
        rest, letter = divmod(number - 1, 26)
        return (numeral(rest, style) if rest else "") + chr(ord(style) + letter)
    if style in ("i", "I") and 0 < number < 4000:
        digits = zip(f"{number:04}", ("m", "cdm", "xlc", "ivx"), strict=True)
        roman = "".join(letters[int(which)] for digit, letters in digits for which in _ROMAN[int(digit)])
        return roman if style == "i" else roman.upper()
    return str(number)


class ListBuilder:
    """It collects blocks, and puts each into the last item or definition that it is indented under."""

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
