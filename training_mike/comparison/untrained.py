"""Selectors that need no training. Only `first_unused` reads anything of earlier turns."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch import nn

from dataset_scripts import Conversation, Sentence, pool_of
from modeling_mike import Prediction
from modeling_mike.pretrained import default_device, load_cached
from modeling_mike.reranker import CPU_CHUNK
from training_mike.metrics.words import f1_words
from training_mike.predictions import NO_HISTORY

FIRST_UNUSED = "first_unused"
# Each system, with the flags that name its pretrained models.
UNTRAINED = {
    "first": (),
    FIRST_UNUSED: (),
    "bm25": (),
    "cosine": ("cosine_model",),
    "rerank": ("cosine_model", "rerank_model"),
}
SHORTLIST = 20  # candidates that the reranker reads

# A query and the texts of its pool, to places in the pool from best to worst. None is "no knowledge".
Ranker = Callable[[str, list[str]], Sequence[Any]]


def predict_untrained(
    system: str,
    conversations: Sequence[Conversation],
    cosine_model: str = "",
    rerank_model: str = "",
    history: str = NO_HISTORY,
) -> list[Prediction]:
    rank = _cosine(cosine_model, conversations) if UNTRAINED[system] else _bm25 if system == "bm25" else _in_order
    if system == "rerank":
        rank = _reranker(rerank_model, rank)
    predictions = []
    for conversation in conversations:
        knowledge, used = conversation["knowledge"], set[str]()
        for number, turn in enumerate(conversation["turns"]):
            pool = pool_of(conversation, turn)
            if system == FIRST_UNUSED:
                pool = _unused_of_topic_first(conversation, pool, used)
            places = rank(_query(conversation, number), [_text(knowledge[i]) for i in pool]) if pool else [None]
            ranking = [None if place is None else pool[place] for place in places]
            picks = turn["gold"] if history == "gold" and turn["gold"] is not None else ranking
            used.update(_text(knowledge[index]) for index in picks[:1] if index is not None)
            bare = Prediction(id=conversation["id"], turn=number, selected=ranking[0], p_user=None, response=None)
            bare["history"], bare["ranking"] = history, ranking
            predictions.append(bare)
    return predictions


def _unused_of_topic_first(conversation: Conversation, pool: Sequence[int], used: set[str]) -> list[int]:
    knowledge, topic = conversation["knowledge"], conversation["topic"].casefold()
    return sorted(pool, key=lambda i: (knowledge[i]["title"].casefold() != topic, _text(knowledge[i]) in used))


def _query(conversation: Conversation, number: int) -> str:
    topic = conversation["topic"] if number == 0 else ""
    return f"{topic} {conversation['turns'][number]['utterance']}".strip()


def _text(sentence: Sentence) -> str:
    return f"{sentence['title']} {sentence['text']}".strip()


def _ranked(scores: np.ndarray, texts: list[str]) -> list[int]:
    """Ties go by a hash of the text: a pool's first candidate is the gold far more often than chance."""
    return sorted(range(len(texts)), key=lambda place: (scores[place], zlib.crc32(texts[place].encode())), reverse=True)


def _in_order(query: str, texts: list[str]) -> Sequence[int]:
    return range(len(texts))


def _bm25(query: str, texts: list[str]) -> Sequence[int]:
    from rank_bm25 import BM25Plus

    # With delta=0 this is plain BM25, but with an IDF that stays positive in a small pool, unlike BM25Okapi's.
    return _ranked(BM25Plus([f1_words(text) or [""] for text in texts], delta=0).get_scores(f1_words(query)), texts)


def _load(kind: type, name: str, **options: Any) -> Any:
    return load_cached(kind, name, device=str(default_device()), model_kwargs={"use_kernels": False}, **options)


def _cosine(model: str, conversations: Sequence[Conversation]) -> Ranker:
    from sentence_transformers import SentenceTransformer

    queries = {_query(c, number) for c in conversations for number in range(len(c["turns"]))}
    distinct = sorted(queries | {_text(sentence) for c in conversations for sentence in c["knowledge"]})
    vectors = _load(SentenceTransformer, model).encode(distinct, normalize_embeddings=True, show_progress_bar=True)
    row_of = {text: row for row, text in enumerate(distinct)}
    return lambda query, texts: _ranked(vectors[[row_of[text] for text in texts]] @ vectors[row_of[query]], texts)


def _reranker(model: str, retrieve: Ranker) -> Ranker:
    """A cross-encoder orders the shortlist. It declines where its best logit is negative: likelier wrong than right."""
    from sentence_transformers import CrossEncoder

    reader = _load(CrossEncoder, model, activation_fn=nn.Identity())
    at_once = CPU_CHUNK if reader.device.type == "cpu" else SHORTLIST  # On a CPU, padding costs more.

    def rank(query: str, texts: list[str]) -> list[int | None]:
        retrieved = retrieve(query, texts)
        shortlist = retrieved[:SHORTLIST]
        pairs = [(query, texts[place]) for place in shortlist]
        logits = reader.predict(pairs, batch_size=at_once, show_progress_bar=False)
        scores: dict[int | None, float] = {**dict(zip(shortlist, logits.tolist(), strict=True)), None: 0.0}
        return [*sorted(scores, key=scores.__getitem__, reverse=True), *retrieved[SHORTLIST:]]

    return rank
