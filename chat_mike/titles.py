"""Search by title."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import torch


class TitleSearch:
    """Finds the titles that a text names. A word weighs more the fewer titles have it."""

    def __init__(self, titles: Sequence[str]) -> None:
        holders = defaultdict(list)
        for number, title in enumerate(titles):
            for word in _words(title):
                holders[word].append(number)
        self.holders = dict(holders)
        self.count = len(titles)
        self.totals = torch.tensor([sum(map(self._weight, _words(title))) or 1.0 for title in titles])

    def search(self, text: str, limit: int) -> list[int]:
        """The best of the titles that have at least half of their weight in the text."""
        found = torch.zeros(self.count)
        for word in sorted(_words(text) & self.holders.keys()):
            found[self.holders[word]] += self._weight(word)
        share = found / self.totals
        best = (found * share * (share > 0.49)).topk(min(limit, self.count))
        return best.indices[best.values > 0].tolist()

    def _weight(self, word: str) -> float:
        return math.log(1 + self.count / len(self.holders[word]))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())}
