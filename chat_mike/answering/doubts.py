"""The rules that add to a reply, or make it less sure than the model is, for what the model cannot see."""

import re
from collections.abc import Container, Iterable

from modeling_mike.english import stems

from ..documents import has_gap
from ..retrieval.index import Index
from .excerpts import Chances, Excerpt
from .intents import plain
from .ranking import Question

RIVAL_SHARE = 0.1  # of the best passage's probability, from which another edition of it is shown too

_ACROSS_ROWS = re.compile(
    r"\b(?:total|sum|average|altogether|how many|(?<!\bat )(?:most|least)"
    r"|(?:few|high|low|larg|small|bigg|cheap|long|short|old|new|lat)est)\b"
)
_FIGURE = re.compile(r"\d+")
_COLUMN_NAME = re.compile(r"(?:^|; )[^:;]*: ")


def about(index: Index, question: Question, shown: Excerpt) -> bool:
    """Say whether the passage has a gap, is one row where many count, or answers only once a name is corrected."""
    text = f"{index.pieces[shown.pick]['title']} {shown.text}"
    names = (word for _, word in question.corrected if word.capitalize() in text and word.lower() not in text)
    return has_gap(shown.text) or _needs_other_rows(index, question.text, shown) or any(names)


def with_copies_as_one(index: Index, chances: Chances) -> Chances:
    """Give a sentence the probability of its copies, which stand under the same heading in other files."""
    merged: dict[int | None, float] = {}
    originals: dict[tuple[str, ...], int] = {}
    for row, chance in chances.items():
        if row is not None:
            texts = (index.pieces[each]["text"] for each in [row, *index.with_passages([row])])
            original = originals.setdefault((index.heading(row), *texts), row)
            row = row if index.pieces[original]["source"] == index.pieces[row]["source"] else original
        merged[row] = merged.get(row, 0) + chance
    return merged


def rival(index: Index, best: Excerpt, chances: Chances, withdrawn: Container[str]) -> int | None:
    """Return a likely row that says otherwise in another file: under the same heading, or in one that is in force."""
    source = index.pieces[best.pick]["source"]
    for row, chance in chances.items():
        if row is not None and chance >= RIVAL_SHARE * best.chance(chances):
            piece = index.pieces[row]
            is_edition = index.heading(row) == index.heading(best.pick) != "" or source in withdrawn
            if is_edition and piece["source"] != source and piece["source"] not in withdrawn:
                return None if piece["text"] in best.text else row
    return None


def has_twin(index: Index, pick: int, rows: Iterable[int]) -> bool:
    """Say whether another heading has the same sentence with other figures. Then the heading must be named."""
    text, heading = index.pieces[pick]["text"], index.heading(pick)
    others = (index.pieces[row]["text"] for row in rows if heading and index.heading(row) != heading)
    return any(other != text and _FIGURE.sub("", other) == _FIGURE.sub("", text) for other in others)


def _needs_other_rows(index: Index, question: str, shown: Excerpt) -> bool:
    """A row answers "Which had the most?" only if it says so, and "How many?" only if the question names it."""
    piece, asked = index.pieces[shown.pick], set(_ACROSS_ROWS.findall(plain(question)))
    if piece.get("kind") != "row" or not asked:
        return False
    is_named = not stems(question).isdisjoint(stems(_COLUMN_NAME.sub(" ", piece["text"])))
    return not (is_named and asked - {"how many"} <= set(plain(piece["text"]).split()))
