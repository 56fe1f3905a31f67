"""Questions with quotes from their answers, as conversations to train on."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from ..answering.leading import with_place
from ..answering.ranking import Example, Ranker, Turn, examples, last_pick
from ..answering.understanding import Interpreter
from ..documents import passage
from .questions import holds_answer


class Labeller:
    """Gives each turn the pool that a live chat would get, and the pieces that it quotes as its golds."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter, self.index = interpreter, interpreter.index
        self.texts = [_letters(piece["text"]) for piece in self.index.pieces]
        self.letters, self.ends = "".join(self.texts), list(accumulate(map(len, self.texts)))

    def label(
        self, turn: Mapping[str, Any], history: Sequence[Turn], ranker: Ranker, topic: str = ""
    ) -> tuple[list[Example], Turn]:
        """Return what the model reads for a turn, and that turn as history. The ranker's index may go on past this one.

        A turn whose quotes no piece holds is left unlabelled. One that has "near" is offered those near misses too.
        """
        question = self.interpreter.question(turn["say"], history, topic, turn.get("move"))
        gold = self.golds([*turn.get("any", ()), *turn.get("holds", ())], last_pick(history))
        pool = sorted({*ranker.search(question), *self.index.with_passages(self.golds(turn.get("near", ())))})
        is_labelled = gold or turn.get("status") in ("not_covered", "social")
        return examples(question, pool, gold if is_labelled else None), self.showing(question.text, gold[:1], history)

    def showing(self, utterance: str, picks: Sequence[int], history: Sequence[Turn]) -> Turn:
        """Return a turn whose reply showed the pick, or declined if there is none."""
        turn = (
            Turn(utterance, picks[0], shown=passage(self.index.pieces, picks[0]).numbers) if picks else Turn(utterance)
        )
        return with_place(self.index, turn, history)

    def golds(self, quotes: Sequence[str], last_pick: int | None = None) -> list[int]:
        """Return the quoted pieces, and then any other that is always shown with one of them."""
        holders = [self.holders(quote) for quote in quotes]
        anchors = [rows[0] for rows in holders if len(rows) == 1] or [row for row in [last_pick] if row is not None]
        documents = {self.index.document(row) for row in anchors}
        # Words that stand in several places mean those in the document of the other quotes, or else of the last pick.
        quoted = [
            row for rows in holders for row in [each for each in rows if self.index.document(each) in documents] or rows
        ]
        in_force = [row for row in quoted if self.index.pieces[row]["source"] not in self.interpreter.withdrawn]
        quoted = in_force or quoted
        near = self.index.with_passages(quoted)
        showing = [row for row in near if not set(quoted).isdisjoint(passage(self.index.pieces, row).numbers)]
        return list(dict.fromkeys(quoted + showing))

    def holders(self, quote: str) -> list[int]:
        """Return the pieces in which the quote starts. It may run on into the next."""
        wanted = _letters(quote)
        starts = (match.start() for match in re.finditer(wanted, self.letters)) if wanted else ()
        found = list(dict.fromkeys(bisect_right(self.ends, start) for start in starts))
        texts_on = ((row, " ".join(piece["text"] for piece in self.index.pieces[row : row + 2])) for row in found)
        found = [row for row, text in texts_on if holds_answer({"any": [quote]}, text)] or found  # "£50" is not "£500"
        return [row for row in found if self.texts[row].startswith(wanted)] or found


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
