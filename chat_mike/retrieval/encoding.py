"""The checkpoint's encoder, as retrieval uses it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from threading import RLock

import torch
from torch import Tensor

from modeling_mike import KnowledgeGroundedChatPipeline

Progress = Callable[[int, int], None]  # how many texts are encoded, and of how many
Titled = tuple[str, str]  # a title, which may be empty, and a text

TEXTS_AT_ONCE = 64  # few, since other threads wait for each batch
# Longer than any limit on tokens, so that its tokens reveal the limits too.
PROBE = "Is this Café's 3rd sentence short? " * 200


class Encoder:
    """Gives texts the very vectors that the selector would, so that none is encoded twice."""

    def __init__(self, chat: KnowledgeGroundedChatPipeline) -> None:
        self.chat = chat
        self.width: int = chat.model.config.width
        self.lock = RLock()  # The model, its tokenizer and its cache of vectors serve one thread at a time.

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Two models can share a frozen encoder and still show it a text differently: with its title or without."""
        with self.lock:
            tokens = [self.chat.processor.sentence_tokens(title, PROBE) for title in ("", PROBE)]
        return {
            "encoder": self.chat.model.encoder.fingerprint(),
            "processor": hashlib.sha256(json.dumps(tokens).encode()).hexdigest(),
        }

    @torch.no_grad()
    def texts(self, texts: Sequence[Titled], progress: Progress | None = None) -> Tensor:
        """[texts, width], on the CPU. Other threads get their turn between batches."""
        vectors = torch.empty(len(texts), self.width)
        by_length = sorted(range(len(texts)), key=lambda row: -len(texts[row][1]))  # so that batches pad little
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            rows = by_length[start : start + TEXTS_AT_ONCE]
            with self.lock:
                batch = self.chat.model.encoder([self.chat.processor.sentence_tokens(*texts[row]) for row in rows])
            vectors[rows] = batch.vectors.float().cpu()
            if progress:
                progress(start + len(rows), len(texts))
        return vectors

    @torch.no_grad()
    def utterances(self, utterances: Iterable[str]) -> Tensor:
        """[utterances, width], on the CPU."""
        with self.lock:
            tokens = [self.chat.processor.utterance_tokens(utterance) for utterance in utterances]
            return self.chat.model.encoder(tokens, self.chat.vector_cache).vectors.float().cpu()

    def remember(self, vectors: Iterable[tuple[Titled, Tensor]]) -> None:
        """Hand the selector vectors from an index. They are copied, since a view would keep the index alive."""
        with self.lock:
            self.chat.vector_cache.store(
                (self.chat.processor.sentence_tokens(*text), vector.to(self.chat.device, copy=True))
                for text, vector in vectors
            )
