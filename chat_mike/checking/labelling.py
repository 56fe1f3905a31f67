"""Questions with quotes from their answers, as conversations to train on."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from ..answering.ranking import Example, Ranker, Turn, last_pick
from ..answering.understanding import Interpreter
from ..documents import passage


class Labeller:
    """Gives each turn the pool that a live chat would get, and the pieces that it quotes as its golds."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter, self.index = interpreter, interpreter.index
        self.texts = [_letters(piece["text"]) for piece in self.index.pieces]

    def examples(self, turns: Sequence[Mapping[str, Any]], ranker: Ranker, topic: str = "") -> list[Example]:
        """A turn whose quotes no piece holds is left unlabelled. The ranker's index may go on past this one."""
        examples, history = [], list[Turn]()
        for turn in turns:
            question = self.interpreter.question(turn["say"], history, topic)
            gold = self.golds([*turn.get("any", ()), *turn.get("holds", ())], last_pick(history))
            labelled = gold or turn.get("status") in ("not_covered", "social")
            examples.append(Example(question.text, ranker.search(question), gold if labelled else None))
            history = [*history, Turn(question.text, gold[0] if gold else None)]
        return examples

    def golds(self, quotes: Sequence[str], last_pick: int | None = None) -> list[int]:
        """The quoted pieces, and then any other that is always shown with one of them."""
        holders = [self.holders(quote) for quote in quotes]
        anchors = [rows[0] for rows in holders if len(rows) == 1] or [row for row in [last_pick] if row is not None]
        documents = {self.index.document(row) for row in anchors}
        # Words that stand in several places mean those in the document of the other quotes, or else of the last pick.
        quoted = [
            row for rows in holders for row in [each for each in rows if self.index.document(each) in documents] or rows
        ]
        near = self.index.with_passages(quoted)
        showing = [row for row in near if not set(quoted).isdisjoint(passage(self.index.pieces, row).numbers)]
        return list(dict.fromkeys(quoted + showing))

    def holders(self, quote: str) -> list[int]:
        """The pieces in which the quote starts. It may run on into the next."""
        wanted, texts = _letters(quote), enumerate(pairwise([*self.texts, ""]))
        found = [row for row, (text, after) in texts if wanted and 0 <= (text + after).find(wanted) < len(text)]
        return [row for row in found if self.texts[row].startswith(wanted)] or found


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
