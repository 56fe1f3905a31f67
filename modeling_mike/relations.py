"""How each candidate stands to the conversation: what MIKe+ knows and the paper's selector cannot.

A relation is a [turns, candidates] tensor of roughly unit scale. None depends on a candidate's place in its pool.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding

from .batch import ABSENT, NO_KNOWLEDGE, Tokens, pad
from .selection import IMPOSSIBLE, Dialogue, already_used

NO_WORD = 0


class Texts(NamedTuple):
    """Texts by meaning and by wording. One that is empty or missing has a zero vector and no words."""

    vectors: Tensor  # [..., width]
    words: Tensor  # [..., words] its distinct word pieces, padded with NO_WORD

    @property
    def lengths(self) -> Tensor:
        return (self.words != NO_WORD).sum(-1)


def look_up(vectors: Tensor, tokens: Sequence[Tokens], rows: Tensor, present: Tensor) -> Texts:
    distinct, inverse = rows.unique(return_inverse=True)
    words = pad([sorted(set(tokens[row][1:-1])) or [NO_WORD] for row in distinct.tolist()], NO_WORD, rows.device)
    words = words[inverse].masked_fill(~present[..., None], NO_WORD)
    return Texts(embedding(rows, vectors) * words.any(-1, keepdim=True), words)


def dot(queries: Tensor, candidates: Tensor) -> Tensor:
    """[turns, width] and [turns, candidates, width] to [turns, candidates]."""
    return torch.einsum("tw,tcw->tc", queries, candidates)


def pick_relations(dialogue: Dialogue, rows: Tensor, picks: Tensor, places: Tensor, openings: Tensor) -> list[Tensor]:
    """Nine relations of the sentences `rows` [turns, candidates] to earlier picks.

    Each turn stands at one of `places` in the sequence `picks`, where its conversation starts at one of `openings`.
    """
    batch = dialogue.batch
    before = places[:, None] - torch.arange(1, dialogue.window + 1, device=places.device)
    earlier = picks[before.clamp(min=0)].masked_fill(before < openings[:, None], NO_KNOWLEDGE)  # [turns, window]
    sentences, picked = (embedding(r, dialogue.sentences) * (r != NO_KNOWLEDGE)[..., None] for r in (rows, earlier))
    similarity = sentences @ picked.mT

    used = already_used(batch, rows, picks, places)
    last = earlier[:, :1]
    same_document = (batch.documents[rows] == batch.documents[last]) & (batch.documents[rows] != ABSENT)
    step = (batch.positions[rows] - batch.positions[last]) * same_document
    nearness = step.abs().clamp(min=1).rsqrt()
    repeats = (rows == last) & (places > openings)[:, None]
    distances = [step == 1, step == 2, (step > 0) * nearness, (step < 0) * nearness]
    return [similarity[..., 0], similarity.amax(-1), repeats, used, same_document, *distances]


class Relations:
    """The pools of some turns, and their relations to what was said and picked before."""

    def __init__(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> None:
        batch = dialogue.batch
        self.rows = batch.candidates[turns].clamp(min=NO_KNOWLEDGE)
        self.real = self.rows != NO_KNOWLEDGE
        self.size = self.real.sum(1, keepdim=True).clamp(min=1)
        self.documents, self.positions = batch.documents[self.rows], batch.positions[self.rows]
        self.titled, self.in_topic = self.documents != ABSENT, batch.in_topic[self.rows]
        self.is_first, self.is_question = batch.turn_numbers[turns] == 0, batch.questions[turns]

        always, later, previous = torch.ones_like(self.is_first), ~self.is_first, (turns - 1).clamp(min=0)
        self.sentences = look_up(dialogue.sentences, batch.sentences, self.rows, self.real)
        self.titles = look_up(dialogue.titles, batch.titles, self.documents + 1, self.titled)
        self.topic = look_up(dialogue.topics, batch.topics, turns, always)
        self.utterance = look_up(dialogue.utterances, batch.utterances, turns, always)
        self.previous_utterance = look_up(dialogue.utterances, batch.utterances, previous, later)
        self.previous_reply = look_up(dialogue.replies, batch.replies, previous, later)
        self.last_pick = dialogue.sentences[picks[previous]] * (later & (picks[previous] != NO_KNOWLEDGE))[:, None]

        # [turns, vocabulary] how many of a turn's candidates hold each word piece
        words = self.sentences.words.flatten(1)
        every = (words, self.titles.words, self.topic.words, self.utterance.words, self.previous_reply.words)
        frequencies = dialogue.sentences.new_zeros(len(turns), max(int(part.max()) for part in every) + 1)
        self.frequencies = frequencies.scatter_add(1, words, torch.ones_like(words, dtype=frequencies.dtype))

        self.to_utterance = self.to_text(self.utterance)
        self.to_picks = pick_relations(dialogue, self.rows, picks, turns, turns - batch.turn_numbers[turns])
        # The previous reply shows which sentences it drew on, even where the model's own pick was another.
        self.context = [*self.to_dialogue(), *self.to_topic(), *self.structure()]
        self.neighbours = self.find_neighbours()

    def to_text(self, text: Texts) -> list[Tensor]:
        """Seven relations to what was said, starting with similarity and word overlap."""
        similarity, overlap = dot(text.vectors, self.sentences.vectors), self.overlap(text)
        standing = [self.standardised(similarity), self.standardised(overlap)]
        # How likely it is that the text is about this candidate and no other.
        meant = (10 * similarity + 5 * overlap).masked_fill(~self.real, IMPOSSIBLE).softmax(1)
        meant = meant * self.real * (text.lengths > 0)[:, None]
        return [similarity, overlap, *standing, meant, *self.to_title(text)]

    def to_dialogue(self) -> list[Tensor]:
        similarity = dot(self.previous_utterance.vectors, self.sentences.vectors)
        return [*self.to_text(self.previous_reply), self.standardised(similarity)]

    def to_topic(self) -> list[Tensor]:
        similarity = self.standardised(dot(self.topic.vectors, self.sentences.vectors))
        return [similarity, *self.to_title(self.topic), self.in_topic, (self.topic.lengths > 0)[:, None]]

    def structure(self) -> list[Tensor]:
        length = self.sentences.lengths.log1p() / 3
        return [self.titled, *self.place_in_document(), ~self.real, length, self.is_first[:, None]]

    def place_in_document(self) -> list[Tensor]:
        return [self.titled & (self.positions == 0), self.titled / (1 + self.positions)]

    def to_title(self, text: Texts) -> list[Tensor]:
        """Similarity with the candidate's title, and the share of that title's words that the text holds."""
        named = self.shared(text, self.titles, (text.words != NO_WORD).to(text.vectors.dtype))
        return [dot(text.vectors, self.titles.vectors), named / self.titles.lengths.clamp(min=1)]

    def overlap(self, text: Texts) -> Tensor:
        """Shared word pieces, weighted by their rarity in this very pool."""
        rarity = (1 - self.frequencies.gather(1, text.words).log1p() / self.size.log1p()) * (text.words != NO_WORD)
        return self.shared(text, self.sentences, rarity) / (rarity.square().sum(1, keepdim=True) + 1).sqrt()

    def shared(self, text: Texts, candidates: Texts, weights: Tensor) -> Tensor:
        """The summed `weights` [turns, words] of the text's words that each candidate holds."""
        table = torch.zeros_like(self.frequencies).scatter_(1, text.words, weights)
        return table.gather(1, candidates.words.flatten(1)).view_as(candidates.words).sum(-1)

    def standardised(self, relation: Tensor) -> Tensor:
        """Distance from the pool's mean, in units of three standard deviations."""
        centred = (relation - (relation * self.real).sum(1, keepdim=True) / self.size) * self.real
        return centred / (centred.norm(dim=1, keepdim=True) / self.size.sqrt() + 0.02) / 3

    def find_neighbours(self) -> list[tuple[Tensor, Tensor]]:
        """For the sentence before each candidate in its document, then the one after: its place, and if it has one."""
        keys = (self.documents << 32) + self.positions
        ordered, order = keys.sort(1)
        found = [(torch.searchsorted(ordered, keys + step).clamp(max=keys.shape[1] - 1), step) for step in (-1, 1)]
        return [(order.gather(1, at), ordered.gather(1, at) == keys + step) for at, step in found]
