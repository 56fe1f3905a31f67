"""Turn whatever a caller gives as knowledge into collections. What is already encoded is not encoded again."""

import json
import os
import reprlib
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from common_mike import write_atomically
from common_mike.files import ON_WINDOWS, is_public
from modeling_mike import InputError
from modeling_mike.pipeline_mike import check_sentence
from modeling_mike.tokenizing import forgetting_texts

from .. import documents
from ..documents import MAX_PIECES, DocumentError, Notice, Reading, as_piece, combine, find_files, read_file
from .cache import cache_file, digest, forget, keep
from .encoding import Encoder, Progress
from .index import Collection
from .index_file import index_bytes, is_index, load_index, read_metadata

Location = str | os.PathLike[str]
Knowledge = Location | Mapping[str, Any] | Reading | Iterable[Location | Mapping[str, Any] | Collection]

QUIET_SECONDS = 3.0  # A file that has not changed for this long is taken to be complete.
CHANGING = "is still being written, so it is left out for now."


class Listing:
    """A listing has the files at some paths, each with the name that replies cite it by and a signature of its state.

    A file whose state is not the one in the listing `before` is `changing`, and has a notice instead.
    """

    def __init__(self, paths: Sequence[Path], before: Self | None = None) -> None:
        files, notices = find_files(paths)
        folders = [path for path in paths if path.is_dir()]
        self.paths, self.states = paths, {file: _state(file) for file in files}
        self.changing = {file for file, state in self.states.items() if before and state != before.states.get(file)}
        known = before.names if before and list(before.names) == files else None  # Naming thousands takes long.
        self.names: dict[Path, str] = known or _distinct_names({file: _relative(file, folders) for file in files})
        self.notices = [replace(each, source=_relative(Path(each.source), folders)) for each in notices]
        self.notices += [Notice(self.names[file], CHANGING) for file in sorted(self.changing)]
        at_rest = (each for each in self.names.items() if each[0] not in self.changing)
        self.signatures = {file: f"{name} {self.states[file]} {_READING_CODE:.16}" for file, name in at_rest}
        self.signature = digest(list(self.signatures.values()), self.notices)

    @classmethod
    def when_quiet(cls, paths: Sequence[Path]) -> Self:
        """List the files. If one has only just changed, wait to see whether it changes again."""
        first = cls(paths)
        ages = (abs(time.time() - ns / 1e9) for state in first.states.values() if state for ns in state[1:])
        if (wait := QUIET_SECONDS - min(ages, default=QUIET_SECONDS)) <= 0:
            return first
        time.sleep(wait)
        return cls(paths, first)

    def read(self, earlier: Collection | None) -> tuple[Reading, dict[str, list[int]]]:
        """Read the files that `earlier` lacks. Give the reading of all files, and a collection's `parts`."""
        readings: dict[str, Reading] = {}
        whole = combine(
            (readings.setdefault(signature, self._read(file, earlier)) for file, signature in self.signatures.items()),
            self.notices,
        )
        parts, start, first_notice = {}, 0, len(self.notices)
        for signature, (pieces, notices) in readings.items():
            end, last_notice = start + len(pieces), first_notice + len(notices)
            if pieces and whole.pieces[start:end] == pieces:  # Or else its titles depend on the other files.
                parts[signature] = [start, end, first_notice, last_notice]
            start, first_notice = end, last_notice
        return whole, parts

    def _read(self, file: Path, earlier: Collection | None) -> Reading:
        if earlier and (part := earlier.parts.get(self.signatures[file])):
            pieces, notices = earlier.reading
            return Reading(pieces[slice(*part[:2])], notices[slice(*part[2:])])
        # A path that leads nowhere is named as it was given.
        reading = read_file(file, self.names[file] if os.path.lexists(file) else None)
        return reading if _state(file) == self.states[file] else Reading([], [Notice(self.names[file], CHANGING)])


@dataclass
class Indexer:
    encoder: Encoder
    progress: Progress | None = None

    def collections(self, knowledge: Knowledge, cache: bool) -> list[Collection]:
        if isinstance(knowledge, Reading):
            return [self.build(knowledge)] if knowledge.pieces else []
        found, paths, pieces = [], [], []
        entries: Any = [knowledge] if isinstance(knowledge, str | os.PathLike | Mapping) else knowledge
        if not isinstance(entries, Iterable):
            raise InputError(f"knowledge must be a path, or a list of paths and pieces, not {reprlib.repr(knowledge)}.")
        for number, entry in enumerate(entries):
            if isinstance(entry, Collection):
                found.append(entry)
            elif isinstance(entry, str | os.PathLike):
                paths.append(Path(entry).expanduser())
            else:
                check_sentence(entry, f"knowledge[{number}]")
                if not entry["text"].strip():
                    raise InputError(f'knowledge[{number}]["text"] is blank, so it could answer nothing.')
                pieces.append(as_piece(entry))
        with forgetting_deleted_documents(cache and bool(paths or pieces)):
            found += [self.open(Listing(group), cache) for group in grouped(paths)]
        return [*found, self.build(Reading(pieces, []))] if pieces else found

    def open(self, listing: Listing, cache: bool, earlier: Collection | None = None) -> Collection:
        """Open a saved index, or read those documents that have changed since `earlier` or the cache had them."""
        if is_saved(listing.paths[0]):
            return load_index(listing.paths[0], self.encoder)
        file = cache_file(list(map(os.path.abspath, listing.paths)), self.encoder.fingerprints) if cache else None
        collection = earlier = earlier or (self._stored(file) if file else None)
        if not collection or collection.signature != listing.signature:
            reading, parts = listing.read(earlier)
            collection = replace(self.build(reading, earlier), signature=listing.signature, parts=parts)
        try:
            if file and (collection is not earlier or not os.path.exists(file)):
                read = [os.path.abspath(each) for each, state in listing.states.items() if state and state[0]]
                keep(file, index_bytes(collection, self.encoder, documents=json.dumps(read)))
        except OSError as error:
            cause = f"cannot be written ({error.strerror or error}). Set MIKE_CACHE to a folder that can."
            collection.reading.notices.append(Notice("The cache", cause))
        return collection

    def update(self, file: Path, paths: Sequence[Path]) -> Collection:
        """Bring the index in `file` up to date with `paths`, or create it. An index in `paths` is written anew."""
        earlier, listing = self._stored(file), Listing.when_quiet(paths)
        if (collection := self.open(listing, False, earlier)) is not earlier:
            # Its owner may have opened an index to others, but only with the documents that it had then.
            known = {piece["source"] for piece in earlier.reading.pieces} if earlier else set()
            is_open = not file.exists() or bool(file.stat().st_mode & stat.S_IROTH)
            added = (path for path, name in listing.names.items() if name not in known)
            private = ON_WINDOWS or (is_open and not all(is_public(path, file) for path in added))
            write_atomically(file, index_bytes(collection, self.encoder), private)
        return collection

    @forgetting_texts()
    def build(self, reading: Reading, earlier: Collection | None = None) -> Collection:
        """Make a collection, encoding only the texts that `earlier` lacks."""
        if len(reading.pieces) > MAX_PIECES:
            raise DocumentError(f"That is {len(reading.pieces):,} pieces of text; the limit is {MAX_PIECES:,}.")
        return Collection.build(reading, self.encoder, earlier.known_vectors() if earlier else None, self.progress)

    def _stored(self, file: Path) -> Collection | None:
        with suppress(DocumentError):  # One that is absent, damaged or another model's is made anew.
            return load_index(file, self.encoder)
        return None


def is_saved(path: Path) -> bool:
    return path.suffix == ".safetensors" or is_index(path)


def grouped(paths: Sequence[Path]) -> list[tuple[Path, ...]]:
    """Group paths by the collection that they give: each saved index alone, and then all documents together."""
    saved = [(path,) for path in dict.fromkeys(paths) if is_saved(path)]
    others = tuple(path for path in paths if (path,) not in saved)
    return [*saved, others] if others else [*saved]


@contextmanager
def forgetting_deleted_documents(enabled: bool = True) -> Iterator[None]:
    """Afterwards, even after a failure, delete each file of the cache that may hold a deleted or emptied document."""
    try:
        yield
    finally:
        if enabled:
            forget(_may_hold_deleted_text)


def _may_hold_deleted_text(file: Path) -> bool:
    with suppress(OSError, KeyError, ValueError, TypeError):
        return not all(map(os.path.getsize, json.loads(read_metadata(file)["documents"])))
    return is_index(file)


def _relative(path: Path, folders: Sequence[Path]) -> str:
    """Give the path within the folder that was given, or else its last part."""
    inside = (path.relative_to(folder).as_posix() for folder in folders if folder in path.parents)
    return next(inside, None) or os.path.basename(os.path.abspath(path))


def _distinct_names(names: dict[Path, str]) -> dict[Path, str]:
    """Files of one name also get as many of their folders as tell them apart."""
    while True:
        claims = Counter(names.values())
        longer = {
            file: Path(*Path(os.path.abspath(file)).parts[1:][-name.count("/") - 2 :]).as_posix()
            for file, name in names.items()
            if claims[name] > 1
        }
        if longer.items() <= names.items():
            return names
        names = names | longer


def _state(file: Path) -> tuple[int, int, int] | None:
    """Give a file's size and its two times of change."""
    with suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


# A file is read again when the code that reads it has changed. Taken now, since this is the code that runs.
_PACKAGES = (*documents.__path__, os.path.dirname(__file__))
_READING_CODE = digest([_state(file) for folder in _PACKAGES for file in sorted(Path(folder).rglob("*.py"))])
