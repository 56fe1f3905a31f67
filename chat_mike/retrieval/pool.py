"""Cut an index down to one turn's pool. It casts widely, and leaves the choice to the selector."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import torch
from torch import Tensor

from ..documents import passage
from .encoding import Encoder
from .index import Index
from .words import words

POOL_SIZE = 100  # about the largest that selectors are trained on
SECTION_IN_HAND = 20  # pieces, those nearest to the last pick
AFTER_LAST_PICK = 5  # pieces, so that the selector can lead on
RARE_WORDS = 8  # of the question, each of which brings its best piece
WITH_NEIGHBOURS = 2  # So many of the closest in meaning come with the pieces around them, which selectors read too.
QUESTION_WORDS = 40  # A longer message is searched for by its end, where the question usually is.

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n")


class Turn(NamedTuple):
    """An earlier question."""

    utterance: str
    pick: int | None  # a row of the index, or None if it was declined
    beside: tuple[int, ...] = ()  # its neighbours, if they were shown too


class Question(NamedTuple):
    utterance: str
    history: Sequence[Turn] = ()
    topic: str = ""


def picks_of(history: Sequence[Turn]) -> list[int]:
    """Each turn's pick, after any rows that were shown beside it."""
    return [row for turn in history if turn.pick is not None for row in (*turn.beside, turn.pick)]


def question_pool(index: Index, encoder: Encoder, question: Question) -> list[int]:
    """At most POOL_SIZE rows, in document order."""
    if len(index) <= POOL_SIZE:
        return list(range(len(index)))
    utterance, history, topic = question
    picks = picks_of(history)
    asked = _end(utterance)
    subject = index.pieces[picks[-1]]["title"] if picks else topic
    previous = _end(history[-1].utterance) if history else ""
    last_sentence = _end(_SENTENCE_BREAK.split(utterance.strip())[-1])
    wordings = [asked, last_sentence, f"{subject} {asked}", f"{previous} {subject} {asked}"]
    queries = list(dict.fromkeys(wording.strip() for wording in wordings))

    by_meaning = index.similarities(encoder.utterances(queries))
    by_words = [index.words.scores(words(query)) for query in queries]
    rankings = [
        *(scores.topk(POOL_SIZE).indices.tolist() for scores in by_meaning),
        *(best_matches(scores, POOL_SIZE) for scores in by_words),
    ]
    wanted = chain(
        picks,
        _in_hand(index, picks[-1]) if picks else (),
        _rare_word_holders(index, asked, by_words[0]),
        *(_surroundings(index, row) for row in (*rankings[0][:WITH_NEIGHBOURS], *best_matches(by_words[0], 1))),
        (row for rank in zip_longest(*rankings) for row in rank if row is not None),
    )
    return sorted(islice(dict.fromkeys(wanted), POOL_SIZE))


def continuation_pool(index: Index, picks: Sequence[int]) -> list[int]:
    """The pieces that would go on with the last pick's document, skipping nothing. Empty where it has ended."""
    shown = shown_rows(index, picks)
    first = next((row for row in index.following(picks[-1]) if row not in shown), None)
    if first is None:
        return []
    unseen = (row for row in passage(index.pieces, first).numbers if row not in shown)
    return [row for row in unseen if first in passage(index.pieces, row).numbers]


def shown_rows(index: Index, picks: Sequence[int]) -> set[int]:
    return {row for pick in picks for row in passage(index.pieces, pick).numbers}


def best_matches(scores: Tensor, count: int) -> list[int]:
    """The best rows, leaving out those that match no word."""
    best = scores.topk(min(count, len(scores)))
    return best.indices[best.values > 0].tolist()


def _end(message: str) -> str:
    return " ".join(message.split()[-QUESTION_WORDS:])


def _in_hand(index: Index, pick: int) -> Iterator[int]:
    yield from islice(index.following(passage(index.pieces, pick).numbers[-1]), AFTER_LAST_PICK)
    section = index.section(pick)
    start = max(0, min(index.positions[pick] - SECTION_IN_HAND // 2, len(section) - SECTION_IN_HAND))
    yield from section[start : start + SECTION_IN_HAND]


def _surroundings(index: Index, row: int) -> list[int]:
    """The section's opening, which tends to say what its subject is, and the row between its neighbours."""
    section, position = index.section(row), index.positions[row]
    return [section[0], *section[max(0, position - 1) : position + 2]]


def _rare_word_holders(index: Index, question: str, scores: Tensor) -> Iterator[int]:
    """For each of the question's rarest words, the best piece that has it: other words must not drown a code."""
    known = [word for word in dict.fromkeys(words(question)) if index.words.holders(word)]
    for word in sorted(known, key=index.words.holders)[:RARE_WORDS]:
        yield int(torch.where(index.words.scores([word]) > 0, scores, 0).argmax())
