"""What every corpus shares: the schema, validation, and a cache keyed on content."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets import DatasetDict, DatasetInfo, DownloadManager, GeneratorBasedBuilder, SplitGenerator, Version
from datasets.exceptions import DatasetGenerationError
from datasets.fingerprint import Hasher

from .conversation import FEATURES, Conversation
from .errors import DataError, located
from .json_files import FilePath
from .validation import parse_conversation

# Where a conversation stands, for messages, and the conversation as a user could have written it.
PlacedConversations = Iterator[tuple[str, Any]]


class ConversationBuilder(GeneratorBasedBuilder):
    """A corpus says what each split is read from (`sources`) and how (`read`)."""

    VERSION = Version("1.0.0")  # Part of the cache's path: raise it whenever a conversion's output changes.
    DEFAULT_WRITER_BATCH_SIZE = 100  # One row can hold thousands of sentences.

    def __init__(self, cache_key: Any, cache_dir: FilePath | None) -> None:
        """`cache_key` holds all that the output depends on: `datasets` alone misses edits under a folder."""
        super().__init__(cache_dir=cache_dir, config_id=Hasher.hash(cache_key))

    @abstractmethod
    def sources(self, downloads: DownloadManager) -> Mapping[str, Any]:
        """Map each split's name to the argument of `read`."""

    @abstractmethod
    def read(self, source: Any) -> PlacedConversations:
        """Yield one split's conversations, which are validated afterwards."""

    def load(self) -> DatasetDict:
        """Convert the corpus, unless the cache has it, and return its splits."""
        try:
            self.download_and_prepare()
        except DatasetGenerationError as error:
            if isinstance(error.__cause__, DataError):
                raise error.__cause__ from None
            raise
        return self.as_dataset()

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"source": source}) for split, source in self.sources(dl_manager).items()]

    def _generate_examples(self, source: Any) -> Iterator[tuple[int, Conversation]]:
        place_of_id: dict[str, str] = {}
        for position, (place, value) in enumerate(self.read(source)):
            with located(place):
                conversation = parse_conversation(value, default_id=f"conversation-{position + 1}")
                if earlier := place_of_id.get(conversation["id"]):
                    raise DataError(f'the id "{conversation["id"]}" is already used at {earlier}')
            place_of_id[conversation["id"]] = place
            yield position, conversation


def sha256_of(path: Path) -> str:
    if not path.is_file():
        raise DataError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DataError(f"{path}: cannot be read ({error.strerror})") from None
