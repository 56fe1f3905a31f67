"""A piece together with what it cannot be understood without."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from .pieces import Piece

MAX_PASSAGE_CHARACTERS = 800
_LEAD_INS_READ = 2  # More would push the piece's own text past the tokens that a selector reads.


class Shown(NamedTuple):
    """A passage, and the pieces that it is made of."""

    numbers: list[int]  # Of the pieces shown, in order.
    text: str
    is_layout: bool  # Code, a list, a table or text under its heading: to be quoted, never reworded.


def passage(pieces: Sequence[Piece], pick: int, *beside: int) -> Shown:
    """What a reply shows when `pieces[pick]` is picked, perhaps together with pieces `beside` it."""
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
    """The text for a selector to read: the piece's own, after the lead-ins that it hangs under."""
    numbers = [number, *islice(_lead_ins(pieces, number), _LEAD_INS_READ)]
    return " ".join(pieces[each]["text"] for each in reversed(numbers))


def _lead_ins(pieces: Sequence[Piece], number: int) -> Iterator[int]:
    while distance := pieces[number].get("under"):
        number -= distance
        yield number


def _lay_out(shown: list[Piece]) -> str:
    parts = []
    for is_code, run in groupby(shown, key=lambda piece: piece.get("kind") == "code"):
        text = "".join(piece.get("prefix", " ") + piece["text"] for piece in run)
        parts.append(_fenced(text.lstrip("\n")) if is_code else text.lstrip(" ").lstrip("\n"))
    return "\n".join(parts)


def _fenced(code: str) -> str:
    fence = max(["``", *re.findall("`+", code)], key=len) + "`"
    return f"{fence}\n{code}\n{fence}"
