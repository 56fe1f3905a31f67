"""Conversations that are already in our format, on the Hub or in a folder of Parquet files."""

import glob
import re
from collections import defaultdict
from pathlib import Path

from datasets import Dataset, load_dataset

from .builder import ConversationBuilder, PlacedConversations
from .data_files import DataFiles, files_by_split
from .errors import DataError
from .json_files import FilePath
from .split_names import has_role, split_of_file, standard_name

Parts = list[tuple[str, Dataset]]  # each with its place, for messages


class HubConversations(ConversationBuilder):
    def __init__(
        self, name: str, data_files: DataFiles | None, data_dir: FilePath | None, cache_dir: FilePath | None
    ) -> None:
        if Path(name).is_file():
            raise DataError(f'{name}: a file, not a dataset; pass JSON Lines files as data files of "conversations"')
        if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            corpora = '"wow", "holle", "cookdial", "flodial-small", "conversations"'
            raise DataError(f'{name}: not {corpora}, a folder or a Hub id such as "owner/name"')
        found = data_files or parquet_files(Path(name, data_dir or ""))
        files = files_by_split(found) if found else None
        try:
            splits = load_dataset(name, data_files=files, data_dir=data_dir and str(data_dir), cache_dir=cache_dir)
        except Exception as error:  # The Hub client, fsspec and Arrow each raise their own kinds.
            cause = str(error.__cause__ or error).partition("\n")[0]
            raise DataError(f"{name}: cannot be loaded as a folder or a Hub dataset ({cause})") from error
        sources: dict[str, Parts] = defaultdict(list)
        for split, rows in splits.items():
            sources[split if data_files else standard_name(split)].append((f"{name}, split {split}", rows))
        contents = [(split, [rows._fingerprint for _, rows in parts]) for split, parts in sources.items()]
        super().__init__(sources, contents, cache_dir)

    def read(self, split: str, source: Parts) -> PlacedConversations:
        for place, rows in source:
            if not rows:
                raise DataError(f"{place}: the split has no conversations")
            for index, row in enumerate(rows):
                yield f"{place}, row {index}", row


def parquet_files(folder: Path) -> dict[str, list[str]]:
    """Name each split after its files or their folder.

    Left to guess, `datasets` merges `test_seen` and `test_unseen` into `test`.
    """
    files = defaultdict(list)
    for root in (folder, folder / "data"):
        splits = {path: split_of_file(path.stem) for path in root.glob("*.parquet")}
        splits |= {path: path.parent.name for path in root.glob("*/*.parquet") if has_role(path.parent.name)}
        for path in sorted(splits):
            if not path.name.startswith("."):  # such as the "._train.parquet" that macOS leaves on shared drives
                files[standard_name(splits[path])].append(glob.escape(path.relative_to(folder).as_posix()))
    return dict(files)
