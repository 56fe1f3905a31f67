"""What a conversion finds that is no reason to refuse the data, but that its user should know."""

from collections import Counter
from dataclasses import dataclass, field

from .conversation import Conversation
from .record import excerpt
from .validation import MAX_TEXT_CHARACTERS


def count_golds_outside_pools(conversation: Conversation) -> int:
    """Count the turns that cannot be picked right: they have golds, and none is a candidate or a candidate's twin."""

    def sentences(indices: list[int]) -> set[tuple[str, str]]:
        chosen = (conversation["knowledge"][index] for index in indices)
        return {("", s) if isinstance(s, str) else (s.get("title") or "", s["text"]) for s in chosen}

    labels = ((turn.get("gold"), turn.get("candidates")) for turn in conversation["turns"])
    return sum(sentences(gold).isdisjoint(sentences(pool)) for gold, pool in labels if gold and pool is not None)


@dataclass
class Tally:
    """How often one thing happened in each split, and where it happened first."""

    counts: Counter[str] = field(default_factory=Counter)
    first_id: str = ""

    def add(self, split: str, conversation: Conversation, count: int) -> None:
        if count:
            self.first_id = self.first_id or conversation["id"]
            self.counts[split] += count

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} in {split}" for split, count in self.counts.items())
        return f"{counts} (first in the conversation {excerpt(self.first_id)})"


@dataclass
class Findings:
    """They are cached with the data, under its contents alone, so they name splits and ids rather than paths."""

    cut_candidates: Tally = field(default_factory=Tally)
    golds_outside_pools: Tally = field(default_factory=Tally)
    notes: list[str] = field(default_factory=list)  # a corpus's own

    def lines(self) -> list[str]:
        lines = list(self.notes)
        if self.cut_candidates.counts:
            lines.append(f"Candidates cut to their first {MAX_TEXT_CHARACTERS:,} characters: {self.cut_candidates}.")
        if self.golds_outside_pools.counts:
            lines.append(f"Turns whose gold is outside their pool, which count as misses: {self.golds_outside_pools}.")
        return lines
