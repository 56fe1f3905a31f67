"""What every corpus shares: the schema, validation, and a cache keyed on content."""

import logging
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from datasets import DatasetDict, DatasetInfo, DownloadManager, GeneratorBasedBuilder, SplitGenerator, Version
from datasets.exceptions import DatasetGenerationError
from datasets.fingerprint import Hasher

from .conversation import FEATURES, Conversation
from .errors import DataError, located
from .findings import CUT_CANDIDATES, GOLDS_OUTSIDE_POOLS, Findings, count_golds_outside_pools
from .json_files import FilePath
from .record import excerpt
from .validation import count_long_candidates, parse_conversation

logger = logging.getLogger(__name__)

# Where a conversation stands, for messages, and the conversation as a user could have written it.
PlacedConversations = Iterator[tuple[str, Any]]


class Conversion(NamedTuple):
    """The arguments of `load_conversations` that apply to every corpus."""

    cache_dir: FilePath | None
    max_candidates: int | None


class ConversationBuilder(GeneratorBasedBuilder):
    """A corpus says what each split is read from, in `sources`, and how, in `read`."""

    VERSION = Version("1.1.0")  # Part of the cache's path: raise it whenever a conversion's output changes.
    DEFAULT_WRITER_BATCH_SIZE = 100  # One row can hold thousands of sentences.

    def __init__(self, sources: Mapping[str, Any], contents: Any, conversion: Conversion) -> None:
        """`contents` stands for all that the output depends on: `datasets` alone misses edits under a folder."""
        self.sources = sources
        self.max_candidates = conversion.max_candidates
        self.findings = Findings()
        super().__init__(cache_dir=conversion.cache_dir, config_id=Hasher.hash(repr((contents, self.max_candidates))))

    @abstractmethod
    def read(self, split: str, source: Any) -> PlacedConversations:
        """Yield one split's conversations, which are validated afterwards."""

    def load(self) -> DatasetDict:
        """Convert the corpus, unless the cache has it, and return its splits."""
        try:
            self.download_and_prepare()
        except DatasetGenerationError as error:
            if isinstance(error.__cause__, DataError):
                raise error.__cause__ from None
            raise
        for finding in self.info.description.splitlines():
            logger.warning("%s", finding)
        return self.as_dataset()

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"split": split, "source": source}) for split, source in self.sources.items()]

    def _generate_examples(self, split: str, source: Any) -> Iterator[tuple[int, Conversation]]:
        place_of_id: dict[str, str] = {}
        for number, (place, value) in enumerate(self.read(split, source), start=1):
            with located(place):
                conversation = parse_conversation(value, f"conversation-{number}", self.max_candidates)
                if earlier := place_of_id.get(conversation["id"]):
                    raise DataError(f"the id {excerpt(conversation['id'])} is already used at {earlier}")
            place_of_id[conversation["id"]] = place
            self.findings.add(CUT_CANDIDATES, count_long_candidates(value["knowledge"]), split, conversation)
            self.findings.add(GOLDS_OUTSIDE_POOLS, count_golds_outside_pools(conversation), split, conversation)
            yield number, conversation
        # `datasets` keeps the description with the converted data, so a later load can warn without reading it.
        self.info.description = str(self.findings)
