"""This finds the files to read among the files and folders that the user names."""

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
        found = _documents_in(root, notices) if os.path.isdir(root) else [(os.path.realpath(root), root)]
        for real, file in found:
            files.setdefault(real, file)
    return list(files.values()), notices


def _documents_in(root: Path, notices: list[Notice]) -> list[tuple[str, Path]]:
    documents = []
    others: Counter[str] = Counter()
    for real, entry in _walk(str(root), os.path.realpath(root), notices):
        suffix = (path := Path(entry.path)).suffix.lower()
        if entry.is_symlink() and os.path.isdir(path):
            others["linked folder"] += 1
        elif suffix in READERS or not suffix:
            documents.append((real, path))
        else:
            others[f"{suffix} file"] += 1
    if others:
        counts = [f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in others.most_common(_KINDS_NAMED)]
        if rest := sum(count for _, count in others.most_common()[_KINDS_NAMED:]):
            counts.append(f"{rest:,} more")
        notices.append(Notice(str(root), f"passed over {', '.join(counts)}."))
    if not documents:
        notices.append(Notice(str(root), f"the folder has no documents ({', '.join(READERS)})."))
    return documents


def _walk(folder: str, real: str, notices: list[Notice]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Give each entry with its real path, which takes a call to the system only for a link."""
    try:
        entries = sorted((each for each in os.scandir(folder) if not each.name.startswith(_HIDDEN)), key=os.fspath)
    except OSError as error:
        entries = []
        notices.append(Notice(folder, f"cannot be read ({error.strerror})."))
    for entry in entries:
        path = os.path.realpath(entry) if entry.is_symlink() else os.path.join(real, entry.name)
        # A link to a folder could lead in a circle.
        yield from _walk(entry.path, path, notices) if entry.is_dir(follow_symlinks=False) else [(path, entry)]
