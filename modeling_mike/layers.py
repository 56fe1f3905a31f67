"""The building blocks of the selectors and discriminators."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from .configuration_mike import MikeConfig


class IdentityLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.eye_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)


class ZeroLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class ZeroEmbedding(nn.Embedding):
    """Rows that training never reaches add nothing, such as the late turns of a chat longer than any it saw."""

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)


class Match(nn.Module):
    """`Lin(query) · Lin(candidate)`, as in Eq. 2 and 3.

    The candidates' map is applied, transposed, to the one query instead of the many candidates. It needs no bias,
    which would add the same to every score.
    """

    def __init__(self, config: MikeConfig, query_width: int | None = None) -> None:
        super().__init__()
        linear = IdentityLinear if config.identity_init else nn.Linear
        self.query = linear(query_width or config.width, config.width)
        self.candidate = linear(config.width, config.width, bias=False)

    def forward(self, queries: Tensor, candidates: Tensor) -> Tensor:
        """[turns, query width] and [turns, candidates, width] to [turns, candidates]."""
        return torch.einsum("tw,tcw->tc", self.query(queries) @ self.candidate.weight, candidates)


def read_spans(reader: Callable[[Tensor], Tensor], sequence: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """[spans, width] the state of a causal `reader` after each `sequence[start:end]`.

    The reader maps [rows, n, width] to its n + 1 states, the first being that before any input. Neighbouring spans
    with one start share a pass, so a conversation within the window is read once.
    """
    distinct_starts, rows = starts.unique_consecutive(return_inverse=True)
    lengths = ends - starts
    steps = distinct_starts[:, None] + torch.arange(max(int(lengths.max()), 1), device=starts.device)
    # What follows a span's end is arbitrary: a causal reader's earlier states do not depend on it.
    return reader(sequence[steps.clamp(max=len(sequence) - 1)])[rows, lengths]


class TurnEncoder(nn.Module):
    """A causal Transformer over a sequence of picks, opened by a learned start vector."""

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        # Row 0 is the start vector. The teacher reads the current pick too, hence the second extra row.
        self.positions = ZeroEmbedding(config.history_window + 2, config.width)
        layer = nn.TransformerEncoderLayer(
            config.width, config.attention_heads, config.width, config.dropout, "gelu", batch_first=True
        )
        self.layers = nn.TransformerEncoder(layer, config.turn_layers, enable_nested_tensor=False)

    def forward(self, picks: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """[spans, width] the last state over each `picks[start:end]`, where `picks` is [turns, width]."""
        return read_spans(self.read, picks, starts, ends)

    def read(self, picks: Tensor) -> Tensor:
        inputs = nn.functional.pad(picks, (0, 0, 1, 0)) + self.positions.weight[: picks.shape[1] + 1]
        causal = nn.Transformer.generate_square_subsequent_mask(inputs.shape[1], inputs.device)
        return self.layers(inputs, mask=causal, is_causal=True)
