"""The one check on every writer's reply."""

from collections.abc import Callable

from .entailment import Judgement
from .seam import Passage

MIN_ENTAILMENT = 0.5


class Check:
    def __init__(self, judge: Callable[[str, str], Judgement]) -> None:
        self.judge = judge

    def fault(self, question: str, passage: Passage, reply: str) -> str | None:
        """What is wrong with the reply, in words that go on from "The reply"; None if it passes."""
        if self.judge(passage.titled, reply).entailment < MIN_ENTAILMENT:
            return "does not follow from the source"
        return None
