"""What to show when the selector is in doubt. Only the reading selector's probabilities are fit for this.

Its commonest mistake is the sentence beside the right one. Where it finds both likely, the reply shows both; and where
even together they are unlikely, no answer is better than a guess.
"""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from .documents import passage
from .documents.passages import MAX_PASSAGE_CHARACTERS
from .retrieval.index import Index

# All three were chosen on validation; see docs/bundled.md.
REACH = 2  # pieces on either side of the pick's passage
RUNNER_UP = 0.2  # A neighbour is shown if it is this likely, as a share of the pick's probability.
LEAST_CHANCE = 0.3  # that what is shown holds the answer


def sides(index: Index, pick: int) -> Iterator[list[int]]:
    """The rows before the pick's passage in its section, and those after it; the nearest first."""
    piece = index.pieces[pick]
    for end, step in ((pick - piece.get("before", 0), -1), (pick + piece.get("after", 0), 1)):
        rows = (row for row in range(end + step, end + step * (REACH + 1), step) if 0 <= row < len(index))
        yield list(takewhile(lambda row: index.section(row) is index.section(pick), rows))


def runners_up(index: Index, pick: int, chances: Mapping[int, float]) -> tuple[int, ...]:
    """The likely neighbours, with any rows between them and the pick, as far as a passage has room."""
    shown: set[int] = set()
    reaches = [side[: n + 1] for side in sides(index, pick) for n in range(len(side))]
    for rows in sorted(reaches, key=lambda rows: -chances.get(rows[-1], 0)):
        is_likely = chances.get(rows[-1], 0) >= RUNNER_UP * chances[pick]
        if is_likely and len(passage(index.pieces, pick, *shown, *rows).text) <= MAX_PASSAGE_CHARACTERS:
            shown.update(rows)
    return tuple(sorted(shown))


def is_a_guess(index: Index, rows: tuple[int, ...], chances: Mapping[int, float]) -> bool:
    return sum(chances.get(row, 0) for row in passage(index.pieces, *rows).numbers) < LEAST_CHANCE


def shown_beside(index: Index, pick: int, reply: str) -> tuple[int, ...]:
    """The runners-up of an earlier reply, found in its text."""
    flat = " ".join(reply.split())
    quoted = (
        takewhile(lambda row: " ".join(index.pieces[row]["text"].split()) in flat, side) for side in sides(index, pick)
    )
    return tuple(sorted(row for side in quoted for row in side))
