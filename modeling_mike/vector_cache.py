"""The vectors of texts that the encoder has read."""

from array import array
from collections import OrderedDict
from collections.abc import Iterable, Iterator, MutableMapping
from threading import Lock

import torch
from torch import Tensor

from .batch import Tokens

BLOCK_ROWS = 1024  # The table grows by this many vectors at a time, so that growing never copies it.


def packed(text: Tokens) -> bytes:
    """A tuple of Python integers would take about eight times the memory."""
    return array("i", text).tobytes()


class VectorTable(MutableMapping[Tokens, Tensor]):
    """An ordered mapping whose vectors are rows of a few large float32 tensors, on the device of the first."""

    def __init__(self) -> None:
        self.rows: OrderedDict[bytes, int] = OrderedDict()
        self.free_rows: list[int] = []
        self.blocks: list[Tensor] = []

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Tokens]:
        return (tuple(array("i", key)) for key in self.rows)

    def __contains__(self, text: object) -> bool:
        return isinstance(text, tuple) and packed(text) in self.rows

    def __getitem__(self, text: Tokens) -> Tensor:
        block, offset = divmod(self.rows[packed(text)], BLOCK_ROWS)
        return self.blocks[block][offset].clone()  # The row may go to another text while the caller holds this.

    def __setitem__(self, text: Tokens, vector: Tensor) -> None:
        key, vector = packed(text), torch.as_tensor(vector).detach()
        row = self.rows.get(key)
        if row is None:
            row = self.free_rows.pop() if self.free_rows else len(self.rows)
        block, offset = divmod(row, BLOCK_ROWS)
        if block == len(self.blocks):
            device = self.blocks[0].device if self.blocks else vector.device
            with torch.inference_mode(False):  # Or the block could never be written outside that mode.
                self.blocks.append(torch.empty(BLOCK_ROWS, *vector.shape, dtype=torch.float32, device=device))
        self.blocks[block][offset] = vector
        self.rows[key] = row

    def __delitem__(self, text: Tokens) -> None:
        self.free_rows.append(self.rows.pop(packed(text)))

    def move_to_end(self, text: Tokens) -> None:
        self.rows.move_to_end(packed(text))


class VectorCache:
    """Vectors of texts already read, valid while the encoder's weights stay as they are.

    Past `capacity`, the texts that were used longest ago are forgotten. Threads may share a cache through `lookup`
    and `store`.
    """

    _lock = Lock()  # On the class, since an object that holds a lock can be neither copied nor sent to a worker.

    def __init__(self, capacity: int = 2_000_000) -> None:
        self.capacity = capacity
        self.vectors = VectorTable()

    def lookup(self, texts: Iterable[Tokens]) -> dict[Tokens, Tensor]:
        wanted = dict.fromkeys(texts)
        with self._lock:
            found = {text: self.vectors[text] for text in wanted if text in self.vectors}
            for text in found:
                self.vectors.move_to_end(text)
        return found

    def store(self, vectors: Iterable[tuple[Tokens, Tensor]]) -> None:
        for text, vector in vectors:
            with self._lock:
                self.vectors[text] = vector
                while len(self.vectors) > self.capacity:
                    del self.vectors[next(iter(self.vectors))]
