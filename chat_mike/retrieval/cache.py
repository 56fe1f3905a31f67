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
    """Give the place for what `key` identifies, and make room. Raises `OSError` if the folder cannot be written."""
    file = cache_folder() / f"{digest(*key)}.cache"
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked():
        if file.exists():
            file.touch()
        by_last_use = sorted(file.parent.glob(NAMES), key=os.path.getmtime, reverse=True)
        for unused in by_last_use[MAX_FILES - (not file.exists()) :]:
            unused.unlink()
    return file


def locked() -> BaseFileLock:
    """Give the lock that a process holds while it writes or deletes in the cache."""
    return FileLock(cache_folder() / ".mike.lock", mode=0o600)


def cached_tensor(compute: Callable[[], Tensor], *key: Any) -> Tensor:
    """Read a tensor from the cache, or compute and keep it. A cache that is damaged or unwritable is no error."""
    with suppress(OSError, SafetensorError, KeyError, ValueError):
        [(name, tensor)] = load(cache_file(*key).read_bytes()).items()
        if name == checksum({"": tensor}):
            return tensor
    tensor = compute()
    with suppress(OSError):
        file = cache_file(*key)
        with locked():
            write_atomically(file, save({checksum({"": tensor}): tensor}), private=True)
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
