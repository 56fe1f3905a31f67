"""MIKe as the authors' release computes it, with our weights: what speed.py measures against.

Every pool is padded to a fixed size and encoded again at each turn. Every decoding step reads the whole reply
again, projects every position onto the vocabulary, and copies through a dense one-hot map.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from modeling_mike import ConversationBatch, MikeModel
from modeling_mike.batch import ABSENT, NO_KNOWLEDGE, Tokens
from modeling_mike.isle import isle_losses
from modeling_mike.selection import Dialogue

UTTERANCE_TOKENS, SENTENCE_TOKENS, REPLY_TOKENS = 52, 34, 52
EVALUATION_POOL, TRAINING_POOL = 128, 32


def padded(texts: Sequence[Tokens], length: int, device: torch.device) -> Tensor:
    return torch.tensor([[*text, *[0] * (length - len(text))] for text in texts], device=device)


class PlainPass:
    """One batch, encoded the plain way."""

    def __init__(self, model: MikeModel, batch: ConversationBatch, pool_size: int) -> None:
        self.model, self.batch, self.generator = model, batch, model.generator
        self.sentence_ids = padded(batch.sentences, SENTENCE_TOKENS, model.device)
        self.utterance_ids = padded(batch.utterances, UTTERANCE_TOKENS, model.device)
        self.utterance_states, utterances = self.read(self.utterance_ids)
        self.sentence_states: dict[int, Tensor] = {}
        vectors: dict[int, Tensor] = {}
        for candidates, gold in zip(batch.candidates.tolist(), batch.gold.tolist(), strict=True):
            rows = [row for row in dict.fromkeys([*candidates, gold]) if row != ABSENT]
            rows += [NO_KNOWLEDGE] * (pool_size - len(rows))
            states, pooled = self.read(self.sentence_ids[rows])
            self.sentence_states.update(zip(rows, states, strict=True))
            vectors.update(zip(rows, pooled, strict=True))
        sentences = torch.stack([vectors[row] for row in range(len(batch.sentences))])
        unread = utterances[:0]
        self.dialogue = Dialogue(batch, sentences, utterances, unread, unread, unread, model.config.history_window)

    def read(self, token_ids: Tensor) -> tuple[Tensor, Tensor]:
        states = self.model.encoder.model(input_ids=token_ids, attention_mask=token_ids != 0).last_hidden_state
        return states, self.model.encoder.pool(states, token_ids != 0)

    def select(self) -> Tensor:
        batch = self.batch
        log_probs = self.model.selector(self.dialogue, batch.gold, batch.turns).log_probs
        return batch.candidates[batch.turns, self.dialogue.best(log_probs, batch.turns)]

    def mixture(self, written: Tensor, picks: Tensor) -> Tensor:
        """[turns, tokens, vocabulary] Eq. 5 at every position."""
        generator: Any = self.generator
        source_ids = torch.cat([self.utterance_ids, self.sentence_ids[picks]], 1)
        picked = torch.stack([self.sentence_states[row] for row in picks.tolist()])
        memory = torch.cat([self.utterance_states, picked], 1)
        states, pointer, gate = generator.decoder.decode(self.model.encoder.embed(written), memory, source_ids != 0)
        vocabulary = generator.decoder.vocabulary(states).softmax(-1)
        copied = pointer @ one_hot(source_ids, vocabulary.shape[-1]).float()
        return (1 - gate[..., None]) * vocabulary + gate[..., None] * copied

    def generate(self, picks: Tensor) -> Tensor:
        written = self.utterance_ids[:, :1]
        for _ in range(REPLY_TOKENS):
            written = torch.cat([written, self.mixture(written, picks)[:, -1:].argmax(-1)], 1)
        return written

    def loss(self) -> Tensor:
        batch, counts = self.batch, self.batch.counts()
        objective = self.model.selector.objective(self.dialogue, batch.gold, 1.0)
        assert objective.initiative
        isle = isle_losses(objective.initiative, batch, self.model.config).values()
        labels = padded(batch.targets, REPLY_TOKENS, self.model.device)
        mixture = self.mixture(torch.cat([self.utterance_ids[:, :1], labels[:, :-1]], 1), batch.gold)
        reply = -mixture.gather(2, labels[..., None])[labels != 0].log().mean()
        return objective.losses["selection"].mean(counts) + reply + 0.5 * sum(part.mean(counts) for part in isle)
