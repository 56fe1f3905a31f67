"""The settings that fix a model's architecture."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .errors import InputError

FORMAT_VERSION = 1
OWN_SELECTORS = ("mike", "mike_plus")
ABLATIONS = ("no_isle", "no_discriminator", "system_only", "user_only")
POOLINGS = ("sqrt_length", "unit")


class MikeConfig(PreTrainedConfig):
    """Configuration of a `MikeModel`. The defaults are the paper's.

    Args:
        encoder: Configuration of the BERT-like model that reads utterances and sentences.
        seq2seq: Configuration of the pretrained generator, when `generator_type` is `"seq2seq"`.
        seq2seq_untied: That generator's output layer has its own weights, as flan-t5's has.
        selector_type: `"mike"`, `"mike_plus"` or another key of `SELECTORS`. `baselines_mike` adds the rivals.
        generator_type: A key of `GENERATORS`, or `"none"` for a model that only selects.
        ablation: One of `ABLATIONS`, which each remove a part of MIKe's selector.
        freeze_encoder: Keep the encoder's weights, so that each text's vector is computed once.
        pooling: `"sqrt_length"` divides the sum of n token states by √(n·d); `"unit"` scales it to length 1.
        score_scale: Multiplies the dot product of utterance and sentence, which sets how sharp its softmax starts.
        history_scale: Multiplies the Transformers' summaries of earlier picks, which layer norm makes √d long.
            Beside vectors of length 1, summaries that long saturate the gate before the selectors have learned.
        identity_init: Start the selectors' projections at the identity, keeping a sentence encoder's similarities.
        question_prior: For MIKe+, the log-odds that a question adds to ISLe's pseudo label, and its absence takes.
        no_knowledge_penalty: Lowers the score of "no knowledge" outside training. As one candidate against many
            similar sentences, it otherwise wins whenever a selector is unsure.
        history_window: How many earlier turns a selector reads in order.
        turn_layers: Depth of each Transformer over earlier picks.
        decoder_layers: Depth of the copy decoder.
        attention_heads: Heads of those Transformers. Their width and feed-forward size are the encoder's width.
        dropout: Dropout in those Transformers.
        base_models: Names of the pretrained parts. Like the next three, it is for the model card.
        recipe: Name of the recipe that trained the model.
        trained_on: Name of its training data.
        scores: Its scores, each with the fields of `model_card.Score`.
    """

    model_type = "mike"
    sub_configs_defaults = {
        "encoder": SubConfigSpec(config_class=AutoConfig, model_type="bert"),
        "seq2seq": SubConfigSpec(config_class=AutoConfig, model_type="t5", optional=True),
    }

    format_version: int = FORMAT_VERSION
    encoder: Any = None
    seq2seq: Any = None
    seq2seq_untied: bool = False
    selector_type: str = "mike"
    generator_type: str = "copy"
    ablation: str | None = None
    freeze_encoder: bool = False
    pooling: str = "sqrt_length"
    score_scale: float = 1.0
    history_scale: float = 1.0
    identity_init: bool = False
    question_prior: float = 0.0
    no_knowledge_penalty: float = 0.0
    history_window: int = 8
    turn_layers: int = 5
    decoder_layers: int = 5
    attention_heads: int = 2
    dropout: float = 0.1
    base_models: list[str] | None = None
    recipe: str | None = None
    trained_on: str | None = None
    scores: list[dict[str, Any]] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"This checkpoint has format version {self.format_version}, and this release of MIKe reads up to "
                f"version {FORMAT_VERSION}. Upgrade the package."
            )
        super().__post_init__(**kwargs)
        if self.ablation not in (None, *ABLATIONS):
            raise InputError(f"Unknown ablation {self.ablation!r}. Choose from {', '.join(ABLATIONS)}.")
        if self.pooling not in POOLINGS:
            raise InputError(f"Unknown pooling {self.pooling!r}. Choose from {', '.join(POOLINGS)}.")
        if self.history_window < 1:
            raise InputError(f"history_window must be at least 1, not {self.history_window}.")
        if self.attention_heads < 1 or self.width % self.attention_heads:
            raise InputError(f"attention_heads ({self.attention_heads}) must divide the encoder's width, {self.width}.")

    @property
    def width(self) -> int:
        return self.encoder.hidden_size
