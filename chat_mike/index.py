"""Documents, with a vector for each of their sentences."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple, Self

import torch
from torch import Tensor
from tqdm import tqdm

from modeling_mike import KnowledgeGroundedChatPipeline

from .documents import Sentence
from .titles import TitleSearch

SENTENCES_AT_ONCE = 1024


class Document(NamedTuple):
    title: str
    source: str
    sentences: list[str]


class PlacedSentence(Sentence):
    position: int  # in its document, from 0


class Index:
    """A row is a sentence's number, counted through all the documents."""

    def __init__(self, documents: list[Document], vectors: Tensor) -> None:
        self.documents = documents
        self.vectors = vectors  # [rows, width], on the CPU
        self.starts = [0, *accumulate(len(document.sentences) for document in documents)]
        self.norms = vectors.norm(dim=-1).clamp(min=1e-9)
        self.titles = TitleSearch([document.title for document in documents])

    @classmethod
    @torch.no_grad()
    def build(cls, sentences: Iterable[Sentence], chat: KnowledgeGroundedChatPipeline) -> Self:
        documents = _gather(sentences)
        texts = [(document.title, text) for document in documents for text in document.sentences]
        vectors = torch.empty(len(texts), chat.model.config.width)
        with tqdm(desc="Encoding", total=len(texts), unit=" sentences", delay=1, leave=False, disable=None) as progress:
            for start in range(0, len(texts), SENTENCES_AT_ONCE):
                tokens = [chat.processor.sentence_tokens(*text) for text in texts[start : start + SENTENCES_AT_ONCE]]
                vectors[start : start + len(tokens)] = chat.model.encoder(tokens).vectors
                progress.update(len(tokens))
        return cls(documents, vectors)

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, row: int) -> PlacedSentence:
        number = bisect_right(self.starts, row) - 1
        title, source, sentences = self.documents[number]
        position = row - self.starts[number]
        return PlacedSentence(title=title, text=sentences[position], source=source, position=position)

    def nearest(self, queries: Tensor, count: int) -> list[list[int]]:
        """The rows closest in angle to each of [queries, width]. Reading the vectors is the cost, so ask at once."""
        return (queries @ self.vectors.T / self.norms).topk(count).indices.tolist()

    def document_rows(self, row: int) -> range:
        """The rows of the document that holds `row`."""
        number = bisect_right(self.starts, row)
        return range(self.starts[number - 1], self.starts[number])

    def describe(self) -> str:
        counts = {"sentence": len(self), "document": len(self.documents)}
        return " from ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


def _gather(sentences: Iterable[Sentence]) -> list[Document]:
    """As for the model, a title is one document, and a sentence that it repeats counts once."""
    found: dict[str, Document] = {}
    for sentence in sentences:
        title = sentence["title"]
        found.setdefault(title, Document(title, sentence["source"], [])).sentences.append(sentence["text"])
    return [Document(title, source, list(dict.fromkeys(texts))) for title, source, texts in found.values()]
