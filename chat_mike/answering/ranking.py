"""One turn put to the model: a question in, and each piece's probability out."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor

from modeling_mike.batch import Tokens
from modeling_mike.features_leading import Move
from modeling_mike.pipeline_mike import MAX_CHARACTERS, ranked_candidates

from ..documents import passage
from ..retrieval.encoding import Encoder
from ..retrieval.index import Index
from ..retrieval.search import Search, shortlist
from .procedures import Place
from .spelling import Corrections, Spellings

HISTORY_TURNS = 4  # that the selector reads
ONWARDS = ("onward", "skipped")
TROUBLE = "troubleshooting: a problem, an error, it fails or does not work"  # what a user who is stuck is searched for


class Turn(NamedTuple):
    """An earlier question, and the rows that its reply showed."""

    utterance: str
    pick: int | None = None  # None if it was declined
    beside: Sequence[int] = ()  # its neighbours that were chosen too
    shown: Sequence[int] = ()  # all of these, with what they are always shown with
    offered: Sequence[Sequence[int]] = ()  # for each passage of an unsure reply, its pick and then its neighbours
    place: Place | None = None  # in a procedure, after this turn


class Question(NamedTuple):
    text: str
    history: Sequence[Turn] = ()
    topic: str = ""
    files: Collection[str] | None = None  # the only ones that may answer
    spellings: Spellings = Spellings()
    corrected: Corrections = ()
    gist: str = ""  # a long message's bare question
    move: Move | None = None
    signposts: Mapping[str, Collection[int]] = {}  # rows, for the fields of `Signposts`


class Scored(NamedTuple):
    row: int | None  # None for "no knowledge"
    score: float
    user_score: float | None = None
    system_score: float | None = None


class Ranking(NamedTuple):
    candidates: list[Scored]  # the pick first
    p_user: float | None = None


class Example(NamedTuple):
    """A turn of a conversation, with rows for its sentences."""

    utterance: str
    pool: Sequence[int] = ()
    gold: Sequence[int] | None = None
    signposts: Mapping[str, Collection[int]] = {}


@dataclass
class Ranker:
    index: Index
    encoder: Encoder

    def move(self, message: str) -> Move | None:
        """Return what the model takes a message to be for, or None if it cannot read moves."""
        selector: Any = self.encoder.model.selector
        with self.encoder.lock:
            return selector.move(message[-MAX_CHARACTERS:]) if hasattr(selector, "move") else None

    def __call__(self, question: Question) -> Ranking:
        """Rank the pieces that a search finds for the question."""
        conversation, rows = self.conversation(examples(question, self.search(question)), question.topic)
        for sentence in conversation["knowledge"]:
            sentence["text"] = question.spellings.respell(sentence["text"])
        model, processor = self.encoder.model, self.encoder.processor
        with self.encoder.lock:
            self.encoder.recent.store(self.vectors(conversation["knowledge"], rows))
            batch = processor(conversation).to(model.device)
            selection = model.select(batch, turns=batch.turns[-1:], vector_cache=self.encoder.recent)

        [ranked] = ranked_candidates(batch, selection, batch.turns[-1:], [rows])
        p_user = selection.scores.p_user
        scored = [Scored(each["knowledge"], each["score"], each["user_score"], each["system_score"]) for each in ranked]
        return Ranking(scored, None if p_user is None else p_user.item())

    def search(self, question: Question) -> list[int]:
        """Return the rows of the passages that the search finds, and of those that the signposts lead to."""
        past = question.history[-HISTORY_TURNS:]
        pick = last_pick(past)
        subject = "" if pick is None else self.index.pieces[pick]["title"]
        search = Search(
            question.text,
            context=f"{question.topic} {past[-1].utterance if past else ''}",
            last_pick=pick,
            other_spellings=" ".join(question.spellings.others),
            files=question.files,
            gist=f"{subject} {TROUBLE}" if question.move == Move.STUCK else question.gist,
        )
        is_asking = question.move in (Move.ASKS, Move.STARTS)
        ways = (name for name in question.signposts if name.startswith("step_") or (name in ONWARDS and not is_asking))
        ahead = [row for name in ways for row in question.signposts[name]]
        allowed = (row for row in ahead if question.files is None or self.index.pieces[row]["source"] in question.files)
        return sorted({*shortlist(self.index, self.encoder, search), *self.index.with_passages(allowed)})

    def conversation(self, turns: Sequence[Example], topic: str | None) -> tuple[dict[str, Any], list[int]]:
        """Return the turns in the format of docs/data.md, and the row of each of its sentences.

        Replies are quotations, whatever was shown, so that no client or writer sways the next one.
        """
        rows = sorted({row for turn in turns for row in (*turn.pool, *(turn.gold or ()))})
        places = {row: place for place, row in enumerate(rows)}

        def placed(pool: Sequence[int], marked: Collection[int]) -> list[int]:
            return [places[row] for row in pool if row in marked]

        written = [
            {
                "utterance": utterance[-MAX_CHARACTERS:],
                "response": passage(self.index.pieces, gold[0]).text[:MAX_CHARACTERS] if gold else None,
                "candidates": [places[row] for row in pool],
                "gold": None if gold is None else [places[row] for row in gold],
            }
            | ({"signposts": {name: placed(pool, rows) for name, rows in marks.items()}} if marks else {})
            for utterance, pool, gold, marks in turns
        ]
        knowledge = [self.index.for_selector(row) for row in rows]
        return {"topic": topic or None, "knowledge": knowledge, "turns": written}, rows

    def vectors(self, knowledge: Sequence[dict[str, Any]], rows: Iterable[int]) -> Iterator[tuple[Tokens, Tensor]]:
        """Yield the index's vectors for these sentences and their titles, as a `VectorCache` stores them."""
        device, processor = self.encoder.model.device, self.encoder.processor
        for sentence, (vector, title) in zip(knowledge, self.index.vectors(rows), strict=True):
            yield processor.sentence_tokens(sentence["title"], sentence["text"]), vector.to(device)
            yield processor.title_tokens(sentence["title"]), title.to(device)


def examples(question: Question, pool: Sequence[int], gold: Sequence[int] | None = None) -> list[Example]:
    """Return the turns that the model reads for a question: the earlier ones with their picks, and then its own."""
    past = question.history[-HISTORY_TURNS:]
    earlier = [Example(turn.utterance, gold=[] if turn.pick is None else [turn.pick]) for turn in past]
    return [*earlier, Example(question.text, pool, gold, question.signposts)]


def last_answered(history: Sequence[Turn]) -> Turn | None:
    return next((turn for turn in reversed(history) if turn.pick is not None), None)


def last_pick(history: Sequence[Turn]) -> int | None:
    return turn.pick if (turn := last_answered(history)) else None
