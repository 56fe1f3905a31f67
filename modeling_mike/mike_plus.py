"""MIKe+: the same two selectors, gate and teacher, reading relations instead of bare vectors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .batch import NO_KNOWLEDGE
from .configuration_mike import MikeConfig
from .layers import ZeroLinear
from .mixed_initiative import MixedInitiativeSelector
from .relations import Relations, dot, pick_relations
from .selection import IMPOSSIBLE, Dialogue, InitiativeLogits, Loss, Objective

UNITS = 32
CONTEXT, TO_TEXT, TO_PICKS = 19, 7, 9  # how many relations of each kind there are


class RelationNetwork(nn.Module):
    """Scores relations with a linear map and one hidden layer. In a pool, a second layer also reads the neighbours."""

    def __init__(self, relations: int, in_pool: bool = False) -> None:
        super().__init__()
        self.direct = nn.Linear(relations, 1)
        self.hidden = nn.Linear(relations, UNITS)
        self.around = nn.Linear(3 * UNITS, UNITS) if in_pool else None
        self.head = nn.Linear(UNITS, 1)

    def forward(self, relations: Sequence[Tensor], neighbours: Sequence[tuple[Tensor, Tensor]] = ()) -> Tensor:
        inputs = torch.stack(torch.broadcast_tensors(*(r.to(self.head.weight.dtype) for r in relations)), -1)
        states = self.hidden(inputs).relu()
        if self.around:
            sides = [states.take_along_dim(places[..., None], 1) * exists[..., None] for places, exists in neighbours]
            states = states + self.around(torch.cat([states, *sides], -1)).relu()
        return 2 * (self.direct(inputs) + self.head(states)).squeeze(-1)


class UserSelector(nn.Module):
    """Reads the utterance, and no pick."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = RelationNetwork(CONTEXT + TO_TEXT + 1, in_pool=True)
        self.query = ZeroLinear(config.width, config.width)
        self.scale = config.score_scale

    def forward(self, pool: Relations) -> Tensor:
        scores = self.relations([*pool.context, *pool.to_utterance, pool.is_question[:, None]], pool.neighbours)
        return scores + self.scale * dot(self.query(pool.utterance.vectors), pool.sentences.vectors)


class SystemSelector(nn.Module):
    """Reads the earlier picks, and not the utterance."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = RelationNetwork(CONTEXT + TO_PICKS, in_pool=True)
        self.query = ZeroLinear(config.width, config.width)
        self.scale = config.score_scale

    def forward(self, pool: Relations) -> Tensor:
        scores = self.relations([*pool.context, *pool.to_picks], pool.neighbours)
        return scores + self.scale * dot(self.query(pool.last_pick), pool.sentences.vectors)


class Student(nn.Module):
    """The gate: does the utterance ask for something that the pool holds, and leave the last subject?"""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = RelationNetwork(3 + TO_TEXT + 2)
        self.head = ZeroLinear(config.width, 1)
        self.scale = config.score_scale

    def forward(self, pool: Relations) -> Tensor:
        utterance = pool.utterance.vectors
        form = [pool.is_question, pool.is_first, pool.utterance.lengths.log1p() / 3]
        best_matches = [relation.amax(1) for relation in pool.to_utterance]
        continuity = [(utterance * earlier).sum(-1) for earlier in (pool.last_pick, pool.previous_reply.vectors)]
        return self.relations([*form, *best_matches, *continuity]) + self.scale * self.head(utterance).squeeze(-1)


class Teacher(nn.Module):
    """Judges whether a pick jumps from the earlier ones, and whether the utterance explains that."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = RelationNetwork(TO_PICKS + 4)

    def forward(self, dialogue: Dialogue, picks: Tensor, kept: Tensor) -> Tensor:
        """[kept] logits for the sequence made of the `kept` turns' picks."""
        picks, places = picks[kept], torch.arange(len(kept), device=kept.device)
        openings = torch.searchsorted(kept, kept - dialogue.batch.turn_numbers[kept])
        jumps = [relation[:, 0] for relation in pick_relations(dialogue, picks[:, None], picks, places, openings)]
        fit, earlier_fit = ((dialogue.utterances[kept] * dialogue.sentences[p]).sum(-1) for p in (picks, picks.roll(1)))
        is_first = places == openings
        return self.relations([*jumps, fit, earlier_fit * ~is_first, picks == NO_KNOWLEDGE, is_first])


class MikePlusSelector(MixedInitiativeSelector):
    parts = UserSelector, SystemSelector, Student, Teacher
    reads_replies = reads_titles = True

    def read(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple:
        return (Relations(dialogue, picks, turns),)

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch = dialogue.batch
        scores, gate = self.score(dialogue, picks, batch.turns)
        answerable = batch.acceptable.any(1)

        def log_likelihood(log_probs: Tensor | None) -> Tensor:
            """[turns] of picking any of the golds; 0 where the pool has none."""
            assert log_probs is not None
            return log_probs.masked_fill(~batch.acceptable, IMPOSSIBLE).logsumexp(1) * answerable

        losses = {"selection": Loss(-log_likelihood(scores.log_probs).sum(), "answerable_turns")}
        if self.teacher is None:
            return Objective(losses)

        # One kept turn of each conversation follows the gap. With those odds added here, the teacher's own logit
        # is a log-likelihood ratio, which can be summed with other evidence.
        kept = batch.gap_turns
        _, lengths = (kept - batch.turn_numbers[kept]).unique_consecutive(return_counts=True)
        on_gaps = self.teacher(dialogue, picks, kept) - (lengths - 1).clamp(min=1).log().repeat_interleave(lengths)
        with torch.no_grad():
            evidence = self.teacher(dialogue, picks, batch.turns)
            evidence += log_likelihood(scores.user_log_probs) - log_likelihood(scores.system_log_probs)
            evidence += self.config.question_prior * (2 * batch.questions - 1)
        # With no earlier pick to follow, an opening belongs to the selector that reads it.
        return Objective(losses, InitiativeLogits(gate, evidence.masked_fill(batch.turn_numbers == 0, 10.0), on_gaps))
