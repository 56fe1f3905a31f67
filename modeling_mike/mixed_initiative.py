"""MIKe's selector: one scorer for when the user leads, one for when the system does, and a gate between them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from .batch import NO_KNOWLEDGE
from .configuration_mike import MikeConfig
from .discriminators import StudentDiscriminator, TeacherDiscriminator
from .layers import Match, TurnEncoder
from .selection import Dialogue, InitiativeLogits, Objective, Scores, Selector, gold_loss


class UserInitiativeSelector(nn.Module):
    """Eq. 2: the utterance decides."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.match = Match(config)
        self.scale = config.score_scale

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        return self.scale * self.match(dialogue.utterances[turns], dialogue.candidates(turns))


class SystemInitiativeSelector(nn.Module):
    """Eq. 3: the earlier picks decide."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.history = TurnEncoder(config)
        self.match = Match(config)

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        history = self.history(dialogue.sentences[picks], dialogue.window_starts(turns), turns)
        return self.match(history, dialogue.candidates(turns))


class MixedInitiativeSelector(Selector):
    parts: tuple[Callable[[MikeConfig], nn.Module], ...] = (
        UserInitiativeSelector,
        SystemInitiativeSelector,
        StudentDiscriminator,
        TeacherDiscriminator,
    )

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        user, system, student, teacher = self.parts
        self.user = user(config) if config.ablation != "system_only" else None
        self.system = system(config) if config.ablation != "user_only" else None
        self.student = student(config) if config.ablation in (None, "no_isle") else None
        self.teacher = teacher(config) if config.ablation is None else None

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        return self.score(dialogue, picks, turns)[0]

    def read(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple:
        """The arguments of both selectors and the student."""
        return dialogue, picks, turns

    def score(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple[Scores, Tensor]:
        """The scores, and the gate's logits."""
        inputs = self.read(dialogue, picks, turns)
        penalty = (dialogue.batch.candidates[turns] == NO_KNOWLEDGE) * self.config.no_knowledge_penalty
        user, system = (
            dialogue.log_softmax(selector(*inputs) - penalty * (not self.training), turns) if selector else None
            for selector in (self.user, self.system)
        )
        gate = self.student(*inputs) if self.student else dialogue.sentences.new_zeros(len(turns))
        if user is None or system is None:
            only = user if system is None else system
            assert only is not None
            return Scores(only, user, system, torch.full_like(gate, system is None)), gate
        # P = u·P_user + (1 − u)·P_sys
        mixed = torch.logaddexp(logsigmoid(gate)[:, None] + user, logsigmoid(-gate)[:, None] + system)
        return Scores(mixed, user, system, gate.sigmoid()), gate

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch = dialogue.batch
        scores, gate = self.score(dialogue, picks, batch.turns)
        losses = {"selection": gold_loss(scores.log_probs, batch)}
        if self.teacher is None:
            return Objective(losses)
        with torch.no_grad():
            teacher = self.teacher(dialogue, picks, batch.turns)
        return Objective(losses, InitiativeLogits(gate, teacher, self.teacher(dialogue, picks, batch.gap_turns)))
