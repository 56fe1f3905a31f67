"""An index as one safetensors file. docs/chat.md describes the format."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from modeling_mike import KnowledgeGroundedChatPipeline
from training_mike.files import write_atomically

from .documents import DocumentError
from .index import Document, Index

FORMAT = "mike-index"
FORMAT_VERSION = "1"
# Longer than any limit on tokens, so that its tokens reveal the limits too.
PROBE = "Is this Café's 3rd sentence short? " * 200


def save_index(index: Index, path: Path, chat: KnowledgeGroundedChatPipeline) -> None:
    # In a tensor, since the header that holds the metadata is limited in size.
    documents = bytearray(json.dumps([document._asdict() for document in index.documents]).encode())
    tensors = {"vectors": index.vectors, "documents": torch.frombuffer(documents, dtype=torch.uint8)}
    write_atomically(path, save(tensors, {"format": FORMAT, "format_version": FORMAT_VERSION, **_fingerprints(chat)}))


def load_index(path: Path, chat: KnowledgeGroundedChatPipeline) -> Index:
    again = "Run `mike index` again"
    if not path.exists():
        raise DocumentError(f"{path}: no such file or folder.")
    if not is_index(path):
        raise DocumentError(f"{path}: not an index, or a damaged one. {again}.")
    metadata = _metadata(path)
    if (version := metadata.get("format_version")) != FORMAT_VERSION:
        raise DocumentError(
            f"{path}: the index has format version {version}, and this release reads {FORMAT_VERSION}. {again}."
        )
    for part, fingerprint in _fingerprints(chat).items():
        if metadata.get(part) != fingerprint:
            raise DocumentError(f"{path}: the index was made with another {part}. {again} with this model.")
    try:
        tensors = load_file(path)
        documents = [Document(**fields) for fields in json.loads(tensors["documents"].numpy().tobytes())]
        index = Index(documents, tensors["vectors"].float())
        if index.vectors.shape != (len(index), chat.model.config.width):
            raise ValueError("its vectors do not match its sentences")
    except (KeyError, TypeError, ValueError) as error:
        raise DocumentError(f"{path}: the index is damaged ({error}). {again}.") from None
    return index


def is_index(path: Path) -> bool:
    return path.is_file() and _metadata(path).get("format") == FORMAT


def _metadata(path: Path) -> dict[str, str]:
    try:
        with safe_open(path, "pt") as file:
            return file.metadata() or {}
    except (SafetensorError, OSError):
        return {}


def _fingerprints(chat: KnowledgeGroundedChatPipeline) -> dict[str, str]:
    """Two models can share a frozen encoder and still show it a sentence differently: with its title or without."""
    tokens = [chat.processor.sentence_tokens(title, PROBE) for title in ("", PROBE)]
    return {
        "encoder": chat.model.encoder.fingerprint(),
        "processor": hashlib.sha256(json.dumps(tokens).encode()).hexdigest(),
    }
