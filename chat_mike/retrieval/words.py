"""Search by words: BM25 over stems, with codes and identifiers kept whole."""

import math
import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Self

import numpy
import torch
from Stemmer import Stemmer
from torch import Tensor

# BM25's usual k1 and b.
SATURATION = 1.2
LENGTH_DISCOUNT = 0.75

# Documents seldom say "how" or "I", so their rarity would make them count for most in a question.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could d did do does for from had has have he her him his
        how i if in into is it its ll m me my of on or our re s shall she should so t tell than that the their them then
        there these they this those to us ve was we were what when where which who whom whose why will with would you
        your""",
    )
)
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")  # Chinese and Japanese, searched by the character
_TERM = re.compile(r"\w+(?:[-./:]\w+)*")
_PART = re.compile(r"[^\W_]+")


def words(text: str) -> list[str]:
    """For example "Set the max_retries to E41" gives set, max_retries, max, retri, e41."""
    spaced = _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).casefold())
    return [word for term in _TERM.findall(spaced) for word in _forms(term)]


@lru_cache(maxsize=2**16)
def _forms(term: str) -> tuple[str, ...]:
    parts = _PART.findall(term)
    stemmer = Stemmer("english")  # Threads cannot share one.
    stems = (stemmer.stemWord(part) if part.isalpha() else part for part in parts if part not in _STOP_WORDS)
    return tuple(stems) if parts == [term] else (term, *stems)


class Postings(NamedTuple):
    """For each word, the texts that hold it. Word number n has the entries from `starts[n]` to `starts[n + 1]`."""

    vocabulary: dict[str, int]
    starts: Tensor  # [words + 1]
    rows: Tensor  # [entries]
    weights: Tensor  # [entries] BM25's term for the word's count and the text's length

    @classmethod
    def build(cls, texts: Iterable[str]) -> Self:
        vocabulary: dict[str, int] = {}
        numbers, sizes = array("q"), []
        for found in map(words, texts):
            numbers.extend(vocabulary.setdefault(word, len(vocabulary)) for word in found)
            sizes.append(len(found))
        lengths = torch.tensor(sizes)
        # One integer for each pair of a word and a row, so that one sort groups and counts them.
        pairs = torch.from_numpy(numpy.asarray(numbers)) * len(sizes) + torch.repeat_interleave(lengths)
        pairs, counts = pairs.unique(return_counts=True)
        rows = pairs % len(sizes)
        discount = 1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * lengths[rows] / lengths.float().mean()
        starts = torch.searchsorted(pairs, torch.arange(len(vocabulary) + 1) * len(sizes))
        return cls(vocabulary, starts, rows.int(), counts / (counts + SATURATION * discount))

    def entries(self, word: str) -> slice:
        number = self.vocabulary.get(word)
        return slice(0, 0) if number is None else slice(*self.starts.numpy()[number : number + 2].tolist())


class WordSearch:
    """Searches several collections as one: rows run on from each to the next, and rarity is counted over all."""

    def __init__(self, postings: Sequence[Postings], sizes: Sequence[int]) -> None:
        self.postings = postings
        *self.offsets, self.size = accumulate(sizes, initial=0)

    def holders(self, word: str) -> int:
        return sum(entries.stop - entries.start for entries in (part.entries(word) for part in self.postings))

    def scores(self, query: Iterable[str]) -> Tensor:
        """[rows] for a query's `words`; 0 for a row that has none of them."""
        scores = torch.zeros(self.size)
        for word in dict.fromkeys(query):
            holders = self.holders(word)
            rarity = math.log(1 + (self.size - holders + 0.5) / (holders + 0.5))
            for part, offset in zip(self.postings, self.offsets, strict=True):
                entries = part.entries(word)
                scores[offset:].index_add_(0, part.rows[entries], part.weights[entries], alpha=rarity)
        return scores
