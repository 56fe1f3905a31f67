"""A pretrained cross-encoder, adapted to read a conversation together with a passage.

    [CLS] utterance ; earlier utterances ; the last pick's title [SEP] title : sentence sentence ... [SEP]

One pass scores the passage and each of its sentences. A checkpoint names the pretrained model, and holds only the
low-rank adapters (Hu et al., 2022), which are a thirtieth of its size.
"""

import hashlib
import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain, pairwise
from threading import Lock
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedModel

from .batch import ABSENT, Tokens, pad
from .configuration_mike import InputError, MikeConfig
from .pretrained import has_fast_bf16, load_cached, load_pretrained, load_tokenizer, pinned_revision
from .selector_mike import ZeroEmbedding, ZeroLinear
from .tokenizing import tokenize

# What each token is part of. The pretrained model knows the first two, and the others start as the first.
UTTERANCE, PASSAGE, EARLIER_UTTERANCE, SUBJECT = ROLES = range(4)
PRETRAINED_ROLES = [UTTERANCE, PASSAGE, UTTERANCE, UTTERANCE]

UTTERANCE_TOKENS, EARLIER_TOKENS, SUBJECT_TOKENS, TITLE_TOKENS, TEXT_TOKENS = 48, (20, 12), 12, 24, 176
CHARACTERS_A_TOKEN = 10  # generous, so that a huge text is cut before it is tokenized
CPU_CHUNK, GPU_CHUNK = 4, 128  # readings at once. On a CPU, padding costs more than batching saves.
LENGTH_STEP = 16  # A CPU compiles its bf16 kernels for each shape, so training keeps to few.
REMEMBERED = 2**18  # readings, so that later epochs read nothing again
RELEVANCE_GAIN = 0.5  # The pretrained logits span twenty units, which is overconfident.


class Reading(NamedTuple):
    utterance: str
    earlier: tuple[str, ...]  # utterances, the newest first
    subject: str  # the last pick's title, or the topic
    title: str
    sentences: tuple[str, ...]


class Encoded(NamedTuple):
    tokens: Tokens
    roles: Tokens
    bounds: list[int]  # where each sentence starts, and the last one ends


class LowRank(nn.Module):
    """What is added to one linear layer. It starts at zero."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(inputs, rank, bias=False), ZeroLinear(rank, outputs, bias=False)

    def add_to_output(self, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        low = self.down(inputs[0]).flatten(0, 1)
        return torch.addmm(output.flatten(0, 1), low, self.up.weight.T).view_as(output)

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
        if shape.model_type != "bert":
            raise InputError(f"{config.reranker}: the reranker must be a BERT, not a {shape.model_type} model.")
        width, inner, rank = shape.hidden_size, shape.intermediate_size, config.selector_settings["adapter_rank"]
        maps = 4 * [(width, width)] + [(width, inner), (inner, width)]  # those of one layer, in order
        self.adapters: Any = nn.ModuleList(LowRank(ins, outs, rank) for ins, outs in maps * shape.num_hidden_layers)
        self.roles = ZeroEmbedding(len(ROLES), width)
        self.passage_head, self.sentence_head = ZeroLinear(width, 1), ZeroLinear(width, 1)
        self.speed_up: Callable[[PreTrainedModel, Any], None] | None = None  # `use_int8` sets it
        self.is_learning = False
        self.loaded = Loaded()

    def forward(self, readings: Sequence[Reading]) -> list[Tensor]:
        """For each reading, [1 + sentences] logits: the passage's and then its sentences'. The adapters learn."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_fast_bf16(self.device.type)):
            return self.read(self.model_for(learning=True), list(map(self.encode, readings)))

    @torch.no_grad()
    def scores(self, readings: Sequence[Reading]) -> list[array]:
        """As `forward`, remembered for as long as the adapters stay as they are."""
        if self.is_learning:
            return [array("f", logits.tolist()) for logits in self(readings)]
        encoded = list(map(self.encode, readings))
        keys = [hashlib.blake2b(array("i", chain(*each)), digest_size=16).digest() for each in encoded]
        with self.loaded.lock:
            model, known = self.model_for(learning=False), self.loaded.scores
            if len(known) > REMEMBERED:
                known.clear()
            new = {key: each for key, each in zip(keys, encoded, strict=True) if key not in known}
            for key, logits in zip(new, self.read(model, list(new.values())), strict=True):
                known[key] = array("f", logits.tolist())
            return [known[key] for key in keys]

    @property
    def device(self) -> torch.device:
        return self.roles.weight.device

    @property
    def tokenizer(self) -> Any:
        return _tokenizer(self.config.reranker, self.revision)

    def encode(self, reading: Reading) -> Encoded:
        tokenizer = self.tokenizer

        def head(text: str, limit: int) -> Tokens:
            return tokenize(tokenizer, text[: limit * CHARACTERS_A_TOKEN])[:limit]

        def tail(text: str, limit: int) -> Tokens:
            return tokenize(tokenizer, text[-limit * CHARACTERS_A_TOKEN :])[-limit:]

        pause, colon, separator = head(";", 1), head(":", 1), (tokenizer.sep_token_id,)
        earlier = (tail(text, limit) for text, limit in zip(reading.earlier, EARLIER_TOKENS, strict=False))
        subject, title = tail(reading.subject, SUBJECT_TOKENS), tail(reading.title, TITLE_TOKENS)
        parts = [
            (UTTERANCE, (tokenizer.cls_token_id, *tail(reading.utterance, UTTERANCE_TOKENS))),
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

    def read(self, model: PreTrainedModel, encoded: Sequence[Encoded]) -> list[Tensor]:
        order = sorted(range(len(encoded)), key=lambda row: len(encoded[row].tokens))
        size = CPU_CHUNK if self.device.type == "cpu" else GPU_CHUNK
        logits: dict[int, Tensor] = {}
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            logits.update(zip(rows, self.read_chunk(model, [encoded[row] for row in rows]), strict=True))
        return [logits[row] for row in range(len(encoded))]

    def read_chunk(self, model: PreTrainedModel, chunk: Sequence[Encoded]) -> Iterator[Tensor]:
        tokens, roles = (pad(column, device=self.device) for column in list(zip(*chunk, strict=True))[:2])
        if torch.is_grad_enabled():
            room = (0, -tokens.shape[1] % LENGTH_STEP)
            tokens, roles = (nn.functional.pad(each, room, value=ABSENT) for each in (tokens, roles))
        output = model.bert(tokens.clamp(min=0), attention_mask=tokens >= 0, token_type_ids=roles.clamp(min=0))
        passages = RELEVANCE_GAIN * model.classifier(output.pooler_output)[:, -1:].float()
        passages = passages + self.passage_head(output.last_hidden_state[:, 0].float())
        by_token = self.sentence_head(output.last_hidden_state.float()).float().squeeze(-1)
        for passage, logits, each in zip(passages, by_token, chunk, strict=True):
            means = [logits[start:end].sum() / max(end - start, 1) for start, end in pairwise(each.bounds)]
            yield torch.cat([passage, torch.stack(means)])

    def model_for(self, learning: bool) -> PreTrainedModel:
        """With the adapters attached, to learn, or else merged into its weights, which is quicker."""
        checksum = None if learning else torch.stack([weight.sum() for weight in self.parameters()]).tolist()
        if self.loaded.form != (form := (self.device, self.speed_up, checksum)):
            load = partial(load_pretrained, AutoModelForSequenceClassification, use_safetensors=True)
            # On a CPU, the plain attention's backward pass is twice as fast as the fused one's.
            attention = "eager" if learning and self.device.type == "cpu" else "sdpa"
            model = load(self.config.reranker, revision=self.revision, attn_implementation=attention)
            model.requires_grad_(False).to(self.device)
            embeddings = model.bert.embeddings
            table = embeddings.token_type_embeddings.weight[PRETRAINED_ROLES]
            embeddings.token_type_embeddings = nn.Embedding.from_pretrained(table)
            model.config.type_vocab_size = len(ROLES)
            (self.attach if learning else self.merge)(model)
            self.loaded.form, self.loaded.model, self.loaded.scores = form, model, {}
        return self.loaded.model

    def attach(self, model: PreTrainedModel) -> None:
        if has_fast_bf16(self.device.type):
            model.bfloat16()
        for adapter, layer in zip(self.adapters, _linear_layers(model), strict=True):
            layer.register_forward_hook(adapter.add_to_output)
        roles = model.bert.embeddings.token_type_embeddings
        roles.register_forward_hook(lambda _, inputs, output: output + self.roles(*inputs).to(output.dtype))

    @torch.no_grad()
    def merge(self, model: PreTrainedModel) -> None:
        for adapter, layer in zip(self.adapters, _linear_layers(model), strict=True):
            adapter.merge_into(layer)
        model.bert.embeddings.token_type_embeddings.weight += self.roles.weight
        if self.speed_up:
            self.speed_up(model.bert, self.tokenizer)


def _linear_layers(model: PreTrainedModel) -> list[nn.Linear]:
    return [module for module in model.bert.encoder.modules() if isinstance(module, nn.Linear)]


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
