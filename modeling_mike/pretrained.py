"""Loading pretrained models, from the cache first, and reading what their authors say about using them."""

import hashlib
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import torch
from huggingface_hub import constants, get_cached_repo_tree, snapshot_download, try_to_load_from_cache
from safetensors import SafetensorError
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file, logging

from .configuration_mike import POOLED_TOKENS, InputError, MikeConfig

FINGERPRINTED = (CONFIG_NAME, SAFE_WEIGHTS_NAME, "tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json")
FOLLOWED_MODULES = ("Transformer", "Pooling", "Normalize")

T = TypeVar("T")
_offline_lock = RLock()


@contextmanager
def opening(name: str, file: str | None = None) -> Iterator[None]:
    """Turn the libraries' many ways of failing to load a model, or one `file` of it, into an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
    except Exception if file else (OSError, ValueError, SafetensorError) as error:  # noqa: B030
        problem = f"{file} is missing or damaged" if file else "cannot be loaded as a folder or as a model on the Hub"
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: {problem} ({cause})") from None


@contextmanager
def offline() -> Iterator[None]:
    """Keep the libraries off the Hub. With only `local_files_only`, they would still look for an adapter."""
    with _offline_lock:
        before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
        try:
            yield
        finally:
            constants.HF_HUB_OFFLINE = before


def load_cached(load: Callable[..., T], name: str | Path, **options: Any) -> T:
    """Call `load`, such as a `from_pretrained`, and let it ask the Hub only if the cache is not enough."""
    with opening(str(name)):
        if not Path(name).is_dir():
            with suppress(Exception), offline():  # A half-downloaded model can fail in any way.
                return load(name, **options | {"local_files_only": True})
        return load(name, **options)


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' warnings."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def load_pretrained(auto_class: Any, name: str, **options: Any) -> PreTrainedModel:
    """Load a model in full precision, with no code or GPU kernels from the Hub, and warn of missing weights only.

    transformers would also report unused heads, and flan-t5's untied output layer. Both are expected here.
    """
    options = {"dtype": torch.float32, "use_kernels": False, "trust_remote_code": False, **options}
    with quietly():
        model, report = load_cached(auto_class.from_pretrained, name, output_loading_info=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        warnings.warn(f"{name} lacks {len(missing)} weights, such as {missing[0]}. They start at random.", stacklevel=2)
    return model


def load_tokenizer(name: str, **options: Any) -> PreTrainedTokenizerBase:
    """Load a model's tokenizer. Without its files, transformers would give one that knows no words."""

    def load(name: str, **options: Any) -> PreTrainedTokenizerBase:
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        if len(tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()) < 2:
            raise InputError("its tokenizer has no vocabulary.")
        return tokenizer

    return load_cached(load, name, **{"trust_remote_code": False, **options})


def folder_with(name: str, files: Iterable[str], revision: str | None = None, local_files_only: bool = False) -> Path:
    """Return a folder with those of the `files` that the model has."""
    if Path(name).is_dir():
        return Path(name)
    if local_files_only and not all(try_to_load_from_cache(name, file, revision=revision) for file in files):
        get_cached_repo_tree(name, revision=revision)  # Only this tells a file that is absent from one not yet fetched.
    wanted = [CONFIG_NAME, *files]
    return Path(snapshot_download(name, revision=revision, allow_patterns=wanted, local_files_only=local_files_only))


def fingerprint(folder: Path) -> str:
    """Digest the files that decide a model's outputs."""
    digest = hashlib.sha256()
    for path in filter(Path.exists, map(folder.joinpath, FINGERPRINTED)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def pin(config: MikeConfig, names: Iterable[str]) -> None:
    """Record the present version of these models, unless they are pinned already or lie in a folder."""
    pins = dict(config.pins or {})
    for name in names:
        if name not in pins and not Path(name).exists():
            folder = load_cached(folder_with, name, files=FINGERPRINTED)
            pins[name] = {"revision": folder.name, "fingerprint": fingerprint(folder)}
    config.pins = pins or None


def pinned_revision(config: MikeConfig, name: str) -> str | None:
    """Return the `revision` at which to load this model and its tokenizer."""
    pinned = (config.pins or {}).get(name)
    return load_cached(find_revision, name, commit=pinned["revision"], digest=pinned["fingerprint"]) if pinned else None


@cache
def find_revision(name: str, commit: str, digest: str, local_files_only: bool = False) -> str | None:
    """Return the commit, or None for a mirror that serves only the main branch, if that has the pinned files."""
    with suppress(OSError):
        cached_file(name, CONFIG_NAME, revision=commit, local_files_only=local_files_only)
        return commit
    if fingerprint(folder_with(name, FINGERPRINTED, local_files_only=local_files_only)) != digest:
        raise InputError(f"has changed since this model was trained on its commit {commit}, which cannot be fetched.")
    return None


def pooled_tokens(name: str) -> str:
    """Return a sentence-transformers model's own pooling mode, or the mean for any other encoder."""
    mode, ignored = "mean", []
    for module in optional_json(name, "modules.json") or []:
        kind = module["type"].rpartition(".")[2]
        if kind not in FOLLOWED_MODULES:
            ignored.append(f"its {kind} module")
        elif kind == "Pooling":
            settings = optional_json(name, f"{module['path']}/config.json") or {}
            # The older form has a flag for each mode, such as "pooling_mode_cls_token".
            flags = [name for name, is_set in settings.items() if is_set and name.startswith("pooling_mode_")]
            modes = settings.get("pooling_mode") or [re.sub(r"^pooling_mode_|_tokens?$", "", name) for name in flags]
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
    """Return what an encoder was trained to read before a text. sentence-transformers calls these prompts."""
    settings = optional_json(name, "config_sentence_transformers.json") or {}
    prompts = {kind: text for kind, text in (settings.get("prompts") or {}).items() if text}
    default = prompts.get(settings.get("default_prompt_name"), "")
    passage = next((prompts[kind] for kind in ("document", "passage", "corpus") if kind in prompts), default)
    return {"query_prefix": prompts.get("query", default), "passage_prefix": passage}


def optional_json(name: str, filename: str) -> Any:
    """Read a file of a folder or Hub repository, or return None if it has no such file."""
    path = load_cached(folder_with, name, files=[filename]) / filename
    with opening(name, filename):
        return json.loads(path.read_bytes()) if path.exists() else None


def default_device() -> torch.device:
    """Choose CUDA or the CPU. On Apple's MPS, torch cannot run the teacher, and aborts under two threads."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bf16(device_type: str) -> bool:
    """Say whether this hardware computes in bf16. Emulating it is slower than fp32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device_type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
