"""Selectors that need no training. They read what a model reads of the current turn, and nothing of earlier ones."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from dataset_scripts import Conversation, Sentence
from training_mike.metrics.selection import pool_of
from training_mike.metrics.words import f1_words
from training_mike.predictions import NO_HISTORY, Prediction

UNTRAINED = ("first", "bm25", "cosine")

# A query and the texts of its pool, to one score for each text.
Scorer = Callable[[str, list[str]], np.ndarray]


def predict_untrained(system: str, conversations: Sequence[Conversation], cosine_model: str) -> list[Prediction]:
    score = _cosine(cosine_model, conversations) if system == "cosine" else {"first": _first, "bm25": _bm25}[system]
    predictions = []
    for conversation in conversations:
        for number, turn in enumerate(conversation["turns"]):
            selected = None
            if pool := pool_of(conversation, turn):
                texts = [_text(conversation["knowledge"][index]) for index in pool]
                selected = pool[_best(score(_query(conversation, number), texts), texts)]
            predictions.append(
                Prediction(
                    id=conversation["id"],
                    turn=number,
                    selected=selected,
                    p_user=None,
                    response=None,
                    history=NO_HISTORY,
                )
            )
    return predictions


def _query(conversation: Conversation, number: int) -> str:
    topic = conversation["topic"] if number == 0 else ""
    return f"{topic} {conversation['turns'][number]['utterance']}".strip()


def _text(sentence: Sentence) -> str:
    return f"{sentence['title']} {sentence['text']}".strip()


def _best(scores: np.ndarray, texts: list[str]) -> int:
    """Ties go by a hash of the text: a pool's first candidate is the gold far more often than chance."""
    return int(max(np.flatnonzero(scores == scores.max()), key=lambda place: zlib.crc32(texts[place].encode())))


def _first(query: str, texts: list[str]) -> np.ndarray:
    return -np.arange(len(texts))


def _bm25(query: str, texts: list[str]) -> np.ndarray:
    from rank_bm25 import BM25Plus

    # With delta=0 this is plain BM25, but with an IDF that stays positive in a small pool, unlike BM25Okapi's.
    return BM25Plus([f1_words(text) or [""] for text in texts], delta=0).get_scores(f1_words(query))


def _cosine(model: str, conversations: Sequence[Conversation]) -> Scorer:
    from sentence_transformers import SentenceTransformer

    queries = {_query(c, number) for c in conversations for number in range(len(c["turns"]))}
    distinct = sorted(queries | {_text(sentence) for c in conversations for sentence in c["knowledge"]})
    vectors = SentenceTransformer(model).encode(distinct, normalize_embeddings=True, show_progress_bar=True)
    row_of = {text: row for row, text in enumerate(distinct)}
    return lambda query, texts: vectors[[row_of[text] for text in texts]] @ vectors[row_of[query]]
