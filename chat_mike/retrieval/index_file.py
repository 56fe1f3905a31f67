"""A collection as one safetensors file. docs/chat.md describes the format."""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from ..documents import DocumentError, Notice, Piece, Reading
from .cache import checksum
from .encoding import Encoder
from .index import Collection
from .words import Postings

FORMAT = "mike-index"
FORMAT_VERSION = "2"
AGAIN = "Run `mike index` again"


def index_bytes(collection: Collection, encoder: Encoder, **notes: str) -> bytes:
    """Give the content of an index file, with the `notes` among its metadata."""
    postings = collection.postings
    tensors = {
        "vectors": collection.vectors,
        "title_vectors": collection.title_vectors.clone(),  # safetensors refuses two views of one tensor
        "pieces": _pack(collection.reading.pieces),
        "notices": _pack([asdict(notice) for notice in collection.reading.notices]),
        "words": _pack(list(postings.vocabulary)),
        "word_starts": postings.starts,
        "word_rows": postings.rows,
        "word_weights": postings.weights,
        "parts": _pack(collection.parts),
    }
    metadata = {"format": FORMAT, "format_version": FORMAT_VERSION, **encoder.fingerprints, **notes}
    return save(tensors, metadata | {"signature": collection.signature, "checksum": checksum(tensors)})


def load_index(path: Path, encoder: Encoder) -> Collection:
    if not path.exists():
        raise DocumentError(f"{path}: no such file or folder.")
    if (metadata := read_metadata(path)).get("format") != FORMAT:
        raise DocumentError(f"{path}: not an index, or a damaged one. {AGAIN}.")
    if (version := metadata.get("format_version")) not in ("1", FORMAT_VERSION):
        raise DocumentError(f"{path}: the index has format version {version}, unknown to this release. {AGAIN}.")
    for part, fingerprint in encoder.fingerprints.items():
        if metadata.get(part) != fingerprint:
            raise DocumentError(f"{path}: the index was made with another {part}. {AGAIN} with this model.")
    try:
        # Copied, since a mapped file that is overwritten would crash a running server.
        tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
        if "checksum" in metadata and metadata["checksum"] != checksum(tensors):
            raise ValueError("it has changed since it was written")
        return _format_1(tensors, encoder) if version == "1" else _format_2(tensors, metadata, encoder)
    except (LookupError, TypeError, ValueError, SafetensorError) as error:
        raise DocumentError(f"{path}: the index is damaged ({error}). {AGAIN}.") from None


def is_index(path: Path) -> bool:
    return read_metadata(path).get("format") == FORMAT


def read_metadata(path: Path) -> dict[str, str]:
    """Give the metadata of a safetensors file, and none for any other file."""
    if os.path.isfile(path):
        with suppress(SafetensorError, OSError), safe_open(path, "pt") as file:
            return file.metadata() or {}
    return {}


def _format_2(tensors: dict[str, Tensor], metadata: dict[str, str], encoder: Encoder) -> Collection:
    pieces = _unpack(tensors["pieces"])
    vocabulary = {word: number for number, word in enumerate(_unpack(tensors["words"]))}
    postings = Postings(vocabulary, tensors["word_starts"], tensors["word_rows"], tensors["word_weights"])
    if len(postings.starts) != len(vocabulary) + 1 or (postings.rows >= len(pieces)).any():
        raise ValueError("its words do not match its pieces")
    return Collection(
        Reading(pieces, [Notice(**fields) for fields in _unpack(tensors["notices"])]),
        _checked(tensors["vectors"], len(pieces), encoder),
        _checked(tensors["title_vectors"], len({piece["title"] for piece in pieces}), encoder),
        postings,
        metadata.get("signature", ""),
        _unpack(tensors["parts"]) if "parts" in tensors else {},
    )


def _format_1(tensors: dict[str, Tensor], encoder: Encoder) -> Collection:
    """Read format 1, which has sentences and their vectors. Only the titles need to be encoded."""
    pieces = []
    for document in _unpack(tensors["documents"]):
        path = PurePath(document["source"])
        source = path.name if path.is_absolute() else document["source"]
        pieces += [Piece(title=document["title"], text=text, source=source) for text in document["sentences"]]
    vectors = _checked(tensors["vectors"], len(pieces), encoder)
    known = {(piece["title"], piece["text"]): vector for piece, vector in zip(pieces, vectors, strict=True)}
    return Collection.build(Reading(pieces, []), encoder, known)


def _checked(vectors: Tensor, count: int, encoder: Encoder) -> Tensor:
    if not count or vectors.shape != (count, encoder.width):
        raise ValueError("its vectors do not match its pieces")
    return vectors.float()


def _pack(value: Any) -> Tensor:
    """Put JSON in a tensor, since the header that holds the metadata is limited in size."""
    return torch.frombuffer(bytearray(json.dumps(value).encode()), dtype=torch.uint8)


def _unpack(tensor: Tensor) -> Any:
    return json.loads(tensor.numpy().tobytes())
