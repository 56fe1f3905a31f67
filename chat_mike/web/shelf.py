"""One browser tab's own documents, read and encoded once."""

from collections.abc import Container, Mapping
from threading import Lock
from typing import NamedTuple

from ..assistant import Assistant
from ..documents import DocumentError, Notice, Reading, read_file, split_text
from ..documents.files import MAX_ILLUSTRATED_BYTES
from ..retrieval.index import Collection
from ..retrieval.indexing import Indexer

MAX_TAB_PIECES = 20_000  # since they are held in memory
PASTED = "Your text"
MISSING = "missing"  # in place of an upload that failed, has expired, or is from before a restart


class Offered(NamedTuple):
    """An upload, or else the pasted text."""

    name: str
    upload: str | None = None  # where Gradio put the file, which changes with its content
    text: str = ""


class Shelved(NamedTuple):
    """What came of reading one."""

    collections: list[Collection]
    size: int  # in pieces
    notices: list[str]


class Shelf:
    """Only a cache: every request names all the tab's documents."""

    def __init__(self, assistant: Assistant, uploads: Container[str]) -> None:
        self.assistant = assistant
        self.uploads = uploads  # A request can name no other file.
        self.entries: dict[Offered, Shelved] = {}
        self.progress = ""
        self.lock = Lock()

    def stock(self, files: Mapping[str, str], pasted: str) -> dict[Offered, Shelved]:
        """Hold just these documents, reading those that are new."""
        wanted = [Offered(name, upload if upload in self.uploads else MISSING) for name, upload in files.items()]
        if pasted.strip():
            wanted.append(Offered(PASTED, text=pasted))
        with self.lock:
            # With one gone, there may be room for another that was refused.
            all_stay = self.entries.keys() <= set(wanted)
            entries = {key: entry for key, entry in self.entries.items() if key in wanted and (entry.size or all_stay)}
            for document in wanted:
                if document not in entries:
                    entries[document] = self._enter(
                        document, MAX_TAB_PIECES - sum(each.size for each in entries.values())
                    )
            self.entries = entries
        return entries

    def joined(self, entries: Mapping[Offered, Shelved]) -> Assistant:
        """The assistant, with these documents besides its own."""
        added = [collection for entry in entries.values() for collection in entry.collections]
        return self.assistant.extended(added) if added else self.assistant

    def _enter(self, document: Offered, room: int) -> Shelved:
        def report(done: int, total: int) -> None:
            self.progress = f"Reading {document.name}: {done / total:.0%}"

        self.progress = f"Reading {document.name}"
        try:
            reading = self._read(document)
            if (size := len(reading.pieces)) > room:
                cause = f"has {size:,} pieces of text, and the page has room for {room:,}. Give it to --knowledge."
                raise DocumentError(Notice(document.name, cause))
            collections = Indexer(self.assistant.encoder, report).collections(reading, cache=False)
            return Shelved(collections, size, [str(notice) for notice in reading.notices])
        except DocumentError as error:
            return Shelved([], 0, [str(error)])
        finally:
            self.progress = ""

    def _read(self, document: Offered) -> Reading:
        if document.upload is None:
            return Reading(split_text(document.text, "", document.name), [])  # A made-up title would show in replies.
        if document.upload == MISSING:
            cause = f"is not on the server. Upload it again, if it has at most {MAX_ILLUSTRATED_BYTES / 1e6:g} MB."
            raise DocumentError(Notice(document.name, cause))
        return read_file(document.upload, document.name)
