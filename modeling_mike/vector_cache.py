"""The vectors of texts that the encoder has read."""

from collections import OrderedDict
from collections.abc import Iterable

from torch import Tensor

from .batch import Tokens


class VectorCache:
    """Vectors of texts already read, valid while the encoder's weights stay as they are.

    Past `capacity`, the texts that were used longest ago are forgotten.
    """

    def __init__(self, capacity: int = 2_000_000) -> None:
        self.capacity = capacity
        self.vectors: OrderedDict[Tokens, Tensor] = OrderedDict()

    def lookup(self, texts: Iterable[Tokens]) -> dict[Tokens, Tensor]:
        found = {text: self.vectors[text] for text in texts if text in self.vectors}
        for text in found:
            self.vectors.move_to_end(text)
        return found

    def store(self, vectors: Iterable[tuple[Tokens, Tensor]]) -> None:
        self.vectors.update(vectors)
        while len(self.vectors) > self.capacity:
            self.vectors.popitem(last=False)
