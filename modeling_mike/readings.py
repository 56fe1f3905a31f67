"""A shortlist for each turn, and what the readers make of it. `reading_groups.py` names the results."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from .batch import NO_KNOWLEDGE
from .follow_ups import Query, headings, restate_last
from .questions import kinds_of, names_nothing
from .readers import Extractor, Pair, Reader, Reranker
from .reading_groups import Asking, InHand, Read, Shape, Situation, Standing, ToFurthestPick
from .relations import NO_WORD, Relations, dot, likeness
from .selection import IMPOSSIBLE, Dialogue
from .wording import PoolWords, Wording
from .words import stems

# Each place costs a reading, and half as many again answered no more questions over real manuals.
SHORTLIST = 16
ROUGH_MARGIN = 4  # What lies further behind the best rough score is not worth one.
BEST_IN_HAND = 4  # So many under the last pick's title are read in any case, as are that pick and the next two.
EXTRACTED = 3  # The extractor costs four times as much as the reranker.

# Weights in the two untrained rankings, which choose what is read.
PREVIOUS_UTTERANCE_WEIGHT = 0.3
ROUGH_WEIGHT = 0.3
IN_HAND_BONUS = 2

# Trained weights depend on these, which bring each relation to about unit scale.
RELEVANCE_UNIT, SPAN_UNIT = 5, 8
FURTHEST_BEHIND = 2  # in those units
LONG_QUESTION = 6  # content words

_DIGIT = re.compile(r"\d")
_SENTENCE_END = re.compile(r"""[.!?][)"']*$""")


def standing(scores: Tensor, among: Tensor, unit: float) -> Standing:
    masked = scores.masked_fill(~among, IMPOSSIBLE)
    best = masked.amax(1, keepdim=True) * among.any(1, keepdim=True)
    return Standing(
        score=scores / unit * among,
        behind_best=((scores - best) / unit).clamp(min=-FURTHEST_BEHIND) * among,
        best=best / unit,
        share=masked.softmax(1) * among,
    )


def best_of(scores: Tensor, among: Tensor, count: int) -> Tensor:
    """[turns, candidates] marks each turn's `count` best."""
    places = scores.masked_fill(~among, IMPOSSIBLE).argsort(dim=1, descending=True, stable=True)[:, :count]
    return torch.zeros_like(among).scatter(1, places, True) & among


def carried(dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
    """[turns] the last sentence picked in each turn's window. A declined question leaves the subject as it was."""
    earlier, in_window = dialogue.earlier(turns, dialogue.window)
    newest_first = picks[earlier] * in_window
    return newest_first.gather(1, (newest_first != NO_KNOWLEDGE).byte().argmax(1, keepdim=True)).squeeze(1)


class Readings(Relations):
    """MIKe+'s relations, and those that take reading."""

    def __init__(
        self, dialogue: Dialogue, picks: Tensor, turns: Tensor, reranker: Reranker, extractor: Extractor
    ) -> None:
        last_picks = carried(dialogue, picks, turns)
        super().__init__(dialogue, picks, turns, last_picks)
        sentences = dialogue.batch.written.sentences
        self.entries = [[sentences[row] for row in rows if row != NO_KNOWLEDGE] for rows in self.rows.tolist()]
        self.queries = self.restated(dialogue, picks, turns, reranker)
        self.asking = self.describe_utterances(dialogue, turns)
        self.situation = Situation(
            in_hand=self.to_subject(dialogue, picks, turns, last_picks),
            progress=self.to_furthest_pick(dialogue, picks, turns),
            shape=Shape(
                has_digit=self.table([bool(_DIGIT.search(e.text)) for e in pool] for pool in self.entries),
                is_sentence=self.table([bool(_SENTENCE_END.search(e.text)) for e in pool] for pool in self.entries),
            ),
        )

        words = [PoolWords(query, pool) for query, pool in zip(self.queries, self.entries, strict=True)]
        self.asked_found = self.table(pool.asked_found() for pool in words)
        rough = self.rough_scores()
        self.shortlisted = self.shortlist(rough)
        self.wording = self.describe_wording(words)
        self.read = self.read_shortlist(rough, reranker, extractor)

    def table(self, rows: Iterable[Sequence[float]]) -> Tensor:
        """[turns, candidates] from a value for each real candidate."""
        width = self.rows.shape[1]
        return self.sentences.vectors.new_tensor([[0, *row, *[0] * (width - 1 - len(row))] for row in rows])

    @staticmethod
    def restated(dialogue: Dialogue, picks: Tensor, turns: Tensor, reranker: Reranker) -> list[Query]:
        written = dialogue.batch.written
        picked = [None if pick == NO_KNOWLEDGE else written.sentences[pick] for pick in picks.tolist()]
        return [
            restate_last(
                written.utterances[start : turn + 1], picked[start:turn], written.topics[turn], reranker.word_vectors
            )
            for turn, start in zip(turns.tolist(), dialogue.window_starts(turns).tolist(), strict=True)
        ]

    def describe_utterances(self, dialogue: Dialogue, turns: Tensor) -> Asking:
        described: list[dict[str, Any]] = [
            {
                "has_pronoun": query.form == "pronoun",
                "is_ellipsis": query.form == "ellipsis",
                "is_short": query.form == "short",
                "has_preamble": query.form == "preamble",
                "names_nothing": names_nothing(dialogue.batch.written.utterances[turn]),
                "length": min(len(stems(query.plain)) / LONG_QUESTION, 1) ** 0.5,
                **kinds_of(query.plain),
            }
            for query, turn in zip(self.queries, turns.tolist(), strict=True)
        ]
        columns = {name: [each[name] for each in described] for name in Asking._fields}
        return Asking(**{name: torch.tensor(column, device=turns.device) for name, column in columns.items()})

    def to_subject(self, dialogue: Dialogue, picks: Tensor, turns: Tensor, last_picks: Tensor) -> InHand:
        any_pick = (last_picks != NO_KNOWLEDGE)[:, None]
        subjects = [headings(dialogue.batch.written.sentences[pick].title)[0] for pick in last_picks.tolist()]
        told = self.shared(self.previous_reply, self.sentences, (self.previous_reply.words != NO_WORD).float())
        return InHand(
            is_in_hand=self.to_picks.same_document.where(any_pick, self.in_topic),
            same_outermost_title=self.table(
                [bool(subject) and headings(entry.title)[0] == subject for entry in pool]
                for subject, pool in zip(subjects, self.entries, strict=True)
            ),
            any_pick_yet=any_pick,
            after_decline=((picks[turns - 1] == NO_KNOWLEDGE) & ~self.is_first)[:, None],
            share_told=told / self.sentences.lengths.clamp(min=1),
        )

    def to_furthest_pick(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> ToFurthestPick:
        earlier, in_window = dialogue.earlier(turns, dialogue.window)
        picked = (picks[earlier] * in_window)[:, None]  # [turns, 1, window]
        same_document = (dialogue.batch.documents[picked] == self.documents[..., None]) & self.titled[..., None]
        is_begun = same_document.any(-1)
        step = (self.positions - (dialogue.batch.positions[picked] * same_document).amax(-1)) * is_begun
        return ToFurthestPick(
            is_begun=is_begun,
            is_furthest=is_begun & (step == 0),
            is_next=step == 1,
            is_next_but_one=step == 2,
            nearness_after=(step > 0) * step.clamp(min=1).rsqrt(),
        )

    def rough_scores(self) -> Tensor:
        leans = (self.asking.has_pronoun | self.asking.is_ellipsis)[:, None]
        earlier = leans * dot(self.previous_utterance.vectors, self.sentences.vectors)
        return likeness(self.to_utterance.similarity + PREVIOUS_UTTERANCE_WEIGHT * earlier, self.asked_found)

    def shortlist(self, rough: Tensor) -> Tensor:
        near = self.real & (self.to_picks.repeats_last | self.to_picks.is_next | self.to_picks.is_next_but_one)
        near |= best_of(rough, self.situation.in_hand.is_in_hand & ~near, BEST_IN_HAND)
        best = rough.masked_fill(~self.real, IMPOSSIBLE).amax(1, keepdim=True)
        return best_of(rough.masked_fill(near, torch.inf), near | self.real & (rough >= best - ROUGH_MARGIN), SHORTLIST)

    def describe_wording(self, words: Sequence[PoolWords]) -> Wording:
        described = [words[turn].describe(place - 1) for turn, place in self.shortlisted.nonzero().tolist()]
        columns = {name: self.asked_found.new_tensor([each[name] for each in described]) for name in Wording._fields}
        blank = torch.zeros_like(self.asked_found)
        return Wording(**{name: blank.masked_scatter(self.shortlisted, column) for name, column in columns.items()})

    def read_shortlist(self, rough: Tensor, reranker: Reranker, extractor: Extractor) -> Read:
        [plain] = self.scores(reranker, self.shortlisted, [query.plain for query in self.queries])
        [restated] = self.scores(reranker, self.shortlisted, [query.restated for query in self.queries])
        may_lean = (self.asking.has_pronoun | self.asking.is_ellipsis | self.asking.is_short)[:, None]
        bonus = IN_HAND_BONUS * (may_lean & self.situation.in_hand.is_in_hand)
        extracted = best_of((plain + restated) / 2 + ROUGH_WEIGHT * rough + bonus, self.shortlisted, EXTRACTED)
        span, no_span = self.scores(extractor, extracted, [query.whole for query in self.queries])
        return Read(
            rough=standing(rough, self.real, RELEVANCE_UNIT),
            plain=standing(plain, self.shortlisted, RELEVANCE_UNIT),
            restated=standing(restated, self.shortlisted, RELEVANCE_UNIT),
            is_extracted=extracted,
            span=span / SPAN_UNIT,
            span_margin=standing(span - no_span, extracted, SPAN_UNIT),
        )

    def scores(self, reader: Reader, chosen: Tensor, questions: Sequence[str]) -> tuple[Tensor, ...]:
        """Each of the reader's scores as [turns, candidates], with 0 where a candidate is not `chosen`."""
        entries = [(turn, self.entries[turn][place - 1]) for turn, place in chosen.nonzero().tolist()]
        scores = self.asked_found.new_zeros(*chosen.shape, len(reader.names))
        scores[chosen] = reader([Pair(questions[turn], entry.title, entry.text) for turn, entry in entries]).to(scores)
        return scores.unbind(-1)
