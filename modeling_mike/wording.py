"""Which of a question's words a candidate has, and which it lacks.

A reranker finds the line for error E4100 a fine answer about E4104, and the Amazon's length one about the Nile.
What gives such near misses away is a word that is missing.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from torch import Tensor

from .follow_ups import Query
from .pools import Entry
from .words import names, stem, stems

LEAST_WEIGHT = 0.2  # of a word that every candidate has; one that none has weighs 1
MOST_MISSING = 3  # Further missing words say nothing new.


class Wording(NamedTuple):
    """The words that were asked are those of the restated question; those that were said are the user's own."""

    # Shares of the question's words, weighted by their rarity in the pool.
    asked_found: Tensor  # in the candidate's title or text
    said_found: Tensor
    asked_in_text: Tensor
    said_in_text: Tensor
    asked_in_section: Tensor  # in any candidate of the same title
    title_named: Tensor  # the share of the title's words that were asked
    # Counts of what the candidate lacks.
    said_missing: Tensor
    names_missing: Tensor
    codes_missing: Tensor
    asked_elsewhere: Tensor  # and another candidate has
    names_elsewhere: Tensor  # and only another section has
    # Counts of what the whole pool lacks.
    said_unknown: Tensor
    share_unknown: Tensor
    names_unknown: Tensor


class PoolWords:
    """One question's words, and one pool's."""

    def __init__(self, query: Query, entries: Sequence[Entry]) -> None:
        self.asked, self.said = stems(query.best_guess), stems(query.plain)
        self.names = {stem(name) for name in names(query.best_guess)}
        self.entries, wanted = entries, self.asked | self.said
        self.held = [wanted & stems(entry.title) | wanted & stems(entry.text) for entry in entries]
        self.sections: dict[str, set[str]] = defaultdict(set)
        for entry, held in zip(entries, self.held, strict=True):
            self.sections[entry.title] |= held
        holders = Counter(word for held in self.held for word in held)
        self.known = set(holders)
        fall = (1 - LEAST_WEIGHT) / math.log(len(entries) + 2)
        self.weights = {word: 1 - fall * math.log1p(holders[word]) for word in wanted}

    def asked_found(self) -> list[float]:
        """For every candidate."""
        return [self.share(self.asked, held) if held else 0 for held in self.held]

    def describe(self, index: int) -> dict[str, float]:
        """The fields of `Wording`, for one candidate."""
        entry, held, asked, said = self.entries[index], self.held[index], self.asked, self.said
        title, text, section = stems(entry.title), stems(entry.text), self.sections[entry.title]
        return {
            "asked_found": self.share(asked, held),
            "said_found": self.share(said, held),
            "asked_in_text": self.share(asked, text),
            "said_in_text": self.share(said, text),
            "asked_in_section": self.share(asked, section),
            "title_named": len(asked & title) / max(len(title), 1),
            "said_missing": missing(said, held),
            "names_missing": missing(self.names, held),
            "codes_missing": missing({word for word in asked if not word.isalpha()}, held),
            "asked_elsewhere": missing(asked & self.known, held),
            "names_elsewhere": missing(self.names & self.known, section),
            "said_unknown": missing(said, self.known),
            "share_unknown": len(said - self.known) / max(len(said), 1),
            "names_unknown": missing(self.names, self.known),
        }

    def share(self, words: Set[str], found: Set[str]) -> float:
        # A set's order varies between runs, and only an exact sum does not.
        total = math.fsum(self.weights[word] for word in words)
        return math.fsum(self.weights[word] for word in words & found) / (total + LEAST_WEIGHT / 2)


def missing(words: Set[str], found: Set[str]) -> float:
    return math.sqrt(min(len(words - found), MOST_MISSING))
