"""What to show when the selector is in doubt. Only the reading selector's probabilities are fit for this.

Its commonest mistake is a sentence near the right one. So the less sure it is, the more of the pick's surroundings the
reply shows; and where even together they are unlikely, no answer is better than a guess.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product, takewhile

from .documents import passage
from .documents.passages import MAX_PASSAGE_CHARACTERS
from .retrieval.index import Index

# All four were chosen on validation; see docs/bundled.md.
REACH = 7  # pieces on either side of the pick's passage
PRICE = 0.02 / 100  # A further hundred characters must add two points to the chance that the reply holds the answer.
RUNS_ON = 0.05  # of the selector's doubt: that the pick only states the problem, and the answer comes next
LEAST_CHANCE = 0.5  # that what is shown holds the answer

Chances = Mapping[int | None, float]  # of each row, and of None, which declines


def sides(index: Index, pick: int) -> Iterator[list[int]]:
    """The rows before the pick's passage in its section, and those after it; the nearest first."""
    piece = index.pieces[pick]
    for end, step in ((pick - piece.get("before", 0), -1), (pick + piece.get("after", 0), 1)):
        rows = (row for row in range(end + step, end + step * (REACH + 1), step) if 0 <= row < len(index))
        yield list(takewhile(lambda row: index.section(row) is index.section(pick), rows))


def chance_of(index: Index, rows: tuple[int, ...], chances: Chances) -> float:
    """That the passage of these rows holds the answer."""
    return sum(chances.get(row, 0) for row in passage(index.pieces, *rows).numbers)


def worth_showing(index: Index, pick: int, chances: Chances) -> tuple[int, ...]:
    """The rows around the pick that are worth their length, as far as a passage has room."""
    before, after = sides(index, pick)
    doubt = 1 - chance_of(index, (pick,), chances)
    hopes = Counter(chances)
    hopes.update({row: RUNS_ON * doubt / distance**0.5 for distance, row in enumerate(after, start=1)})
    worths: dict[tuple[int, ...], float] = {}
    for back, on in product(range(len(before) + 1), range(len(after) + 1)):
        beside = tuple(sorted(before[:back] + after[:on]))
        shown = passage(index.pieces, pick, *beside)
        if not beside or len(shown.text) <= MAX_PASSAGE_CHARACTERS:
            worths[beside] = sum(hopes[row] for row in shown.numbers) - PRICE * len(shown.text)
    return max(worths, key=worths.__getitem__)


def is_a_guess(index: Index, rows: tuple[int, ...], chances: Chances) -> bool:
    return chance_of(index, rows, chances) < LEAST_CHANCE


def shown_beside(index: Index, pick: int, reply: str) -> tuple[int, ...]:
    """The rows that an earlier reply showed around its pick, found in its text."""
    flat = " ".join(reply.split())
    quoted = (
        takewhile(lambda row: " ".join(index.pieces[row]["text"].split()) in flat, side) for side in sides(index, pick)
    )
    return tuple(sorted(row for side in quoted for row in side))
