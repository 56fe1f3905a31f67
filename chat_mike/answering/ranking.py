"""One turn put to the model: a question in, and each piece's probability out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor

from modeling_mike.batch import Tokens
from modeling_mike.pipeline_mike import MAX_CHARACTERS

from ..documents import passage
from ..retrieval.encoding import Encoder
from ..retrieval.index import Index
from ..retrieval.search import Search, shortlist
from .spelling import Spellings

HISTORY_TURNS = 4  # that the selector reads


class Turn(NamedTuple):
    """An earlier question, and the rows that its reply showed."""

    utterance: str
    pick: int | None = None  # None if it was declined
    beside: Sequence[int] = ()  # its neighbours that were chosen too
    shown: Sequence[int] = ()  # all of these, with what they are always shown with
    offered: Sequence[Sequence[int]] = ()  # for each passage of an unsure reply, its pick and then its neighbours


class Question(NamedTuple):
    text: str
    history: Sequence[Turn] = ()
    topic: str = ""
    files: Collection[str] | None = None  # the only ones that may answer
    spellings: Spellings = Spellings()
    leaving_out: Collection[int] = ()  # rows


class Scored(NamedTuple):
    row: int | None  # None for "no knowledge"
    score: float
    user_score: float | None = None
    system_score: float | None = None


class Ranking(NamedTuple):
    candidates: list[Scored]  # the pick first
    p_user: float | None = None


Rank = Callable[[Question, Sequence[int] | None], Ranking]


class Example(NamedTuple):
    """A turn of a conversation, with rows for its sentences."""

    utterance: str
    pool: Sequence[int] = ()
    gold: Sequence[int] | None = None


@dataclass
class Ranker:
    index: Index
    encoder: Encoder

    def __call__(self, question: Question, pool: Sequence[int] | None = None) -> Ranking:
        """Of the pool, or else of the passages that a search finds."""
        pool = self.search(question) if pool is None else pool
        past = question.history[-HISTORY_TURNS:]
        turns = [Example(turn.utterance, gold=[] if turn.pick is None else [turn.pick]) for turn in past]
        conversation, rows = self.conversation([*turns, Example(question.text, pool)], question.topic)
        for sentence in conversation["knowledge"]:
            sentence["text"] = question.spellings.respell(sentence["text"])
        model, processor = self.encoder.model, self.encoder.processor
        with self.encoder.lock:
            self.encoder.recent.store(self.vectors(conversation["knowledge"], rows))
            batch = processor(conversation).to(model.device)
            selection = model.select(batch, turns=batch.turns[-1:], vector_cache=self.encoder.recent)

        scores = selection.scores
        offered = [None, *(rows[number] for number in batch.knowledge_indices[-1].tolist() if number >= 0)]
        columns = (
            [None] * len(offered) if log_probs is None else log_probs[0].float().exp().tolist()
            for log_probs in (scores.log_probs, scores.user_log_probs, scores.system_log_probs)
        )
        candidates = [Scored(*fields) for fields in zip(offered, *columns, strict=True)]
        pick = candidates.pop(int(selection.places))
        candidates.sort(key=lambda candidate: -candidate.score)
        return Ranking([pick, *candidates], None if scores.p_user is None else scores.p_user.item())

    def search(self, question: Question) -> list[int]:
        past = question.history[-HISTORY_TURNS:]
        search = Search(
            question.text,
            context=f"{question.topic} {past[-1].utterance if past else ''}",
            last_pick=last_pick(past),
            other_spellings=" ".join(question.spellings.others),
            files=question.files,
        )
        return [row for row in shortlist(self.index, self.encoder, search) if row not in question.leaving_out]

    def conversation(self, turns: Sequence[Example], topic: str | None) -> tuple[dict[str, Any], list[int]]:
        """In the format of docs/data.md, with the row of each of its sentences.

        Replies are quotations, whatever was shown, so that no client or writer sways the next one.
        """
        rows = sorted({row for turn in turns for row in (*turn.pool, *(turn.gold or ()))})
        places = {row: place for place, row in enumerate(rows)}
        written = [
            {
                "utterance": utterance[-MAX_CHARACTERS:],
                "response": passage(self.index.pieces, gold[0]).text[:MAX_CHARACTERS] if gold else None,
                "candidates": [places[row] for row in pool],
                "gold": None if gold is None else [places[row] for row in gold],
            }
            for utterance, pool, gold in turns
        ]
        knowledge = [self.index.for_selector(row) for row in rows]
        return {"topic": topic or None, "knowledge": knowledge, "turns": written}, rows

    def vectors(self, knowledge: Sequence[dict[str, Any]], rows: Iterable[int]) -> Iterator[tuple[Tokens, Tensor]]:
        """The index's vectors for these sentences and their titles, as a `VectorCache` stores them."""
        device, processor = self.encoder.model.device, self.encoder.processor
        for sentence, (vector, title) in zip(knowledge, self.index.vectors(rows), strict=True):
            yield processor.sentence_tokens(sentence["title"], sentence["text"]), vector.to(device)
            yield processor.title_tokens(sentence["title"]), title.to(device)


def last_pick(history: Sequence[Turn]) -> int | None:
    return next((turn.pick for turn in reversed(history) if turn.pick is not None), None)
