"""The one check on every writer's reply: the rules on words first, and the entailment model only if they pass."""

from dataclasses import dataclass
from statistics import fmean

from .entailment import Judge
from .rules import RULES
from .seam import Passage
from .verdicts import is_borne_out, verdicts
from .words import Case, Text

MAX_EXTRA_CHARACTERS = 200  # A reply so much longer than its passage is not worth reading.


@dataclass
class Check:
    judge: Judge
    # Both were chosen on BEGIN's validation split, with benchmarks/begin.py.
    min_overlap: float = 0.6
    min_entailment: float = 0.1

    def fault(self, question: str, passage: Passage, reply: str) -> str | None:
        """What is wrong with the reply, in words that go on from "The reply"; None if it passes."""
        if reply == passage.text:
            return None
        if len(reply) > len(passage.titled) + MAX_EXTRA_CHARACTERS:
            return "says more than the source"
        case = Case(Text(question), Text(passage.text), Text(passage.title), Text(passage.titled), Text(reply))
        for is_broken, fault in RULES.items():
            if is_broken(case):
                return fault
        if overlap(case) < self.min_overlap:
            return "says more than the source"
        if not all(is_borne_out(verdict, case, self.judge) for verdict in verdicts(case.reply)):
            return "has a yes or a no that the source does not bear out"
        if self.judge(passage.titled, reply).entailment < self.min_entailment:
            return "does not follow from the source"
        return None


def overlap(case: Case) -> float:
    """The share of the reply's words that the source has: of all, or of the meaningful ones, whichever is less."""
    known = set(case.source.stems)
    return min(fmean(stem in known for stem in stems) for stems in (case.reply.stems, case.reply.content))
