"""A passage is a piece together with what it cannot be understood without. Cutting records that in each piece."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from .pieces import Piece

MAX_PASSAGE_CHARACTERS = 800
_LEAD_INS_READ = 2  # More would push the piece's own text past the tokens that a selector reads.


class Shown(NamedTuple):
    numbers: list[int]  # Of the pieces that the passage shows, in order.
    text: str
    is_layout: bool  # Code, a list, a table or text under its heading: to be quoted, never reworded.


def passage(pieces: Sequence[Piece], pick: int, *beside: int) -> Shown:
    """Give what a reply shows when `pieces[pick]` is picked, perhaps together with pieces `beside` it."""
    picks = (pick, *beside)
    first = min(number - pieces[number].get("before", 0) for number in picks)
    last = max(number + pieces[number].get("after", 0) for number in picks)
    numbers = list(range(first, last + 1))
    room = MAX_PASSAGE_CHARACTERS - sum(len(pieces[number]["text"]) for number in numbers)
    for nearness, number in enumerate(_lead_ins(pieces, first)):
        room -= len(pieces[number]["text"])
        if nearness and room < 0:
            break
        numbers.insert(0, number)

    shown = [pieces[number] for number in numbers]
    for position, (above, number) in enumerate(pairwise(numbers), start=1):
        if number > above + 1 and "prefix" not in pieces[number]:
            shown[position] = {**pieces[number], "prefix": " … "}
    heading = shown[0].get("heading", "")
    text = "\n".join(filter(None, [heading, _lay_out(shown), "…" if pieces[max(picks)].get("continues") else ""]))
    return Shown(numbers, text, is_layout=bool(heading) or any("kind" in each for each in shown))


def selector_text(pieces: Sequence[Piece], number: int) -> str:
    """Give the text for a selector to read, which is the piece's own after the lead-ins that it hangs under."""
    numbers = [number, *islice(_lead_ins(pieces, number), _LEAD_INS_READ)]
    return " ".join(pieces[each]["text"] for each in reversed(numbers))


def _lead_ins(pieces: Sequence[Piece], number: int) -> Iterator[int]:
    while distance := pieces[number].get("under"):
        number -= distance
        yield number


def _lay_out(shown: list[Piece]) -> str:
    parts = []
    for before_code, run in groupby(shown, key=lambda each: each.get("kind") == "code" and each.get("prefix", "\n")):
        text = "".join(piece.get("prefix", " ") + piece["text"] for piece in run)
        if before_code:  # A new line, or the number of a step, which stands above the fence.
            fence = max(["``", *re.findall("`+", text)], key=len) + "`"
            text = "\n".join([before_code.rstrip(), fence, text.removeprefix(before_code), fence])
        parts.append(text.lstrip(" ").lstrip("\n"))
    return "\n".join(parts)


class Binder:
    """Pieces are bound from the inside out, so that each ends in the largest whole that fits into a passage."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._characters_before = [0]
        self._title_starts: list[int] = []

    def append(self, piece: Piece) -> None:
        has_same_title = self.pieces and self.pieces[-1]["title"] == piece["title"]
        self._title_starts.append(self._title_starts[-1] if has_same_title else len(self.pieces))
        self._characters_before.append(self._characters_before[-1] + len(piece.get("prefix", " ")) + len(piece["text"]))
        self.pieces.append(piece)

    def share_title(self, first: int, last: int) -> bool:
        return self._title_starts[last] <= first

    def passage_start(self, number: int) -> int:
        return number - self.pieces[number].get("before", 0)

    def passage_end(self, number: int) -> int:
        return number + self.pieces[number].get("after", 0) + 1

    def bind(self, start: int) -> bool:
        """Have all pieces from `start` on shown together, if they fit."""
        end = len(self.pieces)
        if not self._fits(start, end):
            return False
        first = self.passage_start(start) if self._fits(self.passage_start(start), end) else start
        for number in range(start, end):
            self._record(number, first, end)
        return True

    def show_back_to(self, start: int) -> bool:
        """Have the last piece shown with those from `start` on, if they fit."""
        end = len(self.pieces)
        if fits := self._fits(start, end):
            self._record(end - 1, start, end)
        return fits

    def show_onwards(self, number: int, limit: int) -> None:
        """Have one piece shown with the next, and with as many more of those before `limit` as fit."""
        if number + 1 >= limit or not self.share_title(number, number + 1):
            return
        start, end = self.passage_start(number), number + 2
        if not self._fits(start, end):
            start = number
        while end < limit and self._fits(start, end + 1):
            end += 1
        self._record(number, start, end)
        if end < limit:
            self.pieces[number]["continues"] = True

    def _fits(self, start: int, end: int) -> bool:
        length = self._characters_before[end] - self._characters_before[start]
        return length <= MAX_PASSAGE_CHARACTERS and self.share_title(start, end - 1)

    def _record(self, number: int, start: int, end: int) -> None:
        piece = self.pieces[number]
        piece.pop("before", None)
        piece.pop("after", None)
        piece.pop("continues", None)
        if start < number:
            piece["before"] = number - start
        if end > number + 1:
            piece["after"] = end - number - 1
