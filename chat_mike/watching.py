"""An assistant that follows its documents as they change."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from .assistant import Assistant
from .documents import DocumentError
from .retrieval.encoding import Progress
from .retrieval.indexing import QUIET_SECONDS, Indexer, Listing, forgetting_deleted_documents, grouped

logger = logging.getLogger(__name__)

POLL_SECONDS = QUIET_SECONDS  # Polling works on network drives and in containers too, where notifications do not.


class Watcher:
    """`assistant` answers from `paths` as they were last read. A new one takes its place only when it is complete."""

    def __init__(
        self, assistant: Assistant, paths: Sequence[Path] = (), cache: bool = True, progress: Progress | None = None
    ) -> None:
        self.assistant, self.cache = assistant, cache
        self.listings = {group: Listing.when_quiet(group) for group in grouped(paths)}  # as they were last seen
        self.signatures = {group: each.signature for group, each in self.listings.items()}  # as they were last read
        self.failures: dict[tuple[Path, ...], str] = {}
        indexer = Indexer(assistant.encoder, progress)
        with forgetting_deleted_documents(cache):
            self.collections = {group: indexer.open(listing, cache) for group, listing in self.listings.items()}
        if paths:
            self._swap()

    @property
    def notices(self) -> list[str]:
        """These lines say what could not be read, and why."""
        failures = [line for failure in list(self.failures.values()) for line in failure.splitlines()]
        return [*failures, *map(str, self.assistant.notices)]

    def refresh(self) -> bool:
        """Look at the files, read those that have changed and come to rest, and tell whether there were any."""
        due = {}
        for group, before in self.listings.items():
            now = self.listings[group] = Listing(group, before)
            # A changing file holds the others up for one more look, and keeps its old text for that long.
            if now.signature != self.signatures[group] and (not now.changing or now.signature == before.signature):
                due[group] = now
        indexer = Indexer(self.assistant.encoder)
        with forgetting_deleted_documents(self.cache and bool(due)):
            for group, listing in due.items():
                try:
                    self.collections[group] = indexer.open(listing, self.cache, self.collections.get(group))
                    self.failures.pop(group, None)
                except DocumentError as error:  # What is gone must not answer any more.
                    self.collections.pop(group, None)
                    self.failures[group] = str(error)
        if due:
            self._swap()
        self.signatures |= {group: listing.signature for group, listing in due.items()}
        return bool(due)

    @contextmanager
    def watching(self, report: Callable[[str], None]) -> Iterator[None]:
        """Refresh in the background, and report each change in a line, followed by any new notices."""
        stopped = Event()

        def poll() -> None:
            while not stopped.wait(POLL_SECONDS):
                known = set(self.notices)
                try:
                    if self.refresh():
                        report(f"The documents have changed. Now answering from {self.assistant.describe()}.")
                except Exception:  # Or the server would go on citing old documents, and no one would know.
                    logger.exception("The changed documents could not be read. Trying again.")
                for notice in self.notices:
                    if notice not in known:
                        report(notice)

        Thread(target=poll, name="watcher", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _swap(self) -> None:
        groups = filter(self.collections.__contains__, self.listings)  # in the order in which they were given
        self.assistant = self.assistant.over([self.collections[group] for group in groups])
