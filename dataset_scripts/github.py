"""A small corpus that its authors publish in a GitHub repository."""

import hashlib
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

from datasets import DownloadManager, SplitGenerator

from .builder import ConversationBuilder
from .download import download
from .errors import DataError, located
from .json_files import FilePath, parse_record, reading
from .record import Record

Files = dict[str, bytes]  # by their paths in the repository


class GitHubCorpus(ConversationBuilder):
    """GitHub may pack the same commit differently, so the checksum is that of the data files, not of the archive."""

    URL: str
    SHA256: str
    PATTERNS: tuple[str, ...]  # the data files

    def __init__(self, data_dir: FilePath | None, cache_dir: FilePath | None) -> None:
        self.copy = Path(data_dir).expanduser() if data_dir else None
        super().__init__({}, self.checksum(self.copy) if self.copy else self.SHA256, cache_dir)

    @abstractmethod
    def convert(self, files: dict[str, Record]) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield every conversation with the name of its split."""

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        copy = self.copy or download(self.URL, self.SHA256, dl_manager, self.checksum)
        splits = defaultdict(list)
        with located(str(copy)):
            records = {name: parse_record(content, name) for name, content in self.data_files(copy).items()}
            for split, conversation in self.convert(records):
                splits[split].append(conversation)
        self.sources = {split: splits[split] for split in ("train", "validation", "test") if split in splits}
        return super()._split_generators(dl_manager)

    def checksum(self, copy: Path) -> str:
        lines = (f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in self.data_files(copy).items())
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    def data_files(self, copy: Path) -> Files:
        """Read the files from the archive, a clone, or the folder that the archive was extracted in."""
        files: Files = {}
        for pattern in self.PATTERNS:
            if not (found := read_matches(copy, pattern)):
                raise DataError(f"{copy}: expected {self.URL} or its extracted folder, but found no {pattern}")
            files |= found
        return dict(sorted(files.items()))


def read_matches(copy: Path, pattern: str) -> Files:
    depth = pattern.count("/") + 1
    with reading(copy):
        if copy.is_dir():
            paths = list(copy.glob(pattern)) or copy.glob(f"*/{pattern}")
            found = {PurePosixPath(*path.parts[-depth:]): path.read_bytes() for path in paths}
        else:
            with ZipFile(copy) as archive:
                names = (name for name in archive.namelist() if PurePosixPath("/", name).match(f"/*/{pattern}"))
                found = {PurePosixPath(name.partition("/")[2]): archive.read(name) for name in names}
    return {str(path): content for path, content in found.items() if not path.name.startswith(".")}
