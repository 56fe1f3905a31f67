"""What a conversion finds that is no reason to refuse the data, but that its user should know."""

from collections import Counter, defaultdict

from .conversation import Conversation
from .record import excerpt
from .validation import MAX_TEXT_CHARACTERS

CUT_CANDIDATES = f"Candidates cut to their first {MAX_TEXT_CHARACTERS:,} characters"
GOLDS_OUTSIDE_POOLS = "Turns whose gold is outside their pool, which count as misses"


def count_golds_outside_pools(conversation: Conversation) -> int:
    """Count the turns that cannot be picked right: they have golds, and none is a candidate or a candidate's twin."""

    def sentences(indices: list[int]) -> set[tuple[str, str]]:
        chosen = (conversation["knowledge"][index] for index in indices)
        return {("", s) if isinstance(s, str) else (s.get("title") or "", s["text"]) for s in chosen}

    labels = ((turn.get("gold"), turn.get("candidates")) for turn in conversation["turns"])
    return sum(sentences(gold).isdisjoint(sentences(pool)) for gold, pool in labels if gold and pool is not None)


class Findings:
    """Findings are cached under the data's contents alone, so they name splits and ids rather than paths."""

    def __init__(self) -> None:
        self.notes: list[str] = []  # a corpus's own
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)  # of each finding, by split
        self.first_ids: dict[str, str] = {}

    def add(self, finding: str, count: int, split: str, conversation: Conversation) -> None:
        if count:
            self.counts[finding][split] += count
            self.first_ids.setdefault(finding, conversation["id"])

    def __str__(self) -> str:
        lines = list(self.notes)
        for finding, counts in sorted(self.counts.items()):
            by_split = ", ".join(f"{count:,} in {split}" for split, count in counts.items())
            lines.append(f"{finding}: {by_split} (first in the conversation {excerpt(self.first_ids[finding])}).")
        return "\n".join(lines)
