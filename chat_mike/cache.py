"""The per-user folder of what takes long to encode. Any file in it may be deleted at any time."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

MAX_FILES = 32


def cache_file(*key: Any) -> Path:
    """Where to keep what `key` identifies. Raises `OSError` if the folder cannot be written."""
    folder = Path(os.environ.get("MIKE_CACHE") or user_cache_path("mike")).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds the text of private documents.
    file = folder / f"{digest(*key)}.cache"
    if file.exists():
        file.touch()
    else:
        by_last_use = sorted(folder.glob(f"{'?' * len(file.stem)}.cache"), key=os.path.getmtime, reverse=True)
        for unused in by_last_use[MAX_FILES - 1 :]:
            unused.unlink(missing_ok=True)
    return file


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()
