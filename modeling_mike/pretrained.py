"""Opening the pretrained parts of a new model, and reading what their authors say about using them."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file, logging

from .configuration_mike import POOLED_TOKENS, InputError, MikeConfig

# The older form of a sentence-transformers pooling configuration has one flag for each mode.
POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
FINGERPRINTED = (CONFIG_NAME, SAFE_WEIGHTS_NAME, "tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json")
FOLLOWED_MODULES = ("Transformer", "Pooling", "Normalize")


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' warnings."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def load_pretrained(auto_class: Any, name: str, **options: Any) -> PreTrainedModel:
    """In full precision, with no GPU kernels fetched from the Hub, and warning of missing weights only.

    transformers also reports unused heads, and flan-t5's untied output layer. Both are expected here.
    """
    options = {"dtype": torch.float32, "use_kernels": False, **options}
    with quietly():
        model, report = auto_class.from_pretrained(name, output_loading_info=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        warnings.warn(f"{name} lacks {len(missing)} weights, such as {missing[0]}. They start at random.", stacklevel=2)
    return model


def pin(config: MikeConfig, names: Iterable[str]) -> None:
    """Record today's version of these models, unless they are pinned already or lie in a folder."""
    pins = dict(config.pins or {})
    for name in names:
        if name not in pins and not Path(name).exists():
            commit = Path(cached_file(name, CONFIG_NAME)).parent.name
            pins[name] = {"revision": commit, "fingerprint": fingerprint(name, commit)}
    config.pins = pins or None


def pinned_revision(config: MikeConfig, name: str) -> str | None:
    """The `revision` at which to load this model and its tokenizer.

    Some mirrors of the Hub serve only the main branch. That will do while its files are the pinned ones.
    """
    pinned = (config.pins or {}).get(name)
    if not pinned:
        return None
    try:
        cached_file(name, CONFIG_NAME, revision=pinned["revision"])
    except OSError:
        cached_file(name, CONFIG_NAME)  # says why, if no revision can be reached
        if fingerprint(name) == pinned["fingerprint"]:
            return None
        raise InputError(
            f"{name} has changed since this model was trained on its commit {pinned['revision']}, "
            "and that commit cannot be downloaded."
        ) from None
    return pinned["revision"]


def fingerprint(name: str, revision: str | None = None) -> str:
    """Of the files that decide a model's outputs."""
    digest = hashlib.sha256()
    for filename in FINGERPRINTED:
        if path := cached_file(name, filename, revision=revision, _raise_exceptions_for_missing_entries=False):
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def pooled_tokens(name: str) -> str:
    """A sentence-transformers model's own pooling mode; the mean for any other encoder."""
    mode, ignored = "mean", []
    for module in optional_json(name, "modules.json") or []:
        kind = module["type"].rpartition(".")[2]
        if kind not in FOLLOWED_MODULES:
            ignored.append(f"its {kind} module")
        elif kind == "Pooling":
            settings = optional_json(name, f"{module['path']}/config.json") or {}
            modes = settings.get("pooling_mode") or [mode for flag, mode in POOLING_FLAGS.items() if settings.get(flag)]
            stated = modes if isinstance(modes, str) else " and ".join(modes) or mode
            if stated in POOLED_TOKENS:
                mode = stated
            else:
                ignored.append(f"its {stated} pooling")
            if not settings.get("include_prompt", True):
                ignored.append("include_prompt=False")
    if ignored:
        warnings.warn(
            f"{name}: MIKe does not apply {' or '.join(ignored)}, so its vectors differ from sentence-transformers'. "
            "Fine-tune this encoder rather than freezing it.",
            stacklevel=2,
        )
    return mode


def encoder_prefixes(name: str) -> dict[str, str]:
    """What an encoder was trained to read before a text; sentence-transformers calls these prompts."""
    settings = optional_json(name, "config_sentence_transformers.json") or {}
    prompts = {kind: text for kind, text in (settings.get("prompts") or {}).items() if text}
    default = prompts.get(settings.get("default_prompt_name"), "")
    passage = next((prompts[kind] for kind in ("document", "passage", "corpus") if kind in prompts), default)
    return {"query_prefix": prompts.get("query", default), "passage_prefix": passage}


def optional_json(name: str, filename: str) -> Any:
    """A file of a folder or Hub repository; None if it has no such file."""
    path = cached_file(
        name, filename, _raise_exceptions_for_missing_entries=False, _raise_exceptions_for_connection_errors=False
    )
    try:
        return None if path is None else json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise InputError(f"{filename} is damaged ({error}).") from None


def has_fast_bf16(device_type: str) -> bool:
    """Other hardware emulates bf16, which is slower than fp32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device_type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
