"""SKT: the pick is a latent variable that depends on all earlier picks and exchanges."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from modeling_mike import ConversationBatch, MikeConfig
from modeling_mike.batch import ABSENT
from modeling_mike.layers import read_spans
from modeling_mike.selection import Dialogue, Loss, Objective, Scores, Selector

from .parts import answered, divergence, draw, gru, projection, rank

LABEL_SMOOTHING = 0.1  # as in the authors' code


class States(NamedTuple):
    """Each [turns, width]."""

    before: Tensor  # the dialogue up to the previous reply
    after: Tensor  # the dialogue up to this turn's reply, for the posterior alone
    knowledge: Tensor  # the earlier picks


def read(reader: nn.GRU, sequence: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    return read_spans(lambda rows: nn.functional.pad(reader(rows)[0], (0, 0, 1, 0)), sequence, starts, ends)


def smoothed_gold_loss(log_probs: Tensor, batch: ConversationBatch) -> Loss:
    """Cross-entropy with a target that spreads `LABEL_SMOOTHING` over the real candidates."""
    real = batch.candidates != ABSENT
    targets = (1 - LABEL_SMOOTHING) * batch.is_gold + LABEL_SMOOTHING * real / real.sum(1, keepdim=True)
    return Loss(-(targets * log_probs)[batch.is_gold.any(1)].sum(), "gold_turns")


class SKT(Selector):
    """The Sequential Knowledge Transformer of Kim et al. (ICLR 2020), after bckim92/sequential-knowledge-transformer.

    The label trains a posterior that sees the reply, and the prior follows the posterior. In training, the history
    and the generator get the posterior's draws.

    Departures:
        - In evaluation the history holds the picks that are given, and else the posterior's best, not a draw.
        - Both GRUs read only the last `history_window` turns.
        - The two query maps are not weight-normalised, and the reply loss has no label smoothing.
        - Losses are averaged over a step's turns, not within each conversation first.
    """

    reads_replies = True
    picks_for_generator = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.dialogue_reader = gru(config, 2 * config.width, config.width)
        self.knowledge_reader = gru(config, config.width, config.width)
        self.prior_query = projection(config, 3)
        self.posterior_query = projection(config, 2)

    def states(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> States:
        starts = dialogue.window_starts(turns)
        exchanges = torch.cat([dialogue.replies, dialogue.utterances], -1)
        ends = torch.stack([turns, turns + 1], 1).flatten()
        both = read(self.dialogue_reader, exchanges, starts.repeat_interleave(2), ends)
        return States(both[0::2], both[1::2], read(self.knowledge_reader, dialogue.sentences[picks], starts, turns))

    def prior_queries(self, dialogue: Dialogue, states: States, turns: Tensor) -> Tensor:
        return self.prior_query(torch.cat([dialogue.utterances[turns], states.before, states.knowledge], -1))

    def posterior(self, dialogue: Dialogue, states: States, turns: Tensor) -> Tensor:
        return rank(self.config, dialogue, self.posterior_query(torch.cat([states.after, states.knowledge], -1)), turns)

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        queries = self.prior_queries(dialogue, self.states(dialogue, picks, turns), turns)
        return Scores(rank(self.config, dialogue, queries, turns))

    def hindsight(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        posterior = self.posterior(dialogue, self.states(dialogue, picks, turns), turns)
        has_reply = answered(dialogue.batch)[turns, None]
        return posterior if has_reply.all() else posterior.where(has_reply, self(dialogue, picks, turns).log_probs)

    @torch.no_grad()
    def draw_history(self, dialogue: Dialogue) -> Tensor:
        """[turns] a sentence from each turn's posterior, given those drawn before it."""
        batch = dialogue.batch
        drawn = torch.zeros_like(batch.gold)
        for number in batch.turn_numbers.unique():
            turns = batch.turns[batch.turn_numbers == number]
            posterior = self.posterior(dialogue, self.states(dialogue, drawn, turns), turns)
            drawn[turns] = batch.candidates[turns, draw(dialogue, posterior, turns, self.training)]
        return drawn

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        turns, drawn = dialogue.batch.turns, self.draw_history(dialogue)
        states = self.states(dialogue, drawn, turns)
        prior = rank(self.config, dialogue, self.prior_queries(dialogue, states, turns), turns)
        posterior = self.posterior(dialogue, states, turns)
        losses = {
            "posterior": smoothed_gold_loss(posterior, dialogue.batch),
            "divergence": Loss(divergence(posterior, prior), "turns"),
        }
        return Objective(losses, reply_sources=drawn)
