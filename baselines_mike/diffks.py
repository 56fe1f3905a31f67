"""DiffKS: a candidate is judged by its fit to the context, and by how it differs from the last picks."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from modeling_mike import MikeConfig
from modeling_mike.batch import ABSENT
from modeling_mike.layers import Match
from modeling_mike.selection import Dialogue, Scores, Selector

from .parts import gru

PICK_WEIGHTS = (0.7, 0.3)  # of the last picks, newest first


class DiffKS(Selector):
    """The disentangled model of Zheng et al. (Findings of EMNLP 2020), after chujiezheng/DiffKS.

    A GRU runs along the pool, so this is the one selector whose scores depend on the order of the candidates.

    Departures:
        - The utterance and the previous exchange are encoded apart and matched with a candidate through linear
          maps, not encoded as one text.
        - The selection loss covers the turns that use no knowledge too, padding is masked, and both losses are means.
    """

    reads_replies = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        width = config.width
        self.match = Match(config, 3 * width)
        self.pool_reader = gru(config, width, width // 2, bidirectional=True)
        self.difference = nn.Linear(2 * width, width)
        # The source's A·o + B[r; o] is one linear map of [r; o].
        self.judge = nn.Sequential(nn.Linear(2 * width, width, bias=False), nn.Tanh(), nn.Linear(width, 1, bias=False))

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        earlier, in_window = dialogue.earlier(turns, len(PICK_WEIGHTS))
        previous, continues = earlier[:, 0], in_window[:, 0]
        exchange = torch.cat([dialogue.replies[previous], dialogue.utterances[previous]], -1) * continues[:, None]
        scores = self.match(torch.cat([dialogue.utterances[turns], exchange], -1), dialogue.candidates(turns))
        if continues.any():
            pools = self.read_pools(dialogue, turns[continues])
            last_picks = dialogue.sentences[picks[earlier[continues]]]
            scores = scores.index_put((continues,), self.compare(pools, last_picks, in_window[continues]), True)
        return Scores(dialogue.log_softmax(self.config.score_scale * scores, turns))

    def read_pools(self, dialogue: Dialogue, turns: Tensor) -> Tensor:
        """[turns, candidates, width] each candidate in the context of its pool."""
        real = dialogue.batch.candidates[turns] != ABSENT
        pools = pack_padded_sequence(dialogue.candidates(turns), real.sum(1).cpu(), True, enforce_sorted=False)
        return pad_packed_sequence(self.pool_reader(pools)[0], True, total_length=real.shape[1])[0]

    def compare(self, pools: Tensor, last_picks: Tensor, in_window: Tensor) -> Tensor:
        """[turns, candidates] scores for the step from the [turns, picks, width] last picks to each candidate."""
        picks, candidates = last_picks[:, :, None], pools[:, None]
        # The elementwise product is a dot product not yet summed, so it takes the same scale.
        features = torch.cat([picks - candidates, self.config.score_scale * picks * candidates], -1)
        weights = in_window * pools.new_tensor(PICK_WEIGHTS)
        differences = (weights[:, :, None, None] * self.difference(features).tanh()).sum(1)
        return self.judge(torch.cat([pools, differences], -1)).squeeze(-1)
