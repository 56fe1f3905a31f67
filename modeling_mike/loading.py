"""Opening a checkpoint or another model for a command: from the cache first, and with one message if that fails."""

from pathlib import Path

from transformers import Pipeline, pipeline
from transformers.pipelines import check_task
from transformers.utils.logging import set_tqdm_hook

from .configuration_mike import InputError, MikeConfig
from .modeling_mike import MikeModel
from .pretrained import default_device, load_cached, load_pretrained, load_tokenizer
from .processing_mike import MikeProcessor
from .saved_files import find_bundle


def hide_loading_bars() -> None:
    """Hide the bar that transformers shows for every load and save. Downloads keep theirs."""
    set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))


def load_pipeline(task: str, name_or_path: str) -> Pipeline:
    """Load another model, which may bring no code, no pickles and no GPU kernels."""
    model = load_pretrained(check_task(task)[1]["pt"][0], name_or_path, dtype="auto", use_safetensors=True)
    return pipeline(task, model, tokenizer=load_tokenizer(name_or_path), device=default_device())


def load_config(name_or_path: str | Path, revision: str | None = None) -> MikeConfig:
    def load(name: str | Path, **options: object) -> MikeConfig:
        settings, _ = MikeConfig.get_config_dict(name, **options)
        if settings.get("model_type") != MikeConfig.model_type:
            found = f"it is a {settings['model_type']!r} model" if "model_type" in settings else "it has no config.json"
            raise InputError(f"not a MIKe checkpoint: {found}. Train one with run_mike.py.")
        return MikeConfig.from_pretrained(name, **options)

    return load_cached(load, find_bundle(name_or_path) or name_or_path, revision=revision)


def load_checkpoint(name_or_path: str | Path, revision: str | None = None) -> tuple[MikeModel, MikeProcessor]:
    """Load the model and processor of a folder, a Hub repository or "bundled". Only the installed code runs."""
    config = load_config(name_or_path, revision)
    return (
        load_cached(MikeModel.from_pretrained, name_or_path, config=config, revision=revision, use_safetensors=True),
        load_cached(MikeProcessor.from_pretrained, name_or_path, revision=revision, trust_remote_code=False),
    )
