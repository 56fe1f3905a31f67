"""Where a conversation could go next. The model reads these signposts, and chooses among them."""

import re
from collections.abc import Collection, Sequence
from itertools import chain, islice

from modeling_mike.english import has_pronoun
from modeling_mike.features_leading import Move

from ..retrieval.index import Index
from . import replies
from .excerpts import ANSWER_LENGTH, LONGEST, Excerpt, excerpt, onwards
from .procedures import Place, named_step, place_after
from .ranking import Turn, last_answered

LEAST_REPLIES = 4  # "Tell me more" spreads even a short document over about so many.
OPENING_WORDS = 3  # A sentence with a pronoun among these leans on the one before.


def signposts(index: Index, history: Sequence[Turn], message: str, move: Move | None) -> dict[str, Collection[int]]:
    """Return the rows for each field of `modeling_mike.features_leading.Signposts` that applies."""
    last = last_answered(history)
    if last is None or last.pick is None:
        return {}
    shown, document = shown_rows(history), index.document_rows(last.pick)
    earlier = chain((row for row in index.section(last.pick) if row in document), document)
    marks = {
        "onward": list(islice((row for row in range(last.pick, document.stop) if row not in shown), 1)),
        "skipped": list(islice((row for row in earlier if row < last.pick and row not in shown), 1)),
    }
    # Outside a walk, a question, "ok" and "tell me more" are not about steps.
    if (place := place_of(history)) and (place.is_walk or move not in (Move.ASKS, Move.ACKNOWLEDGES, Move.MORE)):
        asked = {"before": max(place.step - 1, 0), "shown": place.step, "named": 0}
        if move in (Move.BACK, Move.THIS_STEP, Move.JUMPS):  # "Back to the second step" means that one.
            named = re.sub(r"\d+", r"step \g<0>", message) if move == Move.JUMPS else message  # as in "item 4"
            asked = {name: named_step(named, default=step) for name, step in asked.items()}
        for name, step in (asked | {"after": place.step + 1}).items():
            marks[f"step_{name}"] = list(place.steps[step][:1]) if 0 <= step < len(place.steps) else []
    return {**marks, "shown": shown}


def read_on(index: Index, history: Sequence[Turn], first: int) -> Excerpt:
    """Show about as much as the last reply did, from the row `first` on."""
    last = last_answered(history) or Turn("")

    def length(rows: Collection[int]) -> int:
        return sum(len(index.pieces[row]["text"]) for row in rows)

    room = min(ANSWER_LENGTH, length(last.shown), length(index.document_rows(first)) // LEAST_REPLIES)
    more = onwards(index, first, room, shown_rows(history))
    opening = " ".join(index.pieces[first]["text"].split()[:OPENING_WORDS])
    leans_back = has_pronoun(opening) and first - 1 in index.section(first) and first - 1 not in last.shown[-1:]
    return excerpt(index, first, first - 1, more.rows[-1]) if leans_back else more


def step_label(index: Index, place: Place) -> str:
    return replies.step_label(place.step + 1, len(place.steps), index.pieces[place.rows[0]]["title"])


def step_turn(utterance: str, place: Place) -> Turn:
    return Turn(utterance, place.rows[0], shown=place.rows[:LONGEST], place=place)


def with_place(index: Index, turn: Turn, history: Sequence[Turn]) -> Turn:
    """Say where a reply that is no step of a walk leaves the user. A side question does not move a walk."""
    place = place_of(history)
    if turn.pick is None or (place and place.is_walk):
        return turn._replace(place=place)
    return turn._replace(place=None if turn.offered else place_after(index, turn.shown))


def place_of(history: Sequence[Turn]) -> Place | None:
    return history[-1].place if history else None


def shown_rows(history: Sequence[Turn]) -> set[int]:
    return {row for turn in history for row in turn.shown}
