"""What every corpus shares: the schema, validation, and a cache keyed on content."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from datasets import DatasetDict, DatasetInfo, DownloadManager, GeneratorBasedBuilder, SplitGenerator, Version
from datasets.exceptions import DatasetGenerationError
from datasets.fingerprint import Hasher

from .conversation import FEATURES, Conversation, count_golds_outside_pools
from .errors import DataError, located
from .json_files import FilePath
from .record import excerpt
from .validation import MAX_CANDIDATES, MAX_TEXT_CHARACTERS, count_long_candidates, parse_conversation

logger = logging.getLogger(__name__)

CUT_CANDIDATES = f"Candidates cut to their first {MAX_TEXT_CHARACTERS:,} characters"
GOLDS_OUTSIDE_POOLS = "Turns whose gold is outside their pool, which count as misses"

# Where a conversation stands, for messages, and the conversation as a user could have written it.
PlacedConversations = Iterator[tuple[str, Any]]


class ConversationBuilder(GeneratorBasedBuilder):
    """A corpus says what each split is read from, in `sources`, and how, in `read`."""

    VERSION = Version("1.1.0")  # Part of the cache's path: raise it whenever a conversion's output changes.
    DEFAULT_WRITER_BATCH_SIZE = 100  # One row can hold thousands of sentences.

    def __init__(self, sources: Mapping[str, Any], contents: Any, cache_dir: FilePath | None) -> None:
        """`contents` stands for all that the output depends on: `datasets` alone misses edits under a folder."""
        self.sources = sources
        super().__init__(cache_dir=cache_dir, config_id=Hasher.hash(repr((contents, MAX_CANDIDATES))))

    def read(self, split: str, source: Any) -> PlacedConversations:
        """Yield one split's conversations, which are validated afterwards. By default the source is a list of them."""
        return ((conversation["id"], conversation) for conversation in source)

    def note(self, finding: str) -> None:
        """Warn of this at every load. It is cached with the data, so it should name splits and ids, not paths."""
        self.info.description += f"{finding}\n"

    def load(self) -> DatasetDict:
        """Convert the corpus, unless the cache has it, and return its splits."""
        try:
            self.download_and_prepare()
        except DatasetGenerationError as error:
            if isinstance(error.__cause__, DataError):
                raise error.__cause__ from None
            raise
        if self.info.description:
            logger.warning("%s", self.info.description.strip())
        return self.as_dataset()

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"split": split, "source": source}) for split, source in self.sources.items()]

    def _generate_examples(self, split: str, source: Any) -> Iterator[tuple[int, Conversation]]:
        place_of_id: dict[str, str] = {}
        found: dict[str, list[str]] = defaultdict(list)  # a conversation's id for each case of a finding
        for number, (place, value) in enumerate(self.read(split, source), start=1):
            with located(place):
                conversation = parse_conversation(value, f"conversation-{number}")
                if earlier := place_of_id.get(conversation["id"]):
                    raise DataError(f"the id {excerpt(conversation['id'])} is already used at {earlier}")
            place_of_id[conversation["id"]] = place
            found[CUT_CANDIDATES] += [conversation["id"]] * count_long_candidates(value["knowledge"])
            found[GOLDS_OUTSIDE_POOLS] += [conversation["id"]] * count_golds_outside_pools(conversation)
            yield number, conversation
        for finding, ids in found.items():
            if ids:
                self.note(f"{finding}: {len(ids):,} in {split} (first in the conversation {excerpt(ids[0])}).")
