"""The per-user folder of what takes long to encode. Any file in it may be deleted at any time.

It holds the text of private documents, so only its owner can read it, and nothing stays longer than it must.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from filelock import BaseFileLock, FileLock
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from common_mike import write_atomically

MAX_FILES = 32
NAMES = f"{'[0-9a-f]' * 64}.cache"  # MIKE_CACHE may name a folder that holds other files too.


def cache_folder() -> Path:
    return Path(os.environ.get("MIKE_CACHE") or user_cache_path("mike")).expanduser()


def cache_file(*key: Any) -> Path:
    """Give the place for what `key` identifies, and mark it as used."""
    file = cache_folder() / f"{digest(*key)}.cache"
    with suppress(OSError):
        os.utime(file)
    return file


def keep(file: Path, content: bytes) -> None:
    """Write a file of the cache, in place of the one that has been unused longest. It may raise an `OSError`."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _locked():
        write_atomically(file, content, private=True)
        for unused in sorted(file.parent.glob(NAMES), key=os.path.getmtime, reverse=True)[MAX_FILES:]:
            unused.unlink()


def forget(is_stale: Callable[[Path], bool]) -> None:
    """Delete the stale files, and all drafts: their writers were killed, or they would hold the lock."""
    if os.path.isdir(folder := cache_folder()):
        with suppress(OSError), _locked():
            for file in [*folder.glob(f".{NAMES}.*"), *filter(is_stale, folder.glob(NAMES))]:
                file.unlink()


def cached_tensor(compute: Callable[[], Tensor], *key: Any) -> Tensor:
    """Read a tensor from the cache, or compute and keep it. A cache that is damaged or unwritable is no error."""
    file = cache_file(*key)
    with suppress(OSError, SafetensorError, KeyError, ValueError):
        [(name, tensor)] = load(file.read_bytes()).items()
        if name == checksum({"": tensor}):
            return tensor
    tensor = compute()
    with suppress(OSError):
        keep(file, save({checksum({"": tensor}): tensor}))
    return tensor


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def checksum(tensors: Mapping[str, Tensor]) -> str:
    """Give a digest of the tensors that reveals damage, though not forgery."""
    parts = {
        name: (tensor.dtype, tensor.shape, zlib.crc32(tensor.flatten().view(torch.uint8).numpy().data))
        for name, tensor in tensors.items()
    }
    return digest(sorted(parts.items()))


def _locked() -> BaseFileLock:
    return FileLock(cache_folder() / ".mike.lock", mode=0o600)
