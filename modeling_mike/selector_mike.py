"""The paper's selector: one scorer for when the user leads, one for when the system does, and a gate between them.

Eq. 1      encoder.py                  each text's vector
Eq. 2      UserInitiativeSelector      the utterance picks
Eq. 3      SystemInitiativeSelector    the earlier picks pick
Eq. 4      StudentDiscriminator        the gate, which MixedInitiativeSelector mixes the two by
Eq. 5–8    generators.py               the reply
Eq. 9, 11  TeacherDiscriminator        who led, judged after the pick
Eq. 10, 12 isle.py                     ISLe's two losses
Eq. 13     selection.py                the loss on the gold
Eq. 14     MikeModel.forward           the whole loss
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from .batch import NO_KNOWLEDGE, ConversationBatch
from .configuration_mike import MikeConfig
from .selection import Dialogue, InitiativeLogits, Objective, Scores, Selector, already_used, gold_loss


class IdentityLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.eye_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)


class ZeroLinear(nn.Linear):
    def reset_parameters(self) -> None:
        for weight in self.parameters():
            nn.init.zeros_(weight)


class ZeroEmbedding(nn.Embedding):
    """This table starts at zero, so that a position which training never reached adds no noise."""

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)


class Match(nn.Module):
    """A score is `Lin(query) · Lin(candidate)`, as in Eq. 2 and 3.

    The candidates' map is applied, transposed, to the one query instead of the many candidates. It needs no bias,
    which would add the same to every score.
    """

    def __init__(self, config: MikeConfig, query_width: int | None = None) -> None:
        super().__init__()
        linear = IdentityLinear if config.identity_init else nn.Linear
        self.query = linear(query_width or config.width, config.width)
        self.candidate = linear(config.width, config.width, bias=False)

    def forward(self, queries: Tensor, candidates: Tensor) -> Tensor:
        """Score [turns, candidates, width] candidates against [turns, query width] queries."""
        return torch.einsum("tw,tcw->tc", self.query(queries) @ self.candidate.weight, candidates)


def read_spans(reader: Callable[[Tensor], Tensor], sequence: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """Return the [spans, width] states of a causal `reader` after each `sequence[start:end]`.

    The reader maps [rows, n, width] to its n + 1 states, the first being that before any input. Neighbouring spans
    with one start share a pass, so a conversation within the window is read once.
    """
    distinct_starts, rows = starts.unique_consecutive(return_inverse=True)
    lengths = ends - starts
    steps = distinct_starts[:, None] + torch.arange(max(int(lengths.max()), 1), device=starts.device)
    # What follows a span's end is arbitrary: a causal reader's earlier states do not depend on it.
    return reader(sequence[steps.clamp(max=len(sequence) - 1)])[rows, lengths]


class TurnEncoder(nn.Module):
    """This causal Transformer reads a sequence of picks, which a learned start vector opens."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        # Row 0 is the start vector. The teacher reads the current pick too, hence the second extra row.
        self.positions = ZeroEmbedding(config.history_window + 2, config.width)
        layers = [
            nn.TransformerEncoderLayer(
                config.width, config.attention_heads, config.width, config.dropout, "gelu", batch_first=True
            )
            for _ in range(config.turn_layers)
        ]
        self.layers = nn.TransformerEncoder(layers[0], config.turn_layers, enable_nested_tensor=False)
        self.layers.layers = nn.ModuleList(layers)  # instead of its copies of one layer, which would all start alike
        self.scale = config.history_scale

    def forward(self, picks: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """Return the [spans, width] last states over each `picks[start:end]`, where `picks` is [turns, width]."""
        return read_spans(self.read, picks, starts, ends)

    def read(self, picks: Tensor) -> Tensor:
        inputs = nn.functional.pad(picks, (0, 0, 1, 0)) + self.positions.weight[: picks.shape[1] + 1]
        causal = nn.Transformer.generate_square_subsequent_mask(inputs.shape[1], inputs.device)
        self.layers.train(self.training and torch.is_grad_enabled())  # Apple's MPS refuses dropout without gradients.
        return self.scale * self.layers(inputs, mask=causal, is_causal=True)


class StudentDiscriminator(nn.Module):
    """Eq. 4: the gate judges before the pick, from the earlier picks and the utterance."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.history = TurnEncoder(config)
        self.head = nn.Linear(2 * config.width, 1)

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        history = self.history(dialogue.sentences[picks], dialogue.window_starts(turns), turns)
        return self.head(torch.cat([history, dialogue.utterances[turns]], -1)).squeeze(-1)


class TeacherDiscriminator(nn.Module):
    """Eq. 9 and 11: the teacher judges whether a pick jumps from the earlier ones. It runs only in training."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.history = TurnEncoder(config)
        self.head = nn.Linear(config.width, 1)

    def forward(self, dialogue: Dialogue, picks: Tensor, kept: Tensor) -> Tensor:
        """Return a logit for each of the `kept` turns, reading their picks as if the others had never been."""
        if not len(kept):
            return dialogue.sentences.new_zeros(0)
        places = torch.arange(len(kept), device=kept.device)
        openings = torch.searchsorted(kept, kept - dialogue.batch.turn_numbers[kept])
        starts = torch.maximum(openings, places - dialogue.window)
        return self.head(self.history(dialogue.sentences[picks[kept]], starts, places + 1)).squeeze(-1)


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
        """Return the arguments of both selectors and the student."""
        return dialogue, picks, turns

    def score(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple[Scores, Tensor]:
        """Return the scores and the gate's logits."""
        inputs = self.read(dialogue, picks, turns)
        penalties = 0 if self.training else self.penalties(dialogue.batch, picks, turns)
        user, system = (
            dialogue.log_softmax(selector(*inputs) - penalties, turns) if selector else None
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

    def penalties(self, batch: ConversationBatch, picks: Tensor, turns: Tensor) -> Tensor:
        rows = batch.candidates[turns]
        repeats = self.config.repeat_penalty * already_used(batch, rows, picks, turns)
        return repeats + self.config.no_knowledge_penalty * (rows == NO_KNOWLEDGE)

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch = dialogue.batch
        scores, gate = self.score(dialogue, picks, batch.turns)
        losses = {"selection": gold_loss(scores.log_probs, batch)}
        if self.teacher is None:
            return Objective(losses)
        with torch.no_grad():
            teacher = self.teacher(dialogue, picks, batch.turns)
        return Objective(losses, InitiativeLogits(gate, teacher, self.teacher(dialogue, picks, batch.gap_turns)))
