"""Read JSON and JSON Lines files, turning every failure into a `DataError`."""

import hashlib
import json
import lzma
import os
import zipfile
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import fsspec
import ijson

from .errors import DataError, located
from .record import Record, excerpt

FilePath = str | os.PathLike[str]

MAX_LINE_BYTES = 16 * 2**20
BAD_LINE = "invalid JSON at column {error.colno} ({cause}); each line must hold one whole JSON object"


def read_json_lines(path: FilePath) -> Iterator[tuple[int, Any]]:
    """Yield the line number, from 1, and the value of each line that is not blank."""
    with open_bytes(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), start=1):
            place = f"{path}, line {number}"
            if len(line) > MAX_LINE_BYTES:
                raise DataError(f"{place}: the line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")
            if line.decode("utf-8-sig", "replace").strip():
                with located(place):
                    value = parse_json(line, BAD_LINE)
                yield number, value


def read_json(path: FilePath) -> Any:
    with open_bytes(path) as file, located(str(path)):
        return parse_json(file.read())


def parse_record(content: bytes, name: str) -> Record:
    """Parse a JSON object, whose errors will start with `name`."""
    with located(name):
        value = parse_json(content)
    return Record(value, name, separator=": ")


def read_json_list(path: FilePath) -> Iterator[tuple[str, Any]]:
    """Yield the place and the value of each item of one JSON list, never holding the whole list in memory."""
    count = 0
    with open_bytes(path) as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:  # ijson parses bytes, so no codec drops the mark for it.
            file.seek(0)
        try:
            for count, item in enumerate(ijson.items(file, "item", use_float=True), start=1):
                yield f"{path}, entry {count}", item
        except (ijson.JSONError, UnicodeDecodeError) as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"{path}, entry {count + 1}: invalid JSON ({cause})") from None
    if not count:
        raise DataError(f"{path}: expected a JSON list with at least one entry")


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a local file, decompressing it as its extension says."""
    with reading(path), fsspec.filesystem("file").open(Path(path), "rb", compression="infer") as file:
        yield file


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error})") from None


def sha256_of(path: Path) -> str:
    if not path.is_file():
        raise DataError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parse_json(content: bytes, complaint: str = "invalid JSON ({error})") -> Any:
    try:
        return json.loads(content.decode("utf-8-sig").rstrip(), object_pairs_hook=dict_without_repeats)
    except UnicodeDecodeError as error:
        raise DataError(f"byte {error.start + 1} is not valid UTF-8; save the file as UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise DataError(complaint.format(error=error, cause=error.msg.removesuffix(" at"))) from None
    except DataError:
        raise
    except (RecursionError, ValueError):
        raise DataError("the JSON is nested too deeply or holds a number that is too long") from None


def dict_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would silently keep the last of two values."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise DataError(f"the key {excerpt(repeated)} appears twice in one object")
    return fields
