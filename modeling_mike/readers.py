"""Frozen, pretrained models that read a question together with a sentence.

A checkpoint names them and does not hold them: they never learn, and they are a hundred times its own size.
"""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification, AutoTokenizer

from .errors import InputError
from .pretrained import load_pretrained

MAX_PAIR_TOKENS = 128
CHARACTERS_A_TOKEN = 8  # generous, so that a huge text is cut before it is tokenized
MAX_ANSWER_TOKENS = 40
CPU_PAIRS, GPU_PAIRS = 4, 256  # read at once. On a CPU, padding costs more than batching saves.
REMEMBERED_PAIRS = 500_000


class Pair(NamedTuple):
    question: str
    title: str
    text: str

    @property
    def heading(self) -> str:
        return f"{self.title[-MAX_PAIR_TOKENS:]}: " if self.title else ""

    @property
    def passage(self) -> str:
        return self.heading + self.text[: MAX_PAIR_TOKENS * CHARACTERS_A_TOKEN]


class Reader:
    """Gives each pair the scores in `names`, and remembers them, so that training reads a pair only once."""

    auto_class: Any
    names: tuple[str, ...]

    def __init__(self, name: str, device: torch.device) -> None:
        self.device = device
        self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, split_special_tokens=True)
        model = load_pretrained(self.auto_class, name, use_safetensors=True, trust_remote_code=False)
        self.model = model.requires_grad_(False).to(device)
        self.remembered: dict[Pair, tuple[float, ...]] = {}
        self.lock = Lock()  # a tokenizer that truncates cannot be shared between threads

    @torch.no_grad()
    def __call__(self, pairs: Sequence[Pair]) -> Tensor:
        """[pairs, names]"""
        with self.lock:
            if len(self.remembered) > REMEMBERED_PAIRS:
                self.remembered.clear()
            new = [pair for pair in dict.fromkeys(pairs) if pair not in self.remembered]
            new.sort(key=lambda pair: len(pair.question) + len(pair.passage))
            size = CPU_PAIRS if self.device.type == "cpu" else GPU_PAIRS
            for start in range(0, len(new), size):
                chunk = new[start : start + size]
                self.remembered.update(zip(chunk, map(tuple, self.read(chunk).tolist()), strict=True))
            scores = [self.remembered[pair] for pair in pairs]
        return torch.tensor(scores, device=self.device).view(len(pairs), len(self.names))

    def tokenize(self, pairs: Sequence[Pair], **options: Any) -> Any:
        questions, passages = [pair.question for pair in pairs], [pair.passage for pair in pairs]
        length = min(MAX_PAIR_TOKENS, self.model.config.max_position_embeddings)
        options |= {"padding": True, "truncation": True, "max_length": length, "return_tensors": "pt"}
        return self.tokenizer(questions, passages, **options).to(self.device)

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        raise NotImplementedError


class Reranker(Reader):
    """A cross-encoder: is the sentence about what was asked?"""

    auto_class = AutoModelForSequenceClassification
    names = ("relevance",)

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        return self.model(**self.tokenize(pairs)).logits[:, -1:]

    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """[words, width] from its embedding table alone, in which near synonyms lie close."""
        table = self.model.get_input_embeddings().weight
        with self.lock:
            pieces = self.tokenizer(list(words), add_special_tokens=False).input_ids
        return normalize(torch.stack([table[ids].sum(0) for ids in pieces]), dim=-1)


class Extractor(Reader):
    """A model trained as on SQuAD 2.0: does some span of the sentence answer, or is it only near the subject?"""

    auto_class = AutoModelForQuestionAnswering
    names = ("span", "no_span")

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        inputs = self.tokenize(pairs, return_offsets_mapping=True)
        ends = inputs.pop("offset_mapping")[..., 1]
        in_passage = ends.new_tensor([[part == 1 for part in inputs.sequence_ids(row)] for row in range(len(pairs))])
        in_text = in_passage.bool() & (ends > ends.new_tensor([len(pair.heading) for pair in pairs])[:, None])
        output = self.model(**inputs)
        spans = output.start_logits[:, :, None] + output.end_logits[:, None]  # [pairs, first token, last token]
        allowed = (in_text[:, :, None] & in_text[:, None]).triu().tril(MAX_ANSWER_TOKENS)
        best = spans.where(allowed, spans.amin((1, 2), keepdim=True)).amax((1, 2))
        return torch.stack([best, spans[:, 0, 0]], 1)


def open_reader(kind: type[Reader], name: str, device: torch.device) -> Any:
    try:
        return kind(name, device)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: cannot be loaded as the selector's {kind.__name__.lower()} ({cause})") from None


@lru_cache(maxsize=8)
def load_reader(kind: type[Reader], name: str, device: torch.device) -> Any:
    """One copy serves every model in the process."""
    return open_reader(kind, name, device)
