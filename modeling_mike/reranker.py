"""A pretrained cross-encoder, adapted to read a conversation together with a passage.

    [CLS] utterance ; earlier utterances ; the last pick's title [SEP] title : sentence sentence ... [SEP]

One pass scores the passage and each of its sentences. A message with no passage is read for its `Move`.

A checkpoint names the pretrained model, and holds only low-rank adapters for it (Hu et al., 2022).
"""

import hashlib
import math
import re
import warnings
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from threading import Lock
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, PreTrainedModel

from .batch import ABSENT, Tokens, pad
from .configuration_mike import InputError, MikeConfig
from .features_leading import Move
from .pretrained import has_fast_bf16, load_cached, load_pretrained, load_tokenizer, pinned_revision
from .selection import IMPOSSIBLE
from .selector_mike import ZeroEmbedding, ZeroLinear
from .tokenizing import tokenize

# What each token is part of. The pretrained model knows the first two, and the others start as the first.
UTTERANCE, PASSAGE, EARLIER_UTTERANCE, SUBJECT = ROLES = range(4)
PRETRAINED_ROLES = [UTTERANCE, PASSAGE, UTTERANCE, UTTERANCE]

EARLIER_TOKENS, SUBJECT_TOKENS, TITLE_TOKENS, TEXT_TOKENS = (20, 12), 12, 24, 176
CHARACTERS_A_TOKEN = 10  # generous, so that a huge text is cut before it is tokenized
CPU_CHUNK, LARGEST_CPU_CHUNK, GPU_CHUNK = 4, 16, 256  # readings at once
CHUNKS_A_CALL = 12  # With fewer, a chunk's readings differ in length, and padding costs a CPU more than batching saves.
LENGTH_STEP = 16  # A CPU compiles its bf16 kernels for each shape, so training keeps to few.
REMEMBERED = 2**19  # readings, so that later epochs read nothing again
RELEVANCE_GAIN = 0.5  # The pretrained logits span twenty units, which is overconfident.


class Reading(NamedTuple):
    utterance: str
    earlier: tuple[str, ...] = ()  # utterances, the newest first
    subject: str = ""  # the last pick's title, or the topic
    title: str = ""
    sentences: tuple[str, ...] = ()


class Encoded(NamedTuple):
    tokens: Tokens
    roles: Tokens
    bounds: list[int]  # where each sentence starts, and the last one ends


class Chunks(NamedTuple):
    """Readings as tensors. Those of like length share a chunk, so that little is padding."""

    chunks: list[tuple[Tensor, Tensor, Tensor]]  # tokens, roles and bounds
    places: Tensor  # [readings] where each stands among all the chunks' rows


class Logits(NamedTuple):
    passages: Tensor  # [readings]
    sentences: Tensor  # [readings, sentences] IMPOSSIBLE past a passage's end
    moves: Tensor  # [readings, moves]


class LowRank(nn.Module):
    """What is added to one linear layer. It starts at zero."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(inputs, rank, bias=False), ZeroLinear(rank, outputs, bias=False)

    def add_to_output(self, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        low = self.down(inputs[0]).flatten(0, -2)
        return torch.addmm(output.flatten(0, -2), low, self.up.weight.T).view_as(output)

    def merge_into(self, layer: nn.Linear) -> None:
        layer.weight.addmm_(self.up.weight, self.down.weight)


class Loaded:
    """The pretrained model in the form that was last needed. It is no submodule, and a copy starts empty."""

    def __init__(self) -> None:
        self.form: Any = None
        self.model: Any = None
        self.scores: dict[bytes, array] = {}  # by a digest, so that no user's text is kept
        self.lock = Lock()

    def __reduce__(self) -> tuple:
        return Loaded, ()


class Reranker(nn.Module):
    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.config = config
        self.revision = pinned_revision(config, config.reranker)
        shape = load_cached(
            AutoConfig.from_pretrained, config.reranker, revision=self.revision, trust_remote_code=False
        )
        if shape.is_encoder_decoder or None in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id):
            raise InputError(f"{config.reranker}: a reranker must be an encoder, and this is a {shape.model_type}.")
        with torch.device("meta"):
            layers = _linear_layers(AutoModel.from_config(shape))
        width, rank = shape.hidden_size, config.selector_settings["adapter_rank"]
        self.adapters: Any = nn.ModuleList(LowRank(each.in_features, each.out_features, rank) for each in layers)
        self.move_head = ZeroLinear(width, len(Move)) if config.selector_settings["reads_moves"] else None
        self.roles = ZeroEmbedding(len(ROLES), width)
        self.passage_head, self.sentence_head = ZeroLinear(width, 1), ZeroLinear(width, 1)
        self.speed_up: Callable[[PreTrainedModel, Any], None] | None = None  # `use_int8` sets it
        self.is_learning = False
        self.loaded = Loaded()

    def forward(self, readings: Chunks) -> Logits:
        """Read with the adapters attached, so that they learn."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_fast_bf16(self.device.type)):
            return self.read(self.model_for(learning=True).train(self.training), readings)

    @torch.no_grad()
    def scores(self, readings: Sequence[Reading]) -> list[array]:
        """Return each reading's logits: the passage's and then its sentences', or the moves' if it has no sentences.

        They are remembered for as long as the adapters stay as they are.
        """
        encoded = list(map(self.encode, readings))
        keys = [hashlib.blake2b(array("i", chain(*each)), digest_size=16).digest() for each in encoded]
        with self.loaded.lock:
            model, known = self.model_for(self.is_learning), {} if self.is_learning else self.loaded.scores
            if len(known) > REMEMBERED:
                known.clear()
            if new := {key: each for key, each in zip(keys, encoded, strict=True) if key not in known}:
                chunks = self.chunks(list(new.values()))
                logits = self(chunks) if self.is_learning else self.read(model, chunks)
                for key, passage, sentences, moves in zip(new, *(each.tolist() for each in logits), strict=True):
                    count = len(new[key].bounds) - 1
                    known[key] = array("f", [passage, *sentences[:count]] if count else moves)
            return [known[key] for key in keys]

    @property
    def device(self) -> torch.device:
        return self.roles.weight.device

    @property
    def tokenizer(self) -> Any:
        return _tokenizer(self.config.reranker, self.revision)

    def encode(self, reading: Reading) -> Encoded:
        tokenizer, room = self.tokenizer, self.config.selector_settings["utterance_tokens"]

        def head(text: str, limit: int) -> Tokens:
            return tokenize(tokenizer, text[: limit * CHARACTERS_A_TOKEN])[:limit]

        def tail(text: str, limit: int) -> Tokens:
            return tokenize(tokenizer, text[-limit * CHARACTERS_A_TOKEN :])[-limit:]

        pause, colon, separator = head(";", 1), head(":", 1), (tokenizer.sep_token_id,)
        earlier = (tail(text, limit) for text, limit in zip(reading.earlier, EARLIER_TOKENS, strict=False))
        subject, title = tail(reading.subject, SUBJECT_TOKENS), tail(reading.title, TITLE_TOKENS)
        parts = [
            (UTTERANCE, (tokenizer.cls_token_id, *tail(reading.utterance, room))),
            *((EARLIER_UTTERANCE, pause + tokens) for tokens in earlier),
            (SUBJECT, subject and pause + subject),
            (UTTERANCE, separator),
            (PASSAGE, title and title + colon),
        ]
        sentences = _fitted([head(sentence, TEXT_TOKENS) for sentence in reading.sentences], TEXT_TOKENS)
        bounds = list(accumulate(map(len, sentences), initial=sum(len(tokens) for _, tokens in parts)))
        parts.append((PASSAGE, (*chain(*sentences), *separator)))
        roles = tuple(role for role, tokens in parts for _ in tokens)
        return Encoded(tuple(token for _, tokens in parts for token in tokens), roles, bounds)

    def chunks(self, encoded: Sequence[Encoded]) -> Chunks:
        order = sorted(range(len(encoded)), key=lambda row: len(encoded[row].tokens))
        on_cpu = min(max(len(encoded) // CHUNKS_A_CALL, CPU_CHUNK), LARGEST_CPU_CHUNK)
        size = on_cpu if self.device.type == "cpu" else GPU_CHUNK
        most = max(len(each.bounds) for each in encoded)
        chunks = []
        for start in range(0, len(order), size):
            tokens, roles, bounds = zip(*(encoded[row] for row in order[start : start + size]), strict=True)
            chunks.append((pad(tokens), pad(roles), pad([[*each, *each[-1:] * (most - len(each))] for each in bounds])))
        return Chunks(chunks, torch.tensor(order).argsort())

    def read(self, model: PreTrainedModel, readings: Chunks) -> Logits:
        read = (self.read_chunk(model, *(each.to(self.device) for each in chunk)) for chunk in readings.chunks)
        return Logits(*(torch.cat(parts)[readings.places] for parts in zip(*read, strict=True)))

    def read_chunk(self, model: PreTrainedModel, tokens: Tensor, roles: Tensor, bounds: Tensor) -> Logits:
        if torch.is_grad_enabled():
            room = (0, -tokens.shape[1] % LENGTH_STEP)
            tokens, roles = (nn.functional.pad(each, room, value=ABSENT) for each in (tokens, roles))
        mask, tokens, roles = tokens >= 0, tokens.clamp(min=0), roles.clamp(min=0)
        if _has_segments(model):
            inputs = {"input_ids": tokens, "token_type_ids": roles}
        else:
            words = model.get_input_embeddings()(tokens)
            inputs = {"inputs_embeds": words + self.roles(roles).to(words.dtype)}
        output = model(**inputs, attention_mask=mask, output_hidden_states=True)
        states = output.hidden_states[-1].float()
        with torch.autocast(self.device.type, enabled=False):
            passages = RELEVANCE_GAIN * output.logits[:, -1].float() + self.passage_head(states[:, 0]).squeeze(-1)
            sums = nn.functional.pad(self.sentence_head(states).squeeze(-1), (1, 0)).cumsum(1).gather(1, bounds).diff()
            lengths = bounds.diff()
            sentences = (sums / lengths.clamp(min=1)).masked_fill(lengths == 0, IMPOSSIBLE)
            return Logits(passages, sentences, self.move_head(states[:, 0]) if self.move_head else states[:, 0, :0])

    def model_for(self, learning: bool) -> PreTrainedModel:
        """Return the pretrained model with the adapters attached, to learn, or else merged, which is quicker."""
        versions = None if learning else [(weight.data_ptr(), weight._version) for weight in self.parameters()]
        if self.loaded.form != (form := (self.device, self.speed_up, versions)):
            # On a CPU, the plain attention's backward pass is twice as fast as the fused one's.
            attention = {"attn_implementation": "eager"} if learning and self.device.type == "cpu" else {}
            with warnings.catch_warnings(action="ignore"):  # A plain encoder lacks the head, and `passage_head` is it.
                model = load_pretrained(
                    AutoModelForSequenceClassification,
                    self.config.reranker,
                    revision=self.revision,
                    use_safetensors=True,
                    **attention,
                )
            model.requires_grad_(False).to(self.device)
            if not any("Classification" in name for name in model.config.architectures or ()):
                for weight in set(model.parameters()) - set(model.base_model.parameters()):
                    weight.zero_()
            if _has_segments(model):
                embeddings = model.base_model.embeddings
                table = embeddings.token_type_embeddings.weight
                table = table[[min(role, len(table) - 1) for role in PRETRAINED_ROLES]]
                embeddings.token_type_embeddings = nn.Embedding.from_pretrained(table)
                model.config.type_vocab_size = len(ROLES)
            (self.attach if learning else self.merge)(model)
            self.loaded.form, self.loaded.model, self.loaded.scores = form, model, {}
        return self.loaded.model

    def attach(self, model: PreTrainedModel) -> None:
        if has_fast_bf16(self.device.type):
            model.bfloat16()
        for adapter, layer in zip(self.adapters, _linear_layers(model.base_model), strict=True):
            layer.register_forward_hook(adapter.add_to_output)
        if _has_segments(model):
            roles = model.base_model.embeddings.token_type_embeddings
            roles.register_forward_hook(lambda _, inputs, output: output + self.roles(*inputs).to(output.dtype))

    @torch.no_grad()
    def merge(self, model: PreTrainedModel) -> None:
        for adapter, layer in zip(self.adapters, _linear_layers(model.base_model), strict=True):
            adapter.merge_into(layer)
        if _has_segments(model):
            model.base_model.embeddings.token_type_embeddings.weight += self.roles.weight
        if self.speed_up and model.config.model_type == "bert":  # Others' int8 forms have no room for the roles.
            self.speed_up(model.base_model, self.tokenizer)


def reading_loss(logits: Logits, turns: Tensor, is_gold: Tensor, declines: Tensor) -> Tensor:
    """Return −log P(gold) for each turn, in a softmax over its passages' sentences and a 0 for "none of these".

    Args:
        turns: [readings] the turn that each is for.
        is_gold: [readings, sentences]
        declines: [turns] its gold is "none of these".
    """
    is_own = turns == torch.arange(len(declines), device=turns.device)[:, None]
    within = logits.sentences.log_softmax(1).masked_fill(~is_gold, IMPOSSIBLE).logsumexp(1)

    def total(scores: Tensor, of_none: Tensor) -> Tensor:
        return torch.cat([scores.where(is_own, IMPOSSIBLE), of_none[:, None]], 1).logsumexp(1)

    return total(logits.passages, declines * 0.0) - total(logits.passages + within, ~declines * IMPOSSIBLE)


def _has_segments(model: PreTrainedModel) -> bool:
    return getattr(getattr(model.base_model, "embeddings", None), "token_type_embeddings", None) is not None


def _linear_layers(encoder: nn.Module) -> list[nn.Linear]:
    """Return those of the numbered layers."""
    return [part for name, part in encoder.named_modules() if isinstance(part, nn.Linear) and re.search(r"\.\d", name)]


def _fitted(sentences: list[Tokens], room: int) -> list[Tokens]:
    """Cut the longest sentences until all fit, so that none is left unread."""
    for done, length in enumerate(sorted(map(len, sentences))):
        limit = max(math.floor(room / (len(sentences) - done)), 1)
        if length > limit:
            return [tokens[:limit] for tokens in sentences]
        room -= length
    return sentences


@lru_cache(maxsize=8)
def _tokenizer(name: str, revision: str | None) -> Any:
    return load_tokenizer(name, revision=revision)
