"""What a user would build instead: retrieve passages by meaning and by words, rerank ten, and answer, hedge or decline.

It reads files with our readers, and has the bundled model's two pretrained parts, untrained and in full precision.
"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy
from rank_bm25 import BM25Okapi
from sentence_transformers import CrossEncoder, SentenceTransformer

from chat_mike.answering.messages import Messages, read_messages
from chat_mike.documents import Piece, read_paths
from chat_mike.retrieval.words import words
from modeling_mike.features_passages import passage_starts

RERANKED = 10
RANK_OFFSET = 10  # of reciprocal rank fusion
# Chosen on validation. The reranker's logit is added to the fused ranks' score at this weight.
FUSION_WEIGHT, ANSWER_ABOVE, DECLINE_BELOW = 15, 5.0, -6.5


def passages_of(pieces: Sequence[Piece]) -> list[tuple[str, str]]:
    """Each one's title and text."""
    passages: list[tuple[str, list[str]]] = []
    for title, section in groupby(pieces, key=lambda piece: piece["title"]):
        texts = [piece["text"] for piece in section]
        for text, starts in zip(texts, passage_starts(map(len, texts)), strict=True):
            passages.append((title, [text])) if starts else passages[-1][1].append(text)
    return [(title, " ".join(texts)) for title, texts in passages]


class RetrieveAndRerank:
    def __init__(self, encoder: SentenceTransformer, reranker: CrossEncoder, paths: Sequence[Path]) -> None:
        self.encoder, self.reranker = encoder, reranker
        self.passages = passages_of(read_paths(paths).pieces)
        self.titled = [f"{title}: {text}" for title, text in self.passages]
        self.vectors = encoder.encode(self.titled, normalize_embeddings=True)
        self.bm25 = BM25Okapi(list(map(words, self.titled)))

    def ranked(self, messages: Messages) -> list[tuple[float, str]]:
        """The best passages' scores and texts. It searches for the message alone, and joined to the one before."""
        exchanges, question = read_messages(messages)
        queries = [question, *(f"{exchange.utterance} {question}" for exchange in exchanges[-1:])]
        searches = [*self.encoder.encode(queries) @ self.vectors.T, *map(self.bm25.get_scores, map(words, queries))]
        fused = numpy.mean([4 / (RANK_OFFSET + numpy.argsort(numpy.argsort(-each))) for each in searches], axis=0)
        rows = numpy.argsort(-fused)[:RERANKED]
        logits = self.reranker.predict([(question, self.titled[row]) for row in rows], activation_fn=lambda x: x)
        scores = logits + FUSION_WEIGHT * fused[rows]
        return sorted(zip(scores.tolist(), (self.passages[row][1] for row in rows), strict=True), reverse=True)

    def reply(self, messages: Messages) -> Any:
        return decide(self.ranked(messages), ANSWER_ABOVE, DECLINE_BELOW)


def decide(ranked: Sequence[tuple[float, str]], answer_above: float, decline_below: float) -> dict[str, str]:
    score, text = ranked[0]
    if score < decline_below:
        return {"status": "not_covered", "generated_text": "Nothing was found."}
    if score > answer_above:
        return {"status": "answered", "generated_text": text}
    return {"status": "unsure", "generated_text": "\n\n".join(text for _, text in ranked[:2])}
