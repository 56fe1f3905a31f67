"""What a user would build instead: retrieve by meaning and by words, rerank, and quote or decline."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy
from rank_bm25 import BM25Okapi
from sentence_transformers import CrossEncoder, SentenceTransformer

from chat_mike.messages import Messages, read_messages
from chat_mike.replies import NOT_COVERED, Reply, unsourced

CANDIDATES = 20
DECLINE_BELOW = 0.0  # a logit


def sentences_of(file: Path) -> list[str]:
    """Each under its file's name and its latest Markdown heading. Tags and all other structure are dropped."""
    sentences, heading = [], ""
    for paragraph in re.split(r"\n\s*\n", re.sub(r"<[a-z/][^>]*>", "", file.read_text("utf-8"))):
        if paragraph.startswith("#"):
            heading, _, paragraph = paragraph.lstrip("# ").partition("\n")
        split = re.split(r"(?<=[.!?])\s+(?=[A-Z])", " ".join(paragraph.split()))
        sentences += [f"{file.stem} {heading}: {sentence}" for sentence in split if sentence]
    return sentences


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class RetrieveAndRerank:
    def __init__(self, encoder: SentenceTransformer, reranker: CrossEncoder, paths: Sequence[Path]) -> None:
        files = [file for path in paths for file in (sorted(path.rglob("*.*")) if path.is_dir() else [path])]
        self.encoder, self.reranker = encoder, reranker
        self.sentences = [sentence for file in files for sentence in sentences_of(file)]
        self.vectors = encoder.encode(self.sentences, normalize_embeddings=True)
        self.bm25 = BM25Okapi(list(map(words, self.sentences)))

    def reply(self, messages: Messages) -> Reply:
        _, question = read_messages(messages)
        scores = self.vectors @ self.encoder.encode(question), self.bm25.get_scores(words(question))
        in_turns = numpy.stack([numpy.argsort(-each)[:CANDIDATES] for each in scores], 1).flatten()
        candidates = [self.sentences[row] for row in dict.fromkeys(in_turns)][:CANDIDATES]
        logits = self.reranker.predict([(question, each) for each in candidates], activation_fn=lambda logit: logit)
        if logits.max() < DECLINE_BELOW:
            return unsourced("not_covered", NOT_COVERED)
        return unsourced("answered", candidates[logits.argmax()])
