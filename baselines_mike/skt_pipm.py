"""SKT+PIPM+KDBTS, a reconstruction: SKT with a prior that guesses the reply's words, trained after its posterior."""

import torch
from torch import Tensor, nn

from modeling_mike import MikeConfig
from modeling_mike.selection import Dialogue, Loss, Objective, Scores, gold_loss

from .parts import bag_of_words_loss, divergence, projection, rank, weighted
from .skt import SKT, States, smoothed_gold_loss

LABEL_WEIGHT = 0.5  # the paper's λ


class SKTWithPIPM(SKT):
    """A reconstruction of Chen et al. (EMNLP 2020). They released no code, and no equation here is checked with them.

    Stage 1 trains the teacher: SKT's posterior and all that feeds it. Stage 2 freezes those and trains the student:
    the prior, with its posterior information prediction module (PIPM). The generator then reads the prior's pick.

    Departures, beyond SKT's:
        - The predicted words are a softmax, and their target is all of the reply's word pieces.
        - They are embedded by the layer that predicts them, not by the encoder's embeddings.
        - The stages are equally long.
    """

    warm_up = 1 / 2
    freezes_encoder = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.attention_query = projection(config, 2)
        self.summary = nn.Sequential(nn.Linear(3 * config.width, config.width), nn.Tanh())
        self.words = nn.Linear(config.width, config.encoder.vocab_size)

    def prior(self, dialogue: Dialogue, states: States, turns: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities of the candidates, and of the words of the coming reply."""
        context = torch.cat([dialogue.utterances[turns], states.before], -1)
        attention = rank(self.config, dialogue, self.attention_query(context), turns).exp()
        pool = torch.einsum("tc,tcw->tw", attention, dialogue.candidates(turns))
        words = self.words(self.summary(torch.cat([context, pool], -1))).log_softmax(-1)
        queries = self.prior_queries(dialogue, states, turns) + words.exp() @ self.words.weight
        return rank(self.config, dialogue, queries, turns), words

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        return Scores(self.prior(dialogue, self.states(dialogue, picks, turns), turns)[0])

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch, turns, drawn = dialogue.batch, dialogue.batch.turns, self.draw_history(dialogue)
        if progress < self.warm_up:
            posterior = self.posterior(dialogue, self.states(dialogue, drawn, turns), turns)
            losses = {"posterior": weighted(LABEL_WEIGHT, smoothed_gold_loss(posterior, batch))}
            return Objective(losses, reply_sources=drawn)

        with torch.no_grad():
            states = self.states(dialogue, drawn, turns)
            posterior = self.posterior(dialogue, states, turns)
        prior, words = self.prior(dialogue, states, turns)
        losses = {
            "selection": weighted(LABEL_WEIGHT, gold_loss(prior, batch)),
            "divergence": Loss(divergence(posterior, prior), "turns"),
            "bag_of_words": bag_of_words_loss(words, batch),
        }
        return Objective(losses, reply_sources=batch.candidates[turns, dialogue.best(prior, turns)])
