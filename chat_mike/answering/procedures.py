"""The procedures in documents: numbered lists, and numbered headings under one heading."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise, takewhile
from typing import Any, NamedTuple

from ..documents import passage
from ..documents.titles import SEPARATOR
from ..retrieval.index import Index
from .excerpts import LONGEST, Excerpt

REACH = 500  # pieces on either side, within which a procedure must lie

_ITEM = re.compile(r"\n(?P<indent> *)\(?(?P<number>\d{1,3})[.)] ")
_HEADING = re.compile(r"(?P<step>step )?(?P<number>\d\d?)(?:[.:)]? |$)", re.IGNORECASE)
_WARNING = re.compile(r"\W*(?:warning|caution|danger|important|note)\b", re.IGNORECASE)
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NAMED = re.compile(rf"(?:step|number|no\.|#) ?#?(\d+|{'|'.join(_CARDINALS)})\b|\b({'|'.join(_ORDINALS)}) (?:step|one)")
_LAID_OUT_BY = ("text", "kind", "prefix")

Steps = Sequence[Sequence[int]]  # each step's rows


class Place(NamedTuple):
    """The step of a procedure that was last shown."""

    steps: Steps
    step: int  # from 0
    is_walk: bool = True  # The user is being led through it, so a side question does not move it.

    @property
    def rows(self) -> Sequence[int]:
        return self.steps[self.step]


def procedures_at(index: Index, row: int) -> list[Steps]:
    """Return the procedures that the row is part of, the innermost first."""
    return [steps for steps in chain(_lists(index, row), _under_headings(index, row)) if row in chain(*steps)]


def procedure_for(index: Index, row: int) -> Steps:
    """Return the procedure that the row is part of, or else the one that its section goes on to."""
    if own := procedures_at(index, row):
        return own[-1] if row in own[-1][0] else own[0]
    section = _under(index, row, index.pieces[row]["title"])
    openings = (each for each in section if _marker(index, each) or _HEADING.match(index.heading(each)))
    later_first = sorted(openings, key=lambda each: each < row)
    return next(chain.from_iterable(procedures_at(index, each) for each in later_first[:1]), ())


def is_called_steps(index: Index, steps: Steps) -> bool:
    """Say whether the headings read "Step 1", unlike the numbered chapters of any long document."""
    return index.heading(steps[0][0]) != index.heading(steps[1][0]) and all(
        (match := _HEADING.match(index.heading(rows[0]))) and match["step"] for rows in steps[:2]
    )


def rows_about(index: Index, steps: Steps) -> list[int]:
    """Return a procedure's rows, and those of the sections that hold and introduce it."""
    first = steps[0][0]
    above = index.sections.get(index.pieces[first]["title"].rpartition(SEPARATOR)[0], [])
    introduces = index.section(first)[0] - 1 in above and index.heading(first).startswith("To ")
    return list(dict.fromkeys(chain(*steps, index.section(first), above if introduces else ())))


def place_after(index: Index, shown: Sequence[int]) -> Place | None:
    """Return the last step that an ordinary reply showed, if it showed any."""
    for steps in procedures_at(index, shown[-1])[:1] if shown else ():
        return Place(steps, next(number for number, rows in enumerate(steps) if shown[-1] in rows), is_walk=False)
    return None


def named_step(message: str, default: int = 0) -> int:
    """Return the step that a message gives the number of, counted from 0."""
    if not (match := _NAMED.search(message.casefold())):
        return default
    name = match[match.lastindex or 0]
    return int(name[:4]) - 1 if name.isdecimal() else [*_CARDINALS, *_ORDINALS].index(name) % len(_ORDINALS)


def step_excerpt(index: Index, place: Place) -> Excerpt:
    """Show one step alone, with its sub-steps, code and warnings, and without its number."""
    rows = place.rows[:LONGEST]
    alone: list[Any] = [{key: value for key, value in index.pieces[row].items() if key in _LAID_OUT_BY} for row in rows]
    if opening := next((piece for piece in alone if _ITEM.fullmatch(piece.get("prefix", ""))), None):
        is_of_list = index.heading(place.steps[0][0]) == index.heading(place.steps[-1][-1])
        opening["prefix"] = "\n" if is_of_list else opening["prefix"]
    return Excerpt(rows[0], rows, passage(alone, 0, len(rows) - 1).text, is_layout=True)


def _lists(index: Index, row: int) -> Iterator[Steps]:
    """Yield the section's outermost numbered lists. One goes on past a paragraph for as long as its numbers rise."""
    section = _under(index, row, index.pieces[row]["title"])
    markers = {each: match for each in section if (match := _marker(index, each))}
    indent = min((match["indent"] for match in markers.values()), default="")
    numbers = {each: int(match["number"]) for each, match in markers.items() if match["indent"] == indent}
    runs: list[list[int]] = []
    for each, number in numbers.items():
        goes_on = runs and number > numbers[runs[-1][-1]]
        runs[-1].append(each) if goes_on else runs.append([each])
    for starts in (run for run in runs if len(run) > 1):
        steps = [list(range(start, end)) for start, end in pairwise([*starts, _item_end(index, starts[-1])])]
        lead_in = {starts[0] - index.pieces[starts[0]].get("under", 0)} - {starts[0]}
        before = _prose(index, range(starts[0] - 1, section.start - 1, -1))[::-1]
        steps[0][:0] = sorted(lead_in.union(_warnings(index, before)))
        steps[-1] += _warnings(index, _prose(index, range(steps[-1][-1] + 1, section.stop)))
        yield steps


def _under_headings(index: Index, row: int) -> Iterator[Steps]:
    path = index.pieces[row]["title"].split(SEPARATOR)
    for depth in (depth for depth in reversed(range(len(path))) if _HEADING.match(path[depth])):

        def number(each: int, depth: int = depth) -> int | None:
            match = _HEADING.match("".join(index.pieces[each]["title"].split(SEPARATOR)[depth : depth + 1]))
            return int(match["number"]) if match else None

        siblings = groupby(_under(index, row, SEPARATOR.join(path[:depth])), number)
        steps = [list(rows) for numbered, rows in siblings if numbered is not None]
        if len(steps) > 1:
            yield steps


def _under(index: Index, row: int, title: str) -> range:
    """Return the rows around this one that stand under the title, at any depth, in its file."""

    def belongs(each: int) -> bool:
        piece = index.pieces[each]
        is_under = not title or f"{piece['title']}{SEPARATOR}".startswith(f"{title}{SEPARATOR}")
        return is_under and piece["source"] == index.pieces[row]["source"]

    before, after = range(row, max(row - REACH, -1), -1), range(row, min(row + REACH, len(index)))
    return range(min(takewhile(belongs, before)), max(takewhile(belongs, after)) + 1)


def _item_end(index: Index, start: int) -> int:
    """Return the row after a list's item. All of the item hangs under its first piece, or is the code that follows."""

    def belongs(row: int) -> bool:
        piece = index.pieces[row]
        return row > row - piece.get("under", 0) >= start or (piece.get("kind") == "code" and "under" not in piece)

    return max(takewhile(belongs, index.following(start)), default=start) + 1


def _prose(index: Index, rows: range) -> list[int]:
    return list(takewhile(lambda row: "kind" not in index.pieces[row], rows))


def _warnings(index: Index, rows: Sequence[int]) -> Iterator[int]:
    """Yield the rows of the paragraphs that warn."""
    warns = False
    for row in rows:
        piece = index.pieces[row]
        warns = bool(_WARNING.match(piece["text"])) if piece.get("prefix", "").startswith("\n\n") else warns
        if warns:
            yield row


def _marker(index: Index, row: int) -> re.Match[str] | None:
    return _ITEM.fullmatch(index.pieces[row].get("prefix", ""))
