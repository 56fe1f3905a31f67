"""The layers and losses of the rival selectors."""

import torch
from torch import Tensor, nn
from transformers import initialization

from .batch import ABSENT, ConversationBatch, pad
from .configuration_mike import MikeConfig
from .layers import IdentityLinear, Match, read_spans
from .selection import Dialogue, Loss

LABEL_SMOOTHING = 0.1  # as in SKT's code
LEAST_SPREAD = 1e-5  # rewards that lie closer together differ only by rounding


def projection(config: MikeConfig, vectors: int, bias: bool = False) -> nn.Linear:
    """Maps several joined vectors to one. Under `identity_init` it starts by passing on the first."""
    return (IdentityLinear if config.identity_init else nn.Linear)(vectors * config.width, config.width, bias)


def rank(config: MikeConfig, dialogue: Dialogue, queries: Tensor, turns: Tensor) -> Tensor:
    """[turns, candidates] log-probabilities from the dot product of each query with its turn's candidates."""
    scores = torch.einsum("tw,tcw->tc", queries, dialogue.candidates(turns))
    return dialogue.log_softmax(config.score_scale * scores, turns)


class Head(nn.Module):
    """Like `rank`, with a learned map on each side, and a query joined from several vectors."""

    def __init__(self, config: MikeConfig, vectors: int) -> None:
        super().__init__()
        self.match = Match(config, vectors * config.width)
        self.scale = config.score_scale

    def forward(self, dialogue: Dialogue, turns: Tensor, *query: Tensor) -> Tensor:
        return dialogue.log_softmax(self.scale * self.match(torch.cat(query, -1), dialogue.candidates(turns)), turns)


class AveragingGRU(nn.GRU):
    """A GRU's counterpart of `IdentityLinear`: it starts as a running average of its input's first columns.

    The backward direction, if there is one, averages the next columns.
    """

    def reset_parameters(self) -> None:
        for name, parameter in self.named_parameters():
            start = torch.zeros_like(parameter)
            if name.startswith("weight_ih"):
                _reset, _update, new = start.chunk(3)
                new.diagonal(self.hidden_size if name.endswith("reverse") else 0).fill_(1)
            initialization.copy_(parameter, start)  # leaves weights alone that came from a checkpoint


def gru(config: MikeConfig, input_width: int, width: int, bidirectional: bool = False) -> nn.GRU:
    kind = AveragingGRU if config.identity_init else nn.GRU
    return kind(input_width, width, batch_first=True, bidirectional=bidirectional)


def read(reader: nn.GRU, sequence: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    return read_spans(lambda rows: nn.functional.pad(reader(rows)[0], (0, 0, 1, 0)), sequence, starts, ends)


def answered(batch: ConversationBatch) -> Tensor:
    """[turns] has a reply."""
    return torch.tensor([bool(target) for target in batch.targets], device=batch.gold.device)


def draw(dialogue: Dialogue, log_probs: Tensor, turns: Tensor, training: bool) -> Tensor:
    """[turns] a place in each pool: a random draw in training, and the most probable otherwise."""
    return nn.functional.gumbel_softmax(log_probs.detach()).argmax(-1) if training else dialogue.best(log_probs, turns)


def divergence(log_q: Tensor, log_p: Tensor) -> Tensor:
    """KL(q ‖ p), summed over the turns."""
    return nn.functional.kl_div(log_p, log_q, reduction="sum", log_target=True)


def weighted(weight: float, loss: Loss) -> Loss:
    return Loss(weight * loss.total, loss.per)


def bag_of_words_loss(log_probs: Tensor, batch: ConversationBatch) -> Loss:
    """The mean −log P(word) of each reply, given [turns, the encoder's vocabulary] log-probabilities.

    The sum covers just the turns that "reply_turns" counts, which leaves out those that `min_grounding` drops.
    """
    own_words = slice(1 + batch.query_prefix_length, -1)  # without [CLS], the encoder's prefix and [SEP]
    words = pad([reply[own_words] for reply in batch.replies], device=log_probs.device)
    real = words != ABSENT
    totals = (log_probs.gather(1, words.clamp(min=0)) * real).sum(1)
    return Loss(-(totals / real.sum(1).clamp(min=1))[answered(batch)].sum(), "reply_turns")


def smoothed_gold_loss(log_probs: Tensor, batch: ConversationBatch) -> Loss:
    """Cross-entropy with a target that spreads `LABEL_SMOOTHING` over the real candidates."""
    real = batch.candidates != ABSENT
    targets = (1 - LABEL_SMOOTHING) * batch.is_gold + LABEL_SMOOTHING * real / real.sum(1, keepdim=True)
    return Loss(-(targets * log_probs)[batch.is_gold.any(1)].sum(), "gold_turns")


def standardised(rewards: Tensor) -> Tensor:
    """Zero mean and unit spread, without gradient. Rewards that are all alike teach nothing, and become zero."""
    rewards = rewards.detach()
    if len(rewards) < 2 or rewards.std() < LEAST_SPREAD:
        return rewards.new_zeros(len(rewards))
    return (rewards - rewards.mean()) / rewards.std()


def reinforce(log_probs: Tensor, places: Tensor, rewards: Tensor) -> Loss:
    return Loss(-(standardised(rewards) * log_probs.gather(1, places[:, None])[:, 0]).sum(), "gold_turns")
