"""The seam between the model and a selector: what a selector sees, and what it gives back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .batch import ABSENT, ConversationBatch
from .configuration_mike import MikeConfig

IMPOSSIBLE = -1e4  # the score of padding: zero probability, yet finite in half precision


@dataclass
class Dialogue:
    """A batch with its texts encoded. Methods take `turns`, an ascending selection of the batch's turns."""

    batch: ConversationBatch
    sentences: Tensor  # [sentences, width]
    utterances: Tensor  # [turns, width]
    replies: Tensor  # [turns, width]; empty unless the selector `reads_replies`
    titles: Tensor  # [1 + documents, width]; empty unless it `reads_titles`
    topics: Tensor  # [turns, width]; likewise
    window: int

    def candidates(self, turns: Tensor) -> Tensor:
        """[turns, candidates, width]"""
        return nn.functional.embedding(self.batch.candidates[turns].clamp(min=0), self.sentences)

    def log_softmax(self, scores: Tensor, turns: Tensor) -> Tensor:
        """Normalise [turns, candidates] scores over the real candidates."""
        return scores.masked_fill(self.batch.candidates[turns] == ABSENT, IMPOSSIBLE).log_softmax(-1)

    def window_starts(self, turns: Tensor) -> Tensor:
        """[turns] the first earlier turn that each may read; the turn itself if it opens its conversation."""
        return turns - self.batch.turn_numbers[turns].clamp(max=self.window)

    def earlier(self, turns: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The `count` turns before each, newest first, and whether each is in the window: both [turns, count]."""
        earlier = turns[:, None] - torch.arange(1, count + 1, device=turns.device)
        return earlier.clamp(min=0), earlier >= self.window_starts(turns)[:, None]

    def best(self, log_probs: Tensor, turns: Tensor) -> Tensor:
        """[turns] the place in its pool of each turn's most probable candidate."""
        tiebreaks = self.batch.tiebreaks[self.batch.candidates[turns]]
        return tiebreaks.masked_fill(log_probs < log_probs.amax(-1, keepdim=True), -1).argmax(-1)


class Scores(NamedTuple):
    log_probs: Tensor  # [turns, candidates]
    # Only selectors that model initiative have these.
    user_log_probs: Tensor | None = None  # [turns, candidates]
    system_log_probs: Tensor | None = None  # [turns, candidates]
    p_user: Tensor | None = None  # [turns]


class Loss(NamedTuple):
    """A sum, and the key of `ConversationBatch.counts` that turns it into a mean."""

    total: Tensor
    per: str

    def mean(self, counts: dict[str, int]) -> Tensor:
        return self.total / max(counts[self.per], 1)


class InitiativeLogits(NamedTuple):
    """What ISLe's losses are computed from."""

    student: Tensor  # [turns]
    teacher: Tensor  # [turns] on the intact sequence of picks
    teacher_on_gaps: Tensor  # [gap turns] on the sequence with one pick deleted


class Objective(NamedTuple):
    losses: dict[str, Loss]
    initiative: InitiativeLogits | None = None
    reply_sources: Tensor | None = None  # [turns] the sentences that the generator trains on, if not the golds
    trains_generator: bool = True


def gold_loss(log_probs: Tensor, batch: ConversationBatch) -> Loss:
    """Eq. 13: −log P(gold), over the turns whose pool holds their gold."""
    return Loss(-log_probs[batch.is_gold].sum(), "gold_turns")


class Selector(nn.Module):
    """Scores each turn's candidates. To add one, subclass this and enter it in `SELECTORS`.

    `picks` [turns] holds the sentence that each turn of the batch chose. A turn's scores may depend on the
    picks and replies of the earlier turns of its conversation, never on its own or on later ones.
    """

    reads_replies = False
    reads_titles = False  # and topics, as texts of their own
    # The share of training that passes before its last stage, and so before a checkpoint can be the best.
    warm_up = 0.0
    freezes_encoder = False  # in that last stage

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.config = config

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        raise NotImplementedError

    def hindsight(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        """[turns, candidates] what finished turns picked, where no gold is given. It may read their own replies."""
        return self(dialogue, picks, turns).log_probs

    @contextmanager
    def stage(self, encoder: nn.Module, progress: float) -> Iterator[None]:
        """Keep gradient from the encoder, if the stage at `progress` freezes it."""
        freeze = self.freezes_encoder and progress >= self.warm_up
        paused = [parameter for parameter in encoder.parameters() if parameter.requires_grad] if freeze else []
        for parameter in paused:
            parameter.requires_grad_(False)
        try:
            yield
        finally:
            for parameter in paused:
                parameter.requires_grad_(True)

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        """The losses over all of the batch's turns, when the share `progress` of training has passed."""
        scores = self(dialogue, picks, dialogue.batch.turns)
        return Objective({"selection": gold_loss(scores.log_probs, dialogue.batch)})
