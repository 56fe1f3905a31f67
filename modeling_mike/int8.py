"""Inference in int8 on a CPU, by CTranslate2: the encoder and the reranker, which do most of the arithmetic.

Each is converted once and cached. The torch weights stay as they are, so the model still saves as plain safetensors.
"""

import hashlib
import shutil
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

import numpy
import torch
from huggingface_hub import cached_assets_path
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

from .configuration_mike import InputError
from .modeling_mike import MikeModel
from .pretrained import quietly
from .processing_mike import MikeProcessor

CONVERTIBLE = ("bert", "distilbert", "roberta", "xlm-roberta")


def supports_int8(model: MikeModel) -> bool:
    if model.device.type != "cpu" or model.config.encoder.model_type not in CONVERTIBLE or not find_spec("ctranslate2"):
        return False
    return "int8" in import_module("ctranslate2").get_supported_compute_types("cpu")


def use_int8(model: MikeModel, processor: MikeProcessor) -> None:
    """Change the model in place. It can then predict, but no longer train its encoder."""
    if model.device.type != "cpu":
        raise InputError("int8 is for the CPU, and this model is on another device.")
    replace_forward(model.encoder.model, processor.tokenizer)
    part: Any
    for part in model.selector.modules():
        if hasattr(part, "speed_up"):  # It loads a model of its own, such as the reranker.
            part.speed_up = replace_forward


def replace_forward(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, cache: str | None = None) -> None:
    try:
        import ctranslate2
    except ImportError:
        raise InputError("int8 needs CTranslate2: pip install ctranslate2") from None
    if model.config.model_type not in CONVERTIBLE:
        raise InputError(f"int8 runs models of type {', '.join(CONVERTIBLE)}, not {model.config.model_type}.")
    folder = cached_assets_path("mike", "int8", ctranslate2.__version__, assets_dir=cache) / _digest(model)
    if not folder.exists():
        with TemporaryDirectory(dir=folder.parent) as scratch, quietly():
            model.save_pretrained(scratch)
            tokenizer.save_pretrained(scratch)
            converted = ctranslate2.converters.TransformersConverter(scratch).convert(f"{scratch}/int8", None, "int8")
            shutil.move(converted, folder)  # whole or not at all
    runtime = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=torch.get_num_threads())
    model.forward = partial(_forward, runtime, getattr(model, "pooler", None))


def _forward(
    runtime: Any, pooler: Any, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None, **_: Any
) -> BaseModelOutputWithPoolingAndCrossAttentions:
    lengths = attention_mask.sum(1).tolist()

    def unpadded(rows: Tensor) -> list[list[int]]:
        return [row[:length] for row, length in zip(rows.tolist(), lengths, strict=True)]

    segments = None if token_type_ids is None else unpadded(token_type_ids)
    output = runtime.forward_batch(unpadded(input_ids), token_type_ids=segments)
    states = torch.tensor(numpy.asarray(output.last_hidden_state))
    return BaseModelOutputWithPoolingAndCrossAttentions(states, pooler(states) if pooler else None, (states,))


def _digest(model: PreTrainedModel) -> str:
    digest = hashlib.sha256()
    for weight in model.parameters():
        digest.update(weight.detach().float().contiguous().numpy().data)
    return digest.hexdigest()
