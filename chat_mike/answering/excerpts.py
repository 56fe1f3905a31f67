"""How much to show around a pick.

The model's commonest mistake is a sentence near the right one. So the less sure it is of the very sentence, the more of
its section a reply shows.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, product, takewhile
from typing import NamedTuple

from ..documents import passage
from ..retrieval.index import Index

# These were chosen on validation.
PRICE = 0.006 / 100  # A further hundred characters must add this much to the chance that the reply holds the answer.
RUNS_ON, RUNS_BACK = 0.1, 0.05  # of the doubt in the pick: that the answer is the next piece, or the one before
SURE_ENOUGH = 0.05  # With less doubt than this, the pick stands alone. Doubt that anything answers counts half.
REACH = 12  # pieces on either side
PICKS_TRIED = 4  # The best sentence need not lie in the best passage.
ANSWER_LENGTH = 1000  # characters: what a reader takes in at a glance
LONGEST = 50  # pieces in any excerpt

_ANNOUNCES = re.compile(
    r"^there (are|is) (\d+|two|three|four|five|six|several|many|a few|a number of|more than one)\b[^:,]*$"
    r"|\b(the following|as follows|(steps|shown|listed|described) below)\b[^:]*$",
    re.IGNORECASE,
)

Chances = Mapping[int | None, float]  # of each row, and of None, which declines


class Excerpt(NamedTuple):
    pick: int
    rows: Sequence[int]  # all that are shown, in order
    text: str
    is_layout: bool  # to be quoted, never reworded

    def chance(self, chances: Chances) -> float:
        """Return the probability that it holds the answer."""
        return sum(chances.get(row, 0) for row in self.rows)


def excerpt(index: Index, pick: int, *beside: int) -> Excerpt:
    """Show the pick and the rows beside it, with what they cannot be understood without."""
    return Excerpt(pick, *passage(index.pieces, pick, *beside))


def worth_showing(index: Index, pick: int, chances: Chances, limit: int, shown: Collection[int] = ()) -> Excerpt:
    """Show the pick with the neighbours that are worth their length, in at most `limit` characters if it can."""
    alone = excerpt(index, pick)
    doubt = 1.0 if _ANNOUNCES.search(index.pieces[alone.rows[-1]]["text"]) else 1 - alone.chance(chances)
    if doubt - chances.get(None, 0) / 2 < SURE_ENOUGH:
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
    """Show a section from a row on, for about `length` characters."""
    whole = excerpt(index, first)
    for row in takewhile(lambda row: row not in shown, sides(index, first, LONGEST)[1]):
        longer = excerpt(index, first, row)
        if len(longer.text) > length:
            break
        whole = longer
    return whole


def best_excerpt(
    index: Index, rows: Sequence[int], chances: Chances, limit: int, shown: Collection[int] = ()
) -> Excerpt:
    """Return the excerpt around one of the first `rows` that most likely holds the answer."""
    tried: list[Excerpt] = []
    for row in rows[:PICKS_TRIED]:
        around = worth_showing(index, row, chances, limit, shown)
        if not any(each.pick in around.rows for each in tried):
            tried.append(around)
    return max(tried, key=lambda each: each.chance(chances))


def whole_passages(index: Index, rows: Sequence[int], limit: int) -> list[Excerpt]:
    """Return each row with the whole of its passage, where that fits. A row that an earlier one shows is left out."""
    passages: list[Excerpt] = []
    for row in rows:
        if not any(row in each.rows for each in passages):
            whole = excerpt(index, row, *index.with_passages([row]))
            passages.append(whole if len(whole.text) <= limit else excerpt(index, row))
    return passages


def sides(index: Index, pick: int, reach: int = REACH) -> tuple[list[int], list[int]]:
    """Return the section's rows before what is always shown with the pick, and those after, the nearest first."""
    own, name = index.shown_with(pick), index.section_name(pick)

    def side(end: int, step: int) -> Iterator[int]:
        rows = (row for row in range(end + step, end + step * (reach + 1), step) if 0 <= row < len(index))
        return takewhile(lambda row: index.section_name(row) == name, rows)

    if not name[1]:
        return [], []
    return list(side(own[0], -1)), list(side(own[-1], 1))
