"""Cut an index down to one turn's shortlist of passages. It casts widely, and leaves the choice to the selector."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from modeling_mike.features_passages import PASSAGES_READ

from .encoding import Encoder
from .index import Index
from .words import words

WORDS_WEIGHT = 0.12  # of the best match by words, beside a cosine
RARE_WORDS = 2  # of the question, each of which brings its best passage
MOST_HOLDERS = 20  # A word that more pieces have is not rare.
PREVIOUS_WORDS = 25
HEADINGS_TRIED = 60
# Reading is most of a turn's time, and a passage whose score is further behind the best one's seldom answers.
MARGIN, FEWEST = 0.15, 4


class Search(NamedTuple):
    question: str
    context: str = ""  # what it may refer back to: the previous question, or the topic
    last_pick: int | None = None
    other_spellings: str = ""  # further words to match
    files: Collection[str] | None = None  # to search only these
    gist: str = ""  # a further query, such as a long message's bare question


def shortlist(index: Index, encoder: Encoder, search: Search) -> list[int]:
    """Return the rows of at most PASSAGES_READ passages, in document order."""
    allowed = torch.ones(len(index.passages), dtype=torch.bool)
    if search.files is not None:
        numbers = torch.tensor([index.files[file] for file in search.files], dtype=torch.long)
        allowed = index.by_passage(torch.isin(index.file_numbers, numbers).float()).bool()
    chosen = allowed.nonzero().flatten().tolist()
    if len(chosen) > PASSAGES_READ:
        scores = _scores(index, encoder, search, allowed)
        ranked = (number for number in _most_wanted(index, search, scores) if allowed[number])
        chosen = sorted(islice(dict.fromkeys(ranked), PASSAGES_READ))
    return [row for number in chosen for row in index.passages[number]]


def best_matches(scores: Tensor, count: int) -> list[int]:
    """Return the best places, leaving out those that match no word."""
    best = scores.topk(min(count, len(scores)))
    return best.indices[best.values > 0].tolist()


def _scores(index: Index, encoder: Encoder, search: Search, allowed: Tensor) -> Tensor:
    """Score each passage for the question alone and in its context. One that suits both beats one that suits either."""
    subject = "" if search.last_pick is None else index.pieces[search.last_pick]["title"]
    context = " ".join([subject, *search.context.split()[-PREVIOUS_WORDS:]]).strip()
    queries = [search.question, *filter(None, [context and f"{context} {search.question}", search.gist])]
    scores = []
    for query, by_meaning in zip(queries, index.similarities(encoder.utterances(queries)), strict=True):
        by_words = index.by_passage(index.word_scores(words(f"{query} {search.other_spellings}"))) * allowed
        scores.append(index.by_passage(by_meaning) + WORDS_WEIGHT * by_words / by_words.max().clamp(min=1))
    return torch.stack(scores).mean(0).masked_fill(~allowed, -torch.inf)


def _most_wanted(index: Index, search: Search, scores: Tensor) -> Iterator[int]:
    if search.last_pick is not None:
        yield (current := int(index.passage_numbers[search.last_pick]))
        yield from (current + 1 for _ in islice(index.following(index.passages[current][-1]), 1))
    yield from _named_section(index, set(words(search.question)), scores)
    yield from _rare_word_holders(index, words(f"{search.question} {search.other_spellings}"), scores)
    best = scores.topk(PASSAGES_READ)
    yield from best.indices[: max(FEWEST, int((best.values > best.values[0] - MARGIN).sum()))].tolist()


def _named_section(index: Index, question: set[str], scores: Tensor) -> Iterator[int]:
    """Yield the best passage under the longest heading that the question has in full, if it has any."""
    near = scores.topk(min(HEADINGS_TRIED, len(scores))).indices.tolist()
    headings = {number: index.heading_words(index.passages[number][0]) for number in near}
    named = [number for number in near if len(headings[number]) > 1 and headings[number] <= question]
    yield from sorted(named, key=lambda number: -len(headings[number]))[:1]


def _rare_word_holders(index: Index, question: Sequence[str], scores: Tensor) -> Iterator[int]:
    """For each of the rarest words, yield the best passage that has it: other words must not drown a code."""
    rare = [word for word in dict.fromkeys(question) if 0 < index.words.holders(word) <= MOST_HOLDERS]
    for word in sorted(rare, key=index.words.holders)[:RARE_WORDS]:
        yield int(scores.where(index.by_passage(index.words.scores([word])) > 0, -torch.inf).argmax())
