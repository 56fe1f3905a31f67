"""Eq. 5–8: a Transformer decoder that can copy tokens from the utterance and the picked sentence."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import BertConfig, BertModel, Cache, GenerationConfig, GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from .batch import ABSENT, Tokens, pad
from .configuration_mike import MikeConfig
from .encoder import TextEncoder
from .generation import Generator, ReplyInputs

TINY = torch.finfo(torch.float32).tiny


class CopyDecoder(PreTrainedModel, GenerationMixin):
    """The decoder as `generate()` drives it. Its `logits` are the log-probabilities of the final mixture."""

    config_class = BertConfig
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def __init__(self, config: MikeConfig, embed: Callable[[Tensor], Tensor]) -> None:
        width = config.width
        shape = {
            "hidden_size": width,
            "intermediate_size": width,
            "num_hidden_layers": config.decoder_layers,
            "num_attention_heads": config.attention_heads,
            "hidden_dropout_prob": config.dropout,
            "attention_probs_dropout_prob": config.dropout,
        }
        super().__init__(BertConfig(**shape, vocab_size=config.encoder.vocab_size, is_encoder_decoder=True))
        # Borrowing the encoder's embeddings as a function leaves no tied weights to save.
        self.embed = embed
        embedding_width = getattr(config.encoder, "embedding_size", width)
        self.widen = nn.Identity() if embedding_width == width else nn.Linear(embedding_width, width)
        self.transformer = BertModel(
            BertConfig(**shape, vocab_size=1, is_decoder=True, add_cross_attention=True), add_pooling_layer=False
        )
        self.vocabulary = nn.Linear(width, config.encoder.vocab_size)
        self.pointer_query = nn.Linear(width, width)
        self.pointer_key = nn.Linear(width, width, bias=False)
        self.copy_gate = nn.Linear(2 * width, 1)
        self.post_init()

    def decode(
        self, token_ids: Tensor, memory: Tensor, mask: Tensor, cache: Cache | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """States [turns, tokens, width], pointer [turns, tokens, source tokens] and copy gate [turns, tokens]."""
        states = self.transformer(
            inputs_embeds=self.widen(self.embed(token_ids)),
            encoder_hidden_states=memory,
            encoder_attention_mask=mask,
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state
        # Eq. 8, with the key's map moved onto the query, so that no step projects the source again.
        # Dividing by √width only rescales that map, and keeps the softmax from starting saturated.
        queries = self.pointer_query(states) @ self.pointer_key.weight / states.shape[-1] ** 0.5
        pointer = (queries @ memory.mT).float().masked_fill(~mask[:, None].bool(), -torch.inf).softmax(-1)
        gate = self.copy_gate(torch.cat([states, pointer.to(memory.dtype) @ memory], -1))  # Eq. 7
        return states, pointer, gate.float().sigmoid().squeeze(-1)

    def forward(
        self,
        decoder_input_ids: Tensor,
        encoder_outputs: BaseModelOutput,
        attention_mask: Tensor,
        source_ids: Tensor,
        cache: Cache | None = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        """The distribution of the next token only, as [turns, 1, vocabulary]."""
        decoded = self.decode(decoder_input_ids, encoder_outputs.last_hidden_state, attention_mask, cache)
        states, pointer, gate = (part[:, -1] for part in decoded)
        written = (1 - gate[:, None]) * self.vocabulary(states).float().softmax(-1)  # Eq. 6
        mixture = written.scatter_add(1, source_ids, gate[:, None] * pointer)  # Eq. 5
        return Seq2SeqLMOutput(logits=mixture.clamp(min=TINY).log()[:, None], cache=cache)


class CopyGenerator(Generator):
    def __init__(self, config: MikeConfig, encoder: TextEncoder, pretrained: None = None) -> None:
        super().__init__()
        self.token_states = encoder.token_states
        self.decoder = CopyDecoder(config, encoder.embed)

    def read(self, inputs: ReplyInputs) -> tuple[Tensor, Tensor]:
        """H, the utterance's token states followed by the sentence's, and the ids of those tokens."""
        count = len(inputs.prompts)
        states = self.token_states(inputs.prompts + inputs.sources, inputs.token_states)
        memory = pad_sequence([torch.cat(pair) for pair in zip(states[:count], states[count:], strict=True)], True)
        source_ids = [prompt + source for prompt, source in zip(inputs.prompts, inputs.sources, strict=True)]
        return memory, pad(source_ids, device=memory.device)

    def forward(self, inputs: ReplyInputs, targets: list[Tokens]) -> Tensor:
        memory, source_ids = self.read(inputs)
        labels = pad(targets, device=memory.device)
        # Like every text, a reply opens with [CLS].
        previous = torch.cat([source_ids[:, :1], labels[:, :-1].clamp(min=0)], 1)
        states, pointer, gate = self.decoder.decode(previous, memory, source_ids != ABSENT)
        # Eq. 5 at the target alone, and only real tokens reach the vocabulary.
        real = labels != ABSENT
        copied = (pointer * (source_ids[:, None] == labels[..., None])).sum(-1)[real]
        logits = self.decoder.vocabulary(states[real]).float()
        written = (-nn.functional.cross_entropy(logits, labels[real], reduction="none")).exp()
        return -torch.lerp(written, copied, gate[real]).clamp(min=TINY).log().sum()

    def generate(self, inputs: ReplyInputs, generation_config: GenerationConfig, **kwargs: Any) -> Any:
        memory, source_ids = self.read(inputs)
        return self.decoder.generate(
            encoder_outputs=BaseModelOutput(last_hidden_state=memory),
            attention_mask=(source_ids != ABSENT).long(),
            source_ids=source_ids.clamp(min=0),
            generation_config=generation_config,
            **kwargs,
        )
