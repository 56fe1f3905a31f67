"""Pieces, searchable by meaning and by words."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate, count, groupby, pairwise, takewhile
from pathlib import PurePath
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from modeling_mike.features_passages import passage_starts

from ..documents import Piece, Reading, selector_text
from ..documents.titles import SEPARATOR
from .encoding import Encoder, Progress, Titled
from .words import Postings, WordSearch, words

# "The warranty lasts two years" answers a question about the kettle only because of its title.
TITLE_WEIGHT = 0.1
FILE_NAME_WEIGHT = 0.5
OPENING_WORDS = 10
CITED_KEYS = ("title", "text", "source", "page", "line", "anchor", "url")

_NAME_WORD = re.compile(r"(?<![^\W_])(?:[^\W\d_]{2,}|(?:19|20)\d\d)(?![^\W_])")  # a word or a year, and no hash


@dataclass
class Collection:
    """A collection has documents that were read and encoded together. It is what one index file holds."""

    reading: Reading
    vectors: Tensor  # [pieces, width], on the CPU
    title_vectors: Tensor  # [titles, width], for the distinct titles in order
    postings: Postings
    signature: str = ""  # of the state that all the files were in
    # By the signature of one file: the start and end of its pieces, and of its notices.
    parts: dict[str, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.norms = self.vectors.norm(dim=1).clamp(min=torch.finfo().tiny)
        numbers: dict[str, int] = {}
        self.title_numbers = torch.tensor([numbers.setdefault(p["title"], len(numbers)) for p in self.reading.pieces])

    @classmethod
    def build(
        cls,
        reading: Reading,
        encoder: Encoder,
        known: Mapping[Titled, Tensor] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Make a collection, encoding only the texts whose vectors are not `known`."""
        texts, known = _texts(reading.pieces), known or {}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        found = {**known, **dict(zip(new, encoder.texts(new, progress), strict=True))}
        vectors, size = torch.stack([found[text] for text in texts]), len(reading.pieces)
        postings = Postings.build(f"{title} {text}" for title, text in texts[:size])
        return cls(reading, vectors[:size], vectors[size:], postings)

    def similarities(self, queries: Tensor) -> Tensor:
        to_titles = queries @ normalize(self.title_vectors).T
        return queries @ self.vectors.T / self.norms + TITLE_WEIGHT * to_titles[:, self.title_numbers]

    def known_vectors(self) -> dict[Titled, Tensor]:
        return dict(zip(_texts(self.reading.pieces), (*self.vectors, *self.title_vectors), strict=True))


class Index:
    """An index searches collections as one, without copying them. A row is a piece's number among them all."""

    def __init__(self, collections: Sequence[Collection]) -> None:
        self.collections = collections
        self.pieces: list[Piece] = []
        self.sections: dict[str, list[int]] = {}  # each title's rows
        self.positions: list[int] = []  # each row's place in its section
        for collection in collections:
            for piece in self._with_new_titles(collection.reading.pieces):
                section = self.sections.setdefault(piece["title"], [])
                self.positions.append(len(section))
                section.append(len(self.pieces))
                self.pieces.append(piece)
        self._starts = list(accumulate((len(each.vectors) for each in collections), initial=0))
        self._words = cache(lambda heading: frozenset(words(heading)))  # Every turn asks for the same ones.
        self._openings = [text for each in collections for text in _paragraph_openings(each.reading.pieces)]
        self.words = WordSearch([each.postings for each in collections], [len(each.vectors) for each in collections])

        self.files = {source: number for number, source in enumerate(dict.fromkeys(p["source"] for p in self.pieces))}
        self.file_numbers = torch.tensor([self.files[piece["source"]] for piece in self.pieces], dtype=torch.long)
        self.file_names = _name_words(list(self.files))
        starts = torch.tensor(list(self._passage_starts()), dtype=torch.bool)
        self.passage_numbers = starts.cumsum(0) - 1  # [rows]
        self.passages = [range(*ends) for ends in pairwise([*starts.nonzero().flatten().tolist(), len(self)])]

    def __len__(self) -> int:
        return len(self.pieces)

    def similarities(self, queries: Tensor) -> Tensor:
        """Give [queries, rows] for [queries, width]. Reading the vectors is the cost, so ask for all at once."""
        return torch.cat([each.similarities(normalize(queries)) for each in self.collections], 1)

    def word_scores(self, query: Sequence[str]) -> Tensor:
        """Score every row by a query's `words`, in the pieces, their titles and the names of their files."""
        return self.words.scores(query) + FILE_NAME_WEIGHT * self._file_search.scores(query)[self.file_numbers]

    def by_passage(self, scores: Tensor) -> Tensor:
        """Turn the rows' scores into the passages'. A passage is as good as its best piece."""
        blank = scores.new_zeros(len(self.passages))
        return blank.scatter_reduce(0, self.passage_numbers, scores, "amax", include_self=False)

    def vectors(self, rows: Iterable[int]) -> Iterator[tuple[Tensor, Tensor]]:
        """Give for each row the vector of its piece and that of its title."""
        for row in rows:
            place = bisect_right(self._starts, row) - 1
            collection, own = self.collections[place], row - self._starts[place]
            yield collection.vectors[own], collection.title_vectors[collection.title_numbers[own]]

    def cited(self, row: int) -> dict[str, Any]:
        """Return a piece as callers get it."""
        piece: Mapping[str, Any] = self.pieces[row]
        return {key: piece[key] for key in CITED_KEYS if key in piece} | {"position": self.positions[row]}

    def for_selector(self, row: int) -> dict[str, Any]:
        """Return a piece as the model reads it. Its file's name may be all that says whose lease this is."""
        piece = self.pieces[row]
        titled = self._words(piece["title"].partition(SEPARATOR)[0])
        name = " ".join(word for word in self.file_names[piece["source"]] if not titled >= self._words(word))
        title = SEPARATOR.join(filter(None, [name, self.section_name(row)[1]]))
        return {"title": title, "text": piece["text"], "position": self.positions[row]}

    def locate(self, cited: Mapping[str, Any]) -> int | None:
        """Return the row of a piece that `cited` gave, if the index still has it."""
        twins = [r for r in self.sections.get(cited.get("title") or "", ()) if self.pieces[r]["text"] == cited["text"]]
        return min(twins, key=lambda row: self.positions[row] != cited.get("position"), default=None)

    def section(self, row: int) -> list[int]:
        return self.sections[self.pieces[row]["title"]]

    def section_name(self, row: int) -> tuple[str, str]:
        """Return the row's file and title. In running text with no heading, a paragraph's first words stand in."""
        return self.pieces[row]["source"], self.pieces[row]["title"] or self._openings[row]

    def heading(self, row: int) -> str:
        return self.pieces[row]["title"].rpartition(SEPARATOR)[2]

    def heading_words(self, row: int) -> frozenset[str]:
        return self._words(self.heading(row))

    def shown_with(self, row: int) -> range:
        return range(row - self.pieces[row].get("before", 0), row + self.pieces[row].get("after", 0) + 1)

    def document(self, row: int) -> tuple[str, str]:
        """Return the row's file and outermost heading, since one file may hold several unrelated texts."""
        return self.pieces[row]["source"], self.pieces[row]["title"].partition(SEPARATOR)[0]

    def following(self, row: int) -> Iterator[int]:
        """Give the rest of the row's document."""
        return takewhile(lambda later: self.document(later) == self.document(row), range(row + 1, len(self)))

    def with_passages(self, rows: Iterable[int]) -> list[int]:
        """Return all the rows of these rows' passages."""
        return [other for row in rows for other in self.passages[int(self.passage_numbers[row])]]

    def document_rows(self, row: int) -> range:
        earlier = takewhile(lambda other: self.document(other) == self.document(row), range(row, -1, -1))
        return range(min(earlier), max(self.following(row), default=row) + 1)

    def subjects(self, files: Container[str] | None = None) -> dict[str, list[str]]:
        """Return each document's title, with its main headings."""
        subjects: dict[str, dict[str, None]] = {}
        for title, (row, *_) in self.sections.items():
            if title and (files is None or self.pieces[row]["source"] in files):
                name, *headings = title.split(SEPARATOR)
                subjects.setdefault(name, {}).update(dict.fromkeys(headings[:1]))
        return {name: list(headings) for name, headings in subjects.items()}

    def describe(self) -> str:
        counts = {"piece": len(self), "file": len(self.files)}
        return " from ".join(f"{number:,} {noun}{'s' * (number != 1)}" for noun, number in counts.items())

    @cached_property
    def _file_search(self) -> WordSearch:
        return WordSearch([Postings.build(map(" ".join, self.file_names.values()))], [len(self.files)])

    def _passage_starts(self) -> Iterator[bool]:
        """Cut as the selector cuts its pool."""
        for (_, title), section in groupby(range(len(self)), self.section_name):
            lengths = [len(self.pieces[row]["text"]) for row in section]
            yield from passage_starts(lengths) if title else [True] * len(lengths)

    def _with_new_titles(self, pieces: list[Piece]) -> list[Piece]:
        """To a selector one title is one text, so a title that an earlier collection has gets a number."""
        own = dict.fromkeys(piece["title"] for piece in pieces)
        renamed = {}
        for title in filter(None, own.keys() & self.sections.keys()):
            numbered = (f"{title} ({number})" for number in count(2))
            renamed[title] = next(new for new in numbered if new not in own and new not in self.sections)
        return [{**each, "title": renamed[each["title"]]} if each["title"] in renamed else each for each in pieces]


def _paragraph_openings(pieces: Sequence[Piece]) -> Iterator[str]:
    """Give each untitled piece of running text its paragraph's first words. Lone sentences have no paragraph."""
    for (_, title), section in groupby(pieces, key=lambda piece: (piece["source"], piece["title"])):
        opening = ""
        for piece in section:
            if not title and piece.get("prefix") == "\n\n":
                opening = " ".join(piece["text"].split()[:OPENING_WORDS])
            yield opening


def _name_words(sources: Sequence[str]) -> dict[str, list[str]]:
    """Return the words in each file's name, and in its folder's unless all files are in one."""
    paths = [PurePath(source) for source in sources]
    several = len({path.parent for path in paths}) > 1
    names = (f"{path.parent.name} {path.stem}" if several else path.stem for path in paths)
    return {source: _NAME_WORD.findall(name) for source, name in zip(sources, names, strict=True)}


def _texts(pieces: Sequence[Piece]) -> list[Titled]:
    """List each piece as the selector reads it, and then each distinct title."""
    titles = dict.fromkeys(("", piece["title"]) for piece in pieces)
    return [*((piece["title"], selector_text(pieces, row)) for row, piece in enumerate(pieces)), *titles]
