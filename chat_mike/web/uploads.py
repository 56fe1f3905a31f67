"""Visitors' own documents. They are read and encoded once, and kept in memory alone."""

import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock

from ..assistant import Assistant
from ..documents import DocumentError, Notice, Piece, Reading, split_text
from ..retrieval.encoding import Encoder
from ..retrieval.index import Collection
from ..retrieval.indexing import Indexer

MAX_TAB_PIECES = 20_000
MAX_PIECES = 500_000  # of all tabs. Past that, those that were used longest ago are forgotten.
KEPT_SECONDS = 24 * 3600  # after a tab's last request
PASTED = "Your text"


@dataclass(eq=False)
class Document:
    """This is what came of reading an upload or the pasted text."""

    name: str
    collection: Collection | None = None
    notices: Sequence[str] = ()

    @classmethod
    def failed(cls, name: str, cause: str) -> "Document":
        return cls(name, notices=[str(Notice(name, cause))])

    @property
    def size(self) -> int:
        return len(self.collection.reading.pieces) if self.collection else 0

    def apart_from(self, names: Container[str]) -> "Document":
        """Rename the document if one of the page's own files has its name, so that a source tells them apart."""
        if not self.collection or self.name not in names:
            return self
        name, (pieces, notices) = f"Your upload/{self.name}", self.collection.reading
        reading = Reading([{**piece, "source": name} for piece in pieces], notices)
        return Document(name, replace(self.collection, reading=reading), self.notices)


@lru_cache(maxsize=2)  # Joining takes time in proportion to all the documents, so it is not done for each message.
def joined(assistant: Assistant, *own: Document) -> Assistant:
    """Give an assistant that also has a visitor's documents. Clear the cache when one of those is forgotten."""
    collections = [each.apart_from(assistant.index.files).collection for each in own]
    return assistant.extended(filter(None, collections))


class TabDocuments:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.uploads: dict[str, Document] = {}  # by a key that the tab has chosen
        self.text, self.pasted = "", Document(PASTED)
        self.progress = ""
        self.last_use = time.monotonic()
        self.lock = Lock()

    @property
    def size(self) -> int:
        return sum(document.size for document in (*self.uploads.values(), self.pasted))

    def add(self, key: str, name: str, reading: Reading, replacing: str = "") -> Document:
        """The upload with the key `replacing` lends its room and its vectors. The tab removes it afterwards."""
        with self.lock:
            self.uploads[key] = self._encoded(name, reading, self.uploads.get(replacing, Document(name)))
            return self.uploads[key]

    def update(self, removed: Iterable[str], text: str) -> None:
        with self.lock:
            gone = [self.uploads.pop(key) for key in removed if key in self.uploads]
            if gone or text != self.text:
                joined.cache_clear()
            if text != self.text or (gone and not self.pasted.size):  # There may be room for it now.
                try:
                    # A made-up title or file name would sway the model.
                    pieces: list[Piece] = [{**piece, "source": ""} for piece in split_text(text, "", PASTED)]
                    self.pasted = self._encoded(PASTED, Reading(pieces, []), self.pasted)
                except DocumentError as error:
                    self.pasted = Document(PASTED, notices=[str(error)])
                self.text = text

    def _encoded(self, name: str, reading: Reading, earlier: Document) -> Document:
        def report(done: int, total: int) -> None:
            self.progress = f"Reading {name}: {done / total:.0%}"

        size, room = len(reading.pieces), MAX_TAB_PIECES - self.size + earlier.size
        if size > room:
            cause = f"has {size:,} pieces of text, and the page has room for {room:,}. Give it to --knowledge."
            return Document.failed(name, cause)
        try:
            collection = Indexer(self.encoder, report).build(reading, earlier.collection) if size else None
        finally:
            self.progress = ""
        return Document(name, collection, [str(notice) for notice in reading.notices])


class Tabs:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.by_last_use: dict[str, TabDocuments] = {}
        self.lock = Lock()

    def __getitem__(self, tab_id: str) -> TabDocuments:
        with self.lock:
            tab = self.by_last_use.pop(tab_id, None) or TabDocuments(self.encoder)
            tab.last_use = time.monotonic()
            total = tab.size + sum(other.size for other in self.by_last_use.values())
            for other_id, other in list(self.by_last_use.items()):
                if total <= MAX_PIECES and tab.last_use - other.last_use < KEPT_SECONDS:
                    break
                total -= self.by_last_use.pop(other_id).size
                joined.cache_clear()
            self.by_last_use[tab_id] = tab
        return tab
