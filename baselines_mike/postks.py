"""PostKS: a posterior that has seen the reply teaches a prior that has not. No loss reads a label."""

import torch
from torch import Tensor, nn

from modeling_mike import MikeConfig
from modeling_mike.selection import Dialogue, Loss, Objective

from .parts import answered, bag_of_words_loss, divergence, projection, rank
from .tmemnet import TMemNet

TEMPERATURE = 0.8  # of the Gumbel-softmax draw, as in the implementation named below


class PostKS(TMemNet):
    """Lian et al. (IJCAI 2019), after the third-party bzantium/Posterior-Knowledge-Selection. Its prior is TMemNet.

    Stage 1 trains the posterior to draw a sentence that predicts the reply's words. Stage 2 adds the prior, which
    imitates the posterior, and the generator, which writes from the draw.

    Departures:
        - The generator reads the drawn sentence's tokens, so only the bag of words sends gradient through the draw.
        - Over a frozen encoder, the prior has the two linear maps that TMemNet then has.
    """

    reads_replies = True
    picks_for_generator = True
    warm_up = 1 / 4  # 5 epochs of 20

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.posterior_query = projection(config, 2, bias=True)
        self.words = nn.Linear(config.width, config.encoder.vocab_size)

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch, turns = dialogue.batch, dialogue.batch.turns
        queries = self.posterior_query(torch.cat([dialogue.replies, dialogue.utterances], -1))
        posterior = rank(self.config, dialogue, queries, turns)
        if self.training:
            one_hot = nn.functional.gumbel_softmax(posterior, TEMPERATURE, hard=True)
        else:
            one_hot = nn.functional.one_hot(dialogue.best(posterior, turns), posterior.shape[1]).to(posterior)
        drawn = torch.einsum("tc,tcw->tw", one_hot, dialogue.candidates(turns))
        words = self.words(self.config.score_scale * drawn).log_softmax(-1)
        losses = {"bag_of_words": bag_of_words_loss(words, batch)}
        if progress < self.warm_up:
            return Objective(losses, trains_generator=False)

        prior, has_reply = self(dialogue, picks, turns).log_probs, answered(batch)
        losses["divergence"] = Loss(divergence(posterior[has_reply].detach(), prior[has_reply]), "reply_turns")
        return Objective(losses, reply_sources=batch.candidates[turns, one_hot.argmax(-1)])
