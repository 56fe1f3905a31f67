"""The per-user folder of what takes long to encode. Any file in it may be deleted at any time.

It holds the text of private documents, so only its owner can read it, and nothing stays longer than it must.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from common_mike import PRIVATE, replacing

MAX_FILES = 32
NAMES = f"{'[0-9a-f]' * 64}.cache"  # MIKE_CACHE may name a folder that holds other files too.


def cache_file(*key: Any) -> Path:
    """Where to keep what `key` identifies. Raises `OSError` if the folder cannot be written."""
    folder = Path(os.environ.get("MIKE_CACHE") or user_cache_path("mike")).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = folder / f"{digest(*key)}.cache"
    with locked(folder):
        for draft in folder.glob(f".{NAMES}.*"):  # Its writer was killed, or it would hold the lock.
            draft.unlink()
        if file.exists():
            file.touch()
        by_last_use = sorted(folder.glob(NAMES), key=os.path.getmtime, reverse=True)
        for each in by_last_use:
            each.chmod(PRIVATE)
        for unused in by_last_use[MAX_FILES - (not file.exists()) :]:
            unused.unlink()
    return file


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Whoever writes or deletes in the cache holds this."""
    with FileLock(folder / ".mike.lock", mode=PRIVATE):
        yield


def cached_tensor(compute: Callable[[], Tensor], *key: Any) -> Tensor:
    """It can always be computed again, so a cache that is damaged or cannot be written is no error."""
    file = None
    with suppress(OSError, SafetensorError, KeyError, ValueError):
        file = cache_file(*key)
        [(name, tensor)] = load(file.read_bytes()).items()
        if name == checksum({"": tensor}):
            return tensor
    tensor = compute()
    if file:
        with suppress(OSError), locked(file.parent), replacing(file, private=True) as draft:
            draft.write_bytes(save({checksum({"": tensor}): tensor}))
    return tensor


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def checksum(tensors: Mapping[str, Tensor]) -> str:
    """It reveals damage, not forgery."""
    parts = {
        name: (tensor.dtype, tensor.shape, zlib.crc32(tensor.flatten().view(torch.uint8).numpy().data))
        for name, tensor in tensors.items()
    }
    return digest(sorted(parts.items()))
