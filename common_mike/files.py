"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

PRIVATE = 0o600  # Only the owner can read or write.


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A draft to write, which then takes the place of `path`. An interruption leaves `path` as it was.

    Those who could read `path` can read it afterwards, and no one else; if `private`, only its owner.
    """
    # Beside the target, since a rename is atomic only within one file system.
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    inherits = not private and path.is_file()
    try:
        if private or inherits:
            draft.touch(PRIVATE)
        yield draft
        if inherits:
            _copy_access(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8, creating parent folders."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(Path(path)) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def _copy_access(source: Path, target: Path) -> None:
    with suppress(OSError):  # We may not be in that group. The target then stays private.
        if (group := source.stat().st_gid) != target.stat().st_gid:
            os.chown(target, -1, group)
        shutil.copymode(source, target)
