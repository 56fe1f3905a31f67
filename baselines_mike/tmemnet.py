"""TMemNet: the sentence most like the utterance."""

from torch import Tensor

from modeling_mike import MikeConfig
from modeling_mike.selection import Dialogue, Scores, Selector

from .parts import Head, rank


class TMemNet(Selector):
    """The Transformer Memory Network of Dinan et al. (ICLR 2019), after facebookresearch/ParlAI.

    Departures:
        - The query is the last utterance, not the last 128 tokens of the dialogue.
        - The selection and reply losses have equal weight, as in MIKe.
        - A frozen encoder would leave it nothing to learn, so it then gets a linear map on each side of its dot
          product. That makes it the same model as MIKe's `user_only` ablation.
    """

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.head = Head(config, 1) if config.freeze_encoder else None

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        utterances = dialogue.utterances[turns]
        if self.head:
            return Scores(self.head(dialogue, turns, utterances))
        return Scores(rank(self.config, dialogue, utterances, turns))
