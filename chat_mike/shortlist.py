"""Cut a large index down to one turn's pool.

Selectors are trained on pools of whole short passages, so the pool is made of runs of neighbouring sentences.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .index import Index

POOL_SIZE = 100
SHORT_DOCUMENT = 8  # sentences; such a document is taken whole, and of a longer one this is the opening
RECENT_PICKS = 3
SIMILAR_PASSAGES = 3
TITLES = 2  # for the utterance, and as many for the topic


def shortlist(index: Index, utterance: str, vector: Tensor, topic: str | None, picks: Sequence[int]) -> list[int]:
    """The pool's rows, in order, from the utterance, its vector and the rows of the earlier picks."""
    if len(index) <= POOL_SIZE:
        return list(range(len(index)))
    recent = list(reversed(picks[-RECENT_PICKS:]))
    history = normalize(index.vectors[recent], dim=1).sum(0)
    like_utterance, like_picks = index.nearest(torch.stack([vector, history]), POOL_SIZE)
    pool: set[int] = set()

    def runs() -> Iterator[range]:
        """Most needed first. Passages like the utterance also fill whatever room the others leave."""
        yield from (_around(index, row, 2, 3) for row in like_utterance[:SIMILAR_PASSAGES])
        yield from (_around(index, row, 1, 3 if age else SHORT_DOCUMENT) for age, row in enumerate(recent))
        for number in index.titles.search(utterance, TITLES) + index.titles.search(topic or "", TITLES):
            yield _around(index, index.starts[number], 0, SHORT_DOCUMENT - 1)
        if recent:
            yield from islice((_around(index, row, 1, 2) for row in like_picks if row not in pool), SIMILAR_PASSAGES)
        yield from (_around(index, row, 2, 3) for row in like_utterance)

    for run in runs():
        if len(pool.union(run)) > POOL_SIZE:
            break
        pool.update(run)
    return sorted(pool)


def _around(index: Index, row: int, before: int, after: int) -> range:
    document = index.document_rows(row)
    if len(document) <= SHORT_DOCUMENT:
        return document
    return range(max(document.start, row - before), min(document.stop, row + after + 1))
