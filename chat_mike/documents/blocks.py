"""Every reader gives these blocks. A `place` is a line or page from 1, or 0 if the format has neither."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict

TITLE_LEVEL = 0
MINOR_LEVEL = 7  # A heading by its looks alone, such as a bold line, ranks below every marked one.
BULLET = "-"
STAR = "*"  # A bullet that may open a footnote instead.
BULLETS = (BULLET, STAR)


class Link(TypedDict, total=False):  # Where a section is to be found. Its pieces carry these keys.
    url: str
    anchor: str


@dataclass(slots=True)
class Heading:
    text: str
    level: int  # With `TITLE_LEVEL` it names a whole document, in place of the file's name.
    place: int = 0
    link: Link = field(default_factory=Link)


@dataclass(slots=True)
class Paragraph:
    text: str  # Each newline moves the place on by one. `HARD_BREAK` marks a break that the author meant.
    place: int = 0
    is_whole: bool = False  # It is known to be one sentence.


@dataclass(slots=True)
class Code:
    text: str
    place: int = 0


class Item(NamedTuple):
    marker: str
    blocks: list["Block"]


@dataclass(slots=True)
class ItemList:
    items: list[Item]


class Row(NamedTuple):
    cells: list[str]
    place: int = 0
    look: Literal["", "bold", "header"] = ""  # Of the whole row. Only the format's own markup makes it "header".


@dataclass(slots=True)
class Table:
    columns: list[str]  # It is empty if they have no names.
    rows: list[Row]
    is_orphaned: bool = False  # It fills the columns of a header above, whose names may or may not be its own.


@dataclass(slots=True)
class Section:
    role: Literal["question", "term", "heading", "reply"]
    name: str
    blocks: list["Block"]  # The answer, the definition, the heading's text, or the mail that a reply quotes.
    place: int = 0
    link: Link = field(default_factory=Link)


Block = Heading | Paragraph | Code | ItemList | Table | Section


@dataclass
class Document:
    blocks: list[Block]
    unit: Literal["line", "page"] = "line"
    remarks: list[tuple[str, str]] = field(default_factory=list)  # For notices: a cause, and a place or nothing.


def with_running_lines(blocks: list[Block], lines: list[Paragraph]) -> list[Block]:
    """Add the lines that each page repeats, such as a firm's address, once, as a last section."""
    level = min((block.level for block in blocks[1:] if isinstance(block, Heading)), default=MINOR_LEVEL)
    return [*blocks, Heading("Header and footer", level), *lines] if lines else blocks


def texts_of(blocks: Iterable[Block]) -> Iterator[str]:
    """Give all that the blocks say, without their structure."""
    for block in blocks:
        match block:
            case ItemList():
                items = ([marker] * (marker not in BULLETS) + list(texts_of(inside)) for marker, inside in block.items)
                yield "; ".join(map(" ".join, items))
            case Table():
                yield from (" ".join(cells) for cells in [block.columns, *(row.cells for row in block.rows)])
            case Section():
                yield from (block.name, *texts_of(block.blocks))
            case _:
                yield block.text
