"""The `data_files` argument: which files make up each split."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import DataError
from .json_files import FilePath, sha256_of

FilePaths = FilePath | Sequence[FilePath]
DataFiles = FilePaths | Mapping[str, FilePaths]
SplitFiles = dict[str, list[Path]]


def files_by_split(data_files: DataFiles) -> dict[str, list[str]]:
    """As in `datasets`, files given without a split's name are the training split."""
    files = {}
    for split, paths in (data_files if isinstance(data_files, Mapping) else {"train": data_files}).items():
        if not re.fullmatch(r"\w+", str(split)) or str(split).lower() == "all":
            raise DataError(f'"{split}" cannot name a split: use letters, digits and underscores, and not "all"')
        if not paths:
            raise DataError(f'no file was given for the split "{split}"')
        files[str(split)] = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    return files


def local_files(data_files: DataFiles, data_dir: FilePath | None) -> SplitFiles:
    folder = Path(data_dir or "").expanduser()
    return {
        split: [folder / Path(path).expanduser() for path in paths]
        for split, paths in files_by_split(data_files).items()
    }


def official_files(folder: Path, names: Mapping[str, str], expected: str) -> SplitFiles:
    """Find each split's file in a local copy of a corpus. `expected` describes that copy, for the message."""
    if missing := sorted({name for name in names.values() if not (folder / name).is_file()}):
        raise DataError(f"{folder}: found no {', '.join(missing)}; expected {expected}")
    return {split: [folder / name] for split, name in names.items()}


def checksums(files: SplitFiles) -> list[tuple[str, list[str]]]:
    return [(split, list(map(sha256_of, paths))) for split, paths in files.items()]
