"""The mixture on disk: a file for each source, so that a rebuild resumes, in a folder for each part."""

import gzip
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from common_mike import write_atomically

Json = dict[str, Any]


@dataclass
class Store:
    """The parts are "reranker", "selectors" and "validation".

    The selectors must learn how far to trust the reranker, so they learn mostly from documents that it has not seen.
    """

    folder: Path

    def fill(self, part: str, name: str, conversations: Iterable[Json]) -> None:
        """Write each sentence once, since a source's pools have the same ones over and over."""
        file, numbers = self.folder / "mixture" / part / f"{name}.json.gz", dict[tuple, int]()
        if not file.exists():
            short = [
                each
                | {"knowledge": [numbers.setdefault(tuple(one.items()), len(numbers)) for one in each["knowledge"]]}
                for each in conversations
            ]
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, gzip.compress(json.dumps([list(map(dict, numbers)), short]).encode()))

    def read(self, part: str, share: float = 1.0) -> Iterator[Json]:
        """Yield a fixed `share` of a part's conversations."""
        for file in sorted((self.folder / "mixture" / part).iterdir()):
            sentences, conversations = json.loads(gzip.decompress(file.read_bytes()))
            for each in conversations:
                if crc32(each["turns"][-1]["utterance"].encode()) % 100 < 100 * share:
                    yield each | {"knowledge": [sentences[number] for number in each["knowledge"]]}
