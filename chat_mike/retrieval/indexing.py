"""Whatever a caller gives as knowledge, to collections. What is already encoded is not encoded again."""

import json
import os
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from modeling_mike import InputError
from modeling_mike.pipeline_mike import check_sentence
from modeling_mike.tokenizing import forgetting_texts

from .. import documents
from ..documents import MAX_PIECES, DocumentError, Notice, Reading, as_piece, combine, find_files, read_file
from .cache import NAMES, cache_file, digest, locked
from .encoding import Encoder, Progress
from .index import Collection
from .index_file import Snapshot, is_index, load_index, load_snapshot, read_metadata, save_index

Location = str | os.PathLike[str]
Knowledge = Location | Mapping[str, Any] | Reading | Iterable[Location | Mapping[str, Any] | Collection]


@dataclass
class Indexer:
    encoder: Encoder
    progress: Progress | None = None

    def collections(self, knowledge: Knowledge, cache: bool) -> list[Collection]:
        if isinstance(knowledge, Reading):
            return [self.build(knowledge)] if knowledge.pieces else []
        found, paths, pieces = [], [], []
        for number, entry in enumerate(_entries(knowledge)):
            if isinstance(entry, Collection):
                found.append(entry)
            elif isinstance(entry, str | os.PathLike):
                paths.append(Path(entry).expanduser())
            else:
                check_sentence(entry, f"knowledge[{number}]")
                if not entry["text"].strip():
                    raise InputError(f'knowledge[{number}]["text"] is blank, so it could answer nothing.')
                pieces.append(as_piece(entry))
        saved, paths = indexes_and_documents(paths)
        found += [load_index(path, self.encoder) for path in saved]
        if paths:
            found.append(self.snapshot(paths, cache).collection)
        return [*found, self.build(Reading(pieces, []))] if pieces else found

    def snapshot(self, paths: Sequence[Path], cache: bool, earlier: Snapshot | None = None) -> Snapshot:
        """The documents as they are now. Only the files that have changed since `earlier`, or the cache, are read."""
        listing = Listing(paths)
        if not cache:
            return self._refreshed(earlier, listing)
        try:
            file = cache_file([os.path.abspath(path) for path in paths], self.encoder.fingerprints)
            earlier = earlier or self._stored(file)
            _forget_deleted_documents(file.parent)
        except OSError as error:
            return _not_cached(self._refreshed(earlier, listing), error)
        snapshot = self._refreshed(earlier, listing)
        try:
            if snapshot is not earlier or not file.exists():
                read = json.dumps([os.path.abspath(each) for each in listing.names if os.path.exists(each)])
                with locked(file.parent):
                    save_index(snapshot, file, self.encoder, private=True, documents=read)
        except OSError as error:
            return _not_cached(snapshot, error)
        return snapshot

    def update(self, file: Path, paths: Sequence[Path]) -> Collection:
        """Bring the index in `file` up to date with the documents at `paths`, or create it."""
        earlier = self._stored(file)
        if (snapshot := self._refreshed(earlier, Listing(paths))) is not earlier:
            save_index(snapshot, file, self.encoder)
        return snapshot.collection

    @forgetting_texts()
    def build(self, reading: Reading, earlier: Collection | None = None) -> Collection:
        """Only the texts that `earlier` lacks are encoded."""
        if len(reading.pieces) > MAX_PIECES:
            raise DocumentError(f"That is {len(reading.pieces):,} pieces of text; the limit is {MAX_PIECES:,}.")
        return Collection.build(reading, self.encoder, earlier.known_vectors() if earlier else None, self.progress)

    def _stored(self, file: Path) -> Snapshot | None:
        try:
            return load_snapshot(file, self.encoder)
        except DocumentError:  # Absent, damaged or another model's: it is made anew.
            return None

    def _refreshed(self, earlier: Snapshot | None, listing: "Listing") -> Snapshot:
        if earlier and earlier.signature == listing.signature:
            return earlier
        reading, parts = listing.read(earlier)
        return Snapshot(self.build(reading, earlier.collection if earlier else None), listing.signature, parts)


class Listing:
    """The files at some paths, each with the name that replies cite it by, and a signature of its state."""

    def __init__(self, paths: Sequence[Path]) -> None:
        files, notices = find_files(paths)
        folders = [path for path in paths if path.is_dir()]
        self.names = _distinct_names({file: _relative(file, folders) for file in files})
        self.notices = [replace(each, source=_relative(Path(each.source), folders)) for each in notices]
        self.signatures = {file: digest(name, _state(file), _READING_CODE) for file, name in self.names.items()}
        self.signature = digest(list(self.signatures.values()), self.notices)

    def read(self, earlier: Snapshot | None) -> tuple[Reading, dict[str, list[int]]]:
        """With a snapshot's `parts`."""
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

    def _read(self, file: Path, earlier: Snapshot | None) -> Reading:
        if earlier and (part := earlier.parts.get(self.signatures[file])):
            pieces, notices = earlier.collection.reading
            return Reading(pieces[slice(*part[:2])], notices[slice(*part[2:])])
        # A path that leads nowhere is named as it was given.
        return read_file(file, self.names[file] if os.path.lexists(file) else None)


def indexes_and_documents(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    saved = [path for path in dict.fromkeys(paths) if path.suffix == ".safetensors" or is_index(path)]
    return saved, [path for path in paths if path not in saved]


def _forget_deleted_documents(folder: Path) -> None:
    """Delete each file of the cache that holds the text of one, or that cannot tell."""

    def is_in_use(file: Path) -> bool:
        try:
            return all(map(os.path.exists, json.loads(read_metadata(file)["documents"])))
        except (KeyError, ValueError, TypeError):
            return False

    with locked(folder):
        for file in filter(is_index, folder.glob(NAMES)):
            if not is_in_use(file):
                file.unlink()


def _entries(knowledge: Any) -> Iterable[Any]:
    if isinstance(knowledge, str | os.PathLike | Mapping):
        return [knowledge]
    if not isinstance(knowledge, Iterable):
        raise InputError(f"knowledge must be a path, or a list of paths and pieces, not {reprlib.repr(knowledge)}.")
    return knowledge


def _relative(path: Path, folders: Sequence[Path]) -> str:
    """The path within the folder that was given, or else its last part."""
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
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _not_cached(snapshot: Snapshot, error: OSError) -> Snapshot:
    cause = f"cannot be written ({error.strerror or error}). Set MIKE_CACHE to a folder that can, for a quicker start."
    snapshot.collection.reading.notices.append(Notice("The cache", cause))
    return snapshot


# A file is read again when the code that reads it has changed. Taken now, since this is the code that runs.
_PACKAGES = (*documents.__path__, os.path.dirname(__file__))
_READING_CODE = digest([_state(file) for folder in _PACKAGES for file in sorted(Path(folder).rglob("*.py"))])
