"""Which files there are to read."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .notices import Notice
from .readers import READERS

MAX_TEXT_BYTES = 50_000_000
MAX_ILLUSTRATED_BYTES = 200_000_000

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_HIDDEN = (".", "~$")  # Office keeps a "~$" file beside each open document.
_KINDS_NAMED = 8


def find_files(paths: Paths) -> tuple[list[Path], list[Notice]]:
    """List the files named and the documents in the folders named, each once and in order, and what was passed over."""
    files: dict[str, Path] = {}
    notices: list[Notice] = []
    # A lone string is iterable too, and its first character may be the root folder.
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        root = Path(os.path.expanduser(path))
        for file in _documents_in(root, notices) if os.path.isdir(root) else [root]:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values()), notices


def _documents_in(root: Path, notices: list[Notice]) -> list[Path]:
    documents = []
    others: Counter[str] = Counter()
    for path in _walk(root, notices):
        if os.path.isdir(path):
            others["linked folder"] += 1
        elif path.suffix.lower() in READERS or not path.suffix:
            documents.append(path)
        else:
            others[f"{path.suffix.lower()} file"] += 1
    if others:
        counts = [f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in others.most_common(_KINDS_NAMED)]
        if rest := sum(count for _, count in others.most_common()[_KINDS_NAMED:]):
            counts.append(f"{rest:,} more")
        notices.append(Notice(str(root), f"passed over {', '.join(counts)}."))
    if not documents:
        notices.append(Notice(str(root), f"the folder has no documents ({', '.join(READERS)})."))
    return documents


def _walk(folder: Path, notices: list[Notice]) -> Iterator[Path]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith(_HIDDEN))
    except OSError as error:
        notices.append(Notice(str(folder), f"cannot be read ({error.strerror})."))
        return
    for path in paths:
        if os.path.isdir(path) and not path.is_symlink():  # A link could lead in a circle.
            yield from _walk(path, notices)
        else:
            yield path
