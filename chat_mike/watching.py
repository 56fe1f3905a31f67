"""An assistant that follows its documents as they change."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from .assistant import Assistant
from .documents import DocumentError
from .retrieval.encoding import Progress
from .retrieval.index_file import Snapshot, load_snapshot
from .retrieval.indexing import Indexer, Listing, indexes_and_documents

logger = logging.getLogger(__name__)

POLL_SECONDS = 3.0  # Polling works on network drives and in containers too, where notifications do not.


class Watcher:
    """`assistant` answers from `paths` as they were last read. A new one takes its place only when it is complete."""

    def __init__(
        self, assistant: Assistant, paths: Sequence[Path] = (), cache: bool = True, progress: Progress | None = None
    ) -> None:
        self.assistant, self.cache = assistant, cache
        self.indexes, documents = indexes_and_documents(paths)
        groups = [(index,) for index in self.indexes] + [tuple(documents)] * bool(documents)
        self.signatures = {group: Listing(group).signature for group in groups}
        self.snapshots: dict[tuple[Path, ...], Snapshot] = {}
        self.failures: dict[tuple[Path, ...], str] = {}
        for group in groups:
            self.snapshots[group] = self._read(group, progress)
        if groups:
            self._swap()

    @property
    def notices(self) -> list[str]:
        """What could not be read, and why."""
        failures = [line for failure in list(self.failures.values()) for line in failure.splitlines()]
        return [*failures, *map(str, self.assistant.notices)]

    def refresh(self) -> bool:
        """Whether anything had changed."""
        signatures = {group: Listing(group).signature for group in self.signatures}
        changed = [group for group in signatures if signatures[group] != self.signatures[group]]
        for group in changed:
            try:
                self.snapshots[group] = self._read(group)
                self.failures.pop(group, None)
            except DocumentError as error:  # What is gone must not answer any more.
                self.snapshots.pop(group, None)
                self.failures[group] = str(error)
        if changed:
            self._swap()
        self.signatures = signatures
        return bool(changed)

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

    def _read(self, group: tuple[Path, ...], progress: Progress | None = None) -> Snapshot:
        if group[0] in self.indexes:
            return load_snapshot(group[0], self.assistant.encoder)
        return Indexer(self.assistant.encoder, progress).snapshot(group, self.cache, self.snapshots.get(group))

    def _swap(self) -> None:
        read = (self.snapshots[group] for group in self.signatures if group in self.snapshots)
        self.assistant = self.assistant.over([snapshot.collection for snapshot in read])
