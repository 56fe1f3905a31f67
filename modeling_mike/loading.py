"""Opening a checkpoint, with one clear message when that fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import constants, get_session
from safetensors import SafetensorError
from transformers import Pipeline, pipeline

from .configuration_mike import InputError, MikeConfig
from .modeling_mike import MikeModel
from .processing_mike import MikeProcessor
from .saved_files import find_bundle

logger = logging.getLogger(__name__)

HUB_TIMEOUT_SECONDS = 10


@contextmanager
def offline_if_unreachable() -> Iterator[None]:
    """Ask the Hub once. Left to themselves, the libraries retry for minutes before they use a cached model."""
    was_offline = constants.HF_HUB_OFFLINE
    try:
        if not was_offline:
            get_session().head(constants.ENDPOINT, timeout=HUB_TIMEOUT_SECONDS, follow_redirects=False)
    except httpx2.TransportError as error:
        logger.warning("The Hub cannot be reached (%s), so only cached models are used.", error)
        constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = was_offline


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Turn the libraries' many ways of failing to load `name` into an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: cannot be loaded as a folder or as a model on the Hub ({cause})") from None


def load_pipeline(task: str, name_or_path: str) -> Pipeline:
    """Another model, which may bring no code, no pickles and no GPU kernels."""
    options = {"use_safetensors": True, "use_kernels": False}
    return pipeline(task, name_or_path, trust_remote_code=False, model_kwargs=options)


def load_config(name_or_path: str | Path, revision: str | None = None) -> MikeConfig:
    name_or_path = find_bundle(name_or_path) or name_or_path
    with opening(str(name_or_path)):
        settings, _ = MikeConfig.get_config_dict(name_or_path, revision=revision)
        if settings.get("model_type") != MikeConfig.model_type:
            found = f"it is a {settings['model_type']!r} model" if "model_type" in settings else "it has no config.json"
            raise InputError(f"not a MIKe checkpoint: {found}. Train one with run_mike.py.")
        return MikeConfig.from_pretrained(name_or_path, revision=revision)


def load_checkpoint(name_or_path: str | Path, revision: str | None = None) -> tuple[MikeModel, MikeProcessor]:
    """The model and processor in a folder or Hub repository, or "bundled". Only the installed code runs."""
    config = load_config(name_or_path, revision)
    with opening(str(name_or_path)):
        model = MikeModel.from_pretrained(name_or_path, config=config, revision=revision, use_safetensors=True)
        return model, MikeProcessor.from_pretrained(name_or_path, revision=revision, trust_remote_code=False)
