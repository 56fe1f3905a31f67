"""Whatever a caller gives as knowledge, to collections. What is already encoded is not encoded again."""

import os
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from modeling_mike import InputError
from modeling_mike.pipeline_mike import check_sentence

from .. import documents
from ..cache import cache_file, digest
from ..documents import MAX_PIECES, DocumentError, Notice, Reading, as_piece, combine, find_files, read_file
from .encoding import Encoder, Progress
from .index import Collection
from .index_file import is_index, load_index, read_metadata, save_index

Location = str | os.PathLike[str]
Knowledge = Location | Mapping[str, Any] | Reading | Iterable[Location | Mapping[str, Any] | Collection]


@dataclass
class Indexer:
    encoder: Encoder
    progress: Progress | None = None

    def collections(self, knowledge: Knowledge, cache: bool) -> list[Collection]:
        if isinstance(knowledge, Reading):
            return [self._build(knowledge)] if knowledge.pieces else []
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
        saved = [path for path in dict.fromkeys(paths) if path.suffix == ".safetensors" or is_index(path)]
        found += [load_index(path, self.encoder) for path in saved]
        if paths := [path for path in paths if path not in saved]:
            found.append(self._cached(paths) if cache else self._build(_Listing(paths).read()))
        return [*found, self._build(Reading(pieces, []))] if pieces else found

    def update(self, file: Path, paths: Sequence[Path]) -> Collection:
        """Bring the index in `file` up to date with the documents at `paths`, or create it."""
        collection, signature = self._refreshed(file, paths)
        if signature:
            save_index(collection, file, self.encoder, signature)
        return collection

    def _cached(self, paths: Sequence[Path]) -> Collection:
        try:
            file = cache_file([os.path.abspath(path) for path in paths], self.encoder.fingerprints)
        except OSError as error:
            return _not_cached(self._build(_Listing(paths).read()), error)
        collection, signature = self._refreshed(file, paths)
        try:
            if signature:
                save_index(collection, file, self.encoder, signature)
        except OSError as error:
            return _not_cached(collection, error)
        return collection

    def _refreshed(self, file: Path, paths: Sequence[Path]) -> tuple[Collection, str | None]:
        """The documents' collection, and their signature unless `file` already holds just that collection."""
        listing, earlier = _Listing(paths), None
        signature = listing.signature()
        with suppress(DocumentError):  # Absent, damaged or another model's: it is made anew.
            earlier = load_index(file, self.encoder)
        if earlier and read_metadata(file).get("signature") == signature:
            return earlier, None
        return self._build(listing.read(), earlier), signature

    def _build(self, reading: Reading, earlier: Collection | None = None) -> Collection:
        if len(reading.pieces) > MAX_PIECES:
            raise DocumentError(f"That is {len(reading.pieces):,} pieces of text; the limit is {MAX_PIECES:,}.")
        return Collection.build(reading, self.encoder, earlier.known_vectors() if earlier else None, self.progress)


class _Listing:
    """The files at some paths, each with the name that replies cite it by."""

    def __init__(self, paths: Sequence[Path]) -> None:
        files, notices = find_files(paths)
        folders = [path for path in paths if path.is_dir()]
        self.names = _distinct_names({file: _relative(file, folders) for file in files})
        self.notices = [replace(each, source=_relative(Path(each.source), folders)) for each in notices]

    def read(self) -> Reading:
        # A path that leads nowhere is named as it was given.
        readings = (read_file(file, name if os.path.lexists(file) else None) for file, name in self.names.items())
        return combine(readings, self.notices)

    def signature(self) -> str:
        """Changes with any of the files, and with the code that reads them."""
        packages = (*documents.__path__, os.path.dirname(__file__))
        code = sorted(file for folder in packages for file in Path(folder).rglob("*.py"))
        return digest([_state(file) for file in (*self.names, *code)], list(self.names.values()), self.notices)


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


def _not_cached(collection: Collection, error: OSError) -> Collection:
    cause = f"cannot be written ({error.strerror or error}). Set MIKE_CACHE to a folder that can, for a quicker start."
    collection.reading.notices.append(Notice("The cache", cause))
    return collection
