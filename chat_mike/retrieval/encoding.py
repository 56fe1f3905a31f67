"""The checkpoint's encoder, as retrieval uses it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from threading import RLock

import torch
from torch import Tensor

from modeling_mike import MikeModel, MikeProcessor, VectorCache
from modeling_mike.tokenizing import tokenize

from .cache import digest

Progress = Callable[[int, int], None]  # how many texts are encoded, and of how many
Titled = tuple[str, str]  # a title, which may be empty, and a text

TEXTS_AT_ONCE = 64  # few, since other threads wait for each batch
RECENT_VECTORS = 10_000
SHORTEST_STEM, ENDINGS = 2, ("s", "es", "ed", "d", "ing", "er", "ers", "ly", "able")
# Longer than any limit on tokens, so that its tokens reveal the limits too.
PROBE = "Is this Café's 3rd sentence short? " * 200


class Encoder:
    """An encoder gives texts the vectors that the selector reads, so that none is encoded twice."""

    def __init__(self, model: MikeModel, processor: MikeProcessor) -> None:
        self.model, self.processor = model, processor
        self.width: int = model.config.width
        self.recent = VectorCache(RECENT_VECTORS)
        self.lock = RLock()  # The device, the tokenizer and the recent vectors serve one thread at a time.

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Identify the weights and the tokenizing, since two models can show one encoder a text differently."""
        with self.lock:
            tokens = [self.processor.sentence_tokens(title, PROBE) for title in ("", PROBE)]
            return {"encoder": self.model.encoder.fingerprint(), "processor": digest(*tokens)}

    def is_english(self, word: str) -> bool:
        """Tell whether a word is common enough to be one of the tokenizer's words, perhaps with an ending."""
        tokenizer = self.processor.tokenizer
        stem, *ending = tokenizer.convert_ids_to_tokens(tokenize(tokenizer, word)) or [""]
        return not ending or (len(stem) > SHORTEST_STEM and "".join(ending).lstrip("#") in ENDINGS)

    @torch.no_grad()
    def texts(self, texts: Sequence[Titled], progress: Progress | None = None) -> Tensor:
        """Encode texts as [texts, width] on the CPU. Other threads get their turn between batches."""
        vectors = torch.empty(len(texts), self.width)
        by_length = sorted(range(len(texts)), key=lambda row: -sum(map(len, texts[row])))  # so that batches pad little
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            rows = by_length[start : start + TEXTS_AT_ONCE]
            with self.lock:
                batch = self.model.encoder([self.processor.sentence_tokens(*texts[row]) for row in rows])
                vectors[rows] = batch.vectors.float().cpu()
            if progress:
                progress(start + len(rows), len(texts))
        return vectors

    @torch.no_grad()
    def utterances(self, utterances: Iterable[str]) -> Tensor:
        """Encode utterances as [utterances, width] on the CPU."""
        with self.lock:
            tokens = [self.processor.utterance_tokens(utterance) for utterance in utterances]
            return self.model.encoder(tokens, self.recent).vectors.float().cpu()
