"""What the reranker learns from, and which of it is worth the arithmetic."""

from collections.abc import Iterable, Iterator, Sequence
from operator import mul
from statistics import fmean
from typing import NamedTuple

import torch

from modeling_mike.batch import read_entries, read_pool
from modeling_mike.features_leading import READ_FOR, Move
from modeling_mike.features_passages import PASSAGES_READ, group_passages
from modeling_mike.reranker import Reading, Reranker

from .stored import Json

LEAST_CHANCE = 0.15  # that a lesson is repeated, however well it is known
TEMPTING = 0.25  # A wrong passage that is as probable is always learned from, and any other in proportion.


class Lesson(NamedTuple):
    utterance: str
    move: Move
    readings: Sequence[Reading]  # of the turn's passages, with the golds' first. With none, it teaches only its move.
    is_gold: Sequence[Sequence[bool]]  # for each of their sentences. With none, the gold is "none of these".
    reading_weights: Sequence[float]  # how many readings each stands for
    weight: float = 1.0  # how many lessons it stands for

    @property
    def declines(self) -> bool:
        return not any(map(any, self.is_gold))


class Attempt(NamedTuple):
    """The probabilities that a reranker gives for a lesson."""

    of_move: float
    of_gold: float
    of_passages: list[float]
    is_right: bool  # A gold's passage comes first, or else "none of these" does.


def lessons(conversations: Iterable[Json]) -> Iterator[Lesson]:
    """Yield each turn that has a move, with the readings that the selector would make of its pool."""
    for conversation in conversations:
        entries, earlier, topic = read_entries(conversation["knowledge"]), (), conversation.get("topic") or ""
        subject = topic
        for turn in conversation["turns"]:
            golds = [entries[index] for index in turn.get("gold") or ()]
            if "move" in turn:
                pool = list(read_pool(entries, turn.get("candidates")))
                is_taught = turn["move"] in READ_FOR and (turn.get("gold") == [] or not set(pool).isdisjoint(golds))
                passages = [[pool[index] for index in group] for group in group_passages(pool)] if is_taught else []
                passages.sort(key=lambda each: (set(each).isdisjoint(golds), each[0].title != subject))
                del passages[PASSAGES_READ:]
                texts = ((each[0].title, tuple(entry.text for entry in each)) for each in passages)
                readings = [Reading(turn["utterance"], earlier, subject, *each) for each in texts]
                is_gold = [[entry in golds for entry in each] for each in passages]
                yield Lesson(turn["utterance"], Move(turn["move"]), readings, is_gold, [1] * len(readings))
            earlier = (turn["utterance"], *earlier[:1])  # type: ignore[assignment]
            subject = golds[0].title or topic if golds else subject


def attempts(reranker: Reranker, every: Sequence[Lesson]) -> Iterator[Attempt]:
    readings = [reading for each in every for reading in (Reading(each.utterance), *each.readings)]
    scores = map(torch.tensor, reranker.scores(readings))
    for lesson in every:
        of_move = next(scores).softmax(0)[list(Move).index(lesson.move)].item()
        read = [next(scores) for _ in lesson.readings]
        shares = torch.tensor([*(each[0] for each in read), 0.0]).softmax(0).tolist()
        golds = [each[1:].softmax(0)[marks].sum().item() for each, marks in zip(read, lesson.is_gold, strict=True)]
        golds.append(lesson.declines)
        yield Attempt(of_move, sum(map(mul, shares, golds)), shares[:-1], golds[shares.index(max(shares))] > 0)


def worth_learning(reranker: Reranker, shuffled: Sequence[Lesson]) -> Iterator[Lesson]:
    """Keep mostly what the reranker doubts, with the passages that tempt it, since reading is cheaper than learning.

    What is kept by chance weighs as much as what was not, so that the gradient keeps about its mean.
    """
    keeps_lesson, keeps_passage = _Sampler(), _Sampler()
    for lesson, attempt in zip(shuffled, attempts(reranker, shuffled), strict=True):
        chance = min(max(2 * (1 - attempt.of_move * attempt.of_gold), LEAST_CHANCE), 1)
        if keeps_lesson(chance):
            shares = zip(attempt.of_passages, lesson.is_gold, strict=True)
            chances = [1 if any(marks) else min(share / chance / TEMPTING, 1) for share, marks in shares]
            kept = [n for n, each in enumerate(chances) if keeps_passage(each)]
            readings, is_gold = [lesson.readings[n] for n in kept], [lesson.is_gold[n] for n in kept]
            yield Lesson(lesson.utterance, lesson.move, readings, is_gold, [1 / chances[n] for n in kept], 1 / chance)


class _Sampler:
    """Systematic sampling: the chances add up, and each whole one keeps an item."""

    owed = -0.5

    def __call__(self, chance: float) -> bool:
        is_kept = self.owed + chance > 0
        self.owed += chance - is_kept
        return is_kept


def grades(reranker: Reranker, every: Sequence[Lesson]) -> dict[str, float]:
    made = list(attempts(reranker, every))
    right = (attempt.is_right for attempt, lesson in zip(made, every, strict=True) if lesson.readings)
    return {"passages_right": 100 * fmean(right), "moves_right": 100 * fmean(each.of_move > 0.5 for each in made)}
