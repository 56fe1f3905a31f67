"""How much to show around a pick.

The model's commonest mistake is a sentence near the right one. So the less sure it is of the very sentence, the more of
its section a reply shows.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, product, takewhile
from typing import NamedTuple

from modeling_mike.english import stems

from ..documents import passage
from ..documents.titles import SEPARATOR
from ..retrieval.index import Index

# Chosen on validation; see docs/bundled.md.
PRICE = 0.006 / 100  # A further hundred characters must add this much to the chance that the reply holds the answer.
RUNS_ON, RUNS_BACK = 0.1, 0.05  # of the doubt in the pick: that the answer is the next piece, or the one before
SURE_ENOUGH = 0.1  # With less doubt than this, the pick stands alone.
REACH = 12  # pieces on either side
SHORTEST_CODE = 3  # characters
LONGEST = 50  # pieces in any excerpt

_ANNOUNCES = re.compile(
    r"^there (are|is) (\d+|two|three|four|five|six|several|many|a few|a number of|more than one)\b[^:,]*$"
    r"|\b(the following|as follows|(steps|shown|listed|described) below)\b[^:]*$",
    re.IGNORECASE,
)
_NUMBERED_STEP = re.compile(r"(?:step )?(\d\d?)[.:)]? ", re.IGNORECASE)

Chances = Mapping[int | None, float]  # of each row, and of None, which declines


class Excerpt(NamedTuple):
    pick: int
    rows: Sequence[int]  # all that are shown, in order
    text: str
    is_layout: bool  # to be quoted, never reworded

    def chance(self, chances: Chances) -> float:
        """That it holds the answer."""
        return sum(chances.get(row, 0) for row in self.rows)


def excerpt(index: Index, pick: int, *beside: int) -> Excerpt:
    """The pick and the rows beside it, with what they cannot be understood without."""
    return Excerpt(pick, *passage(index.pieces, pick, *beside))


def worth_showing(index: Index, pick: int, chances: Chances, limit: int, shown: Collection[int] = ()) -> Excerpt:
    """The pick with the neighbours that are worth their length, in at most `limit` characters if it can."""
    alone = excerpt(index, pick)
    doubt = 1.0 if _ANNOUNCES.search(index.pieces[alone.rows[-1]]["text"]) else 1 - alone.chance(chances)
    if doubt < SURE_ENOUGH:
        return alone
    before, after = (list(takewhile(lambda row: row not in shown, side)) for side in sides(index, pick))

    def gains(rows: Sequence[int], spill: float) -> list[float]:
        hopes = (chances.get(row, 0) + spill * doubt / (1 + step) ** 0.5 for step, row in enumerate(rows))
        worths = (hope - PRICE * len(index.pieces[row]["text"]) for row, hope in zip(rows, hopes, strict=True))
        return list(accumulate(worths, initial=0.0))

    back, on = gains(before, RUNS_BACK), gains(after, RUNS_ON)
    for first, last in sorted(product(range(len(back)), range(len(on))), key=lambda ends: -back[ends[0]] - on[ends[1]]):
        beside = before[:first] + after[:last]
        if not beside:
            break
        fits = sum(len(index.pieces[row]["text"]) for row in beside) + len(alone.text) <= limit
        if fits and len((wider := excerpt(index, pick, *beside)).text) <= limit:
            return wider
    return alone


def onwards(index: Index, first: int, length: int, shown: Collection[int] = ()) -> Excerpt:
    """From a row on in its section, for about `length` characters."""
    whole = excerpt(index, first)
    for row in takewhile(lambda row: row not in shown, sides(index, first, LONGEST)[1]):
        longer = excerpt(index, first, row)
        if len(longer.text) > length:
            break
        whole = longer
    return whole


def other_entries(index: Index, question: str, pick: int) -> set[int]:
    """If the pick has a code that was asked about, its neighbours that have only other codes of that shape."""

    def codes(text: str) -> set[str]:
        return {word for word in stems(text) if len(word) >= SHORTEST_CODE and not word.isalpha()}

    def shapes(found: set[str]) -> set[str]:
        return {re.sub(r"\d", "0", code) for code in found}

    asked = codes(question) & codes(index.pieces[pick]["text"])
    near = {row: codes(index.pieces[row]["text"]) for side in (sides(index, pick) if asked else ()) for row in side}
    return {row for row, own in near.items() if own.isdisjoint(asked) and shapes(own) & shapes(asked)}


def next_step(index: Index, pick: int, shown: Collection[int]) -> int | None:
    """Where headings number the steps, the first row under the next. None while this one has steps of its own left."""

    def step(row: int) -> int | None:
        match = _NUMBERED_STEP.match(index.pieces[row]["title"].rpartition(SEPARATOR)[2])
        return int(match[1]) if match else None

    unseen = (row for row in index.section(pick) if row > pick and row not in shown)
    if (number := step(pick)) is None or any(
        index.pieces[row].get("prefix", "").strip()[:1].isdigit() for row in unseen
    ):
        return None
    return next((row for row in index.following(pick) if step(row) == number + 1), None)


def sides(index: Index, pick: int, reach: int = REACH) -> tuple[list[int], list[int]]:
    """The rows of the pick's section before what is always shown with it, and those after; the nearest first."""
    piece = index.pieces[pick]

    def side(end: int, step: int) -> Iterator[int]:
        rows = (row for row in range(end + step, end + step * (reach + 1), step) if 0 <= row < len(index))
        return takewhile(lambda row: all(index.pieces[row][key] == piece[key] for key in ("title", "source")), rows)

    if not piece["title"]:
        return [], []
    return list(side(pick - piece.get("before", 0), -1)), list(side(pick + piece.get("after", 0), 1))
