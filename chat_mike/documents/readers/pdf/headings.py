"""Which lines are headings, and of which level."""

import re
from collections import Counter

from ...blocks import BULLETS, MINOR_LEVEL
from ..lists import split_marker
from .spans import Bookmark, Line

_LARGER = 1.12  # Times the body's size: 12 points stand out from 10, and 11 do not.
_LONGEST_HEADING = 120  # Characters.
_TOP_BOOKMARK_LEVEL = 2  # Level 1 is left for the document's title.
_NAME = re.compile(r"[A-Z][\w-]*(?: [\w#-]+){0,3}")
_NUMBERING = re.compile(r"^(?:(?i:Chapter|Appendix|Part) \w+|\d+|[A-Z](?=[. ]))(?:\.\d+)*\.? ")


class Headings:
    """The bookmarks give the levels. Without any, the sizes of type do."""

    def __init__(self, lines: list[Line], bookmarks: list[Bookmark]) -> None:
        letters: Counter[float] = Counter()
        for line in lines:
            letters[line.main.size] += 0 if line.main.is_fixed_width else len(line.text)
        self.body_size = letters.most_common(1)[0][0]
        self.sizes = sorted((size for size in letters if size > _LARGER * self.body_size), reverse=True)
        self.depths = {(bookmark.page, wording(bookmark.title)): bookmark.depth for bookmark in bookmarks}
        self.first_page = lines[0].main.page
        self.openings = {line.main.page: line for line in reversed(lines)}
        self.are_pages_named = len(self.openings) > 1 and all(
            len(line.spans) == 1 and _NAME.fullmatch(line.text) for line in self.openings.values()
        )

    def stands_out(self, line: Line) -> bool:
        is_bold = all(span.is_bold for span in line.spans) and len(line.spans) == 1
        return line.main.size in self.sizes or (is_bold and line.main.size >= self.body_size)

    def is_bookmarked(self, line: Line) -> bool:
        return (line.main.page, wording(line.text)) in self.depths

    def may_be_one(self, line: Line) -> bool:
        return self.stands_out(line) or self.is_bookmarked(line)

    def names_page(self, line: Line) -> bool:
        """As on a pile of invoices, a few words that open each page say what it is about."""
        is_opening = self.openings[line.main.page] is line
        return is_opening and self.are_pages_named

    def level(self, text: str, first: Line) -> int | None:
        """For the text of a paragraph whose lines may each be one."""
        size, page = first.main.size, first.main.page
        if (depth := self.depths.get((page, wording(text)))) is not None:
            return min(depth + _TOP_BOOKMARK_LEVEL, MINOR_LEVEL - 1)
        is_statement = text.endswith((".", ":", "!")) or len(text) > _LONGEST_HEADING
        if (is_statement and not text.endswith("?")) or not any(map(str.isalpha, text)):
            return None
        if split_marker(text)[0] in BULLETS:
            return None
        if size not in self.sizes:
            return None if ": " in text else MINOR_LEVEL
        if self.depths and (page, size) != (self.first_page, self.sizes[0]):
            return MINOR_LEVEL
        return min(self.sizes.index(size) + 1, MINOR_LEVEL - 1)


def wording(heading: str) -> str:
    """What a heading has in common with its bookmark and its line in the contents."""
    return re.sub(r"\W", "", _NUMBERING.sub("", heading)).casefold()
