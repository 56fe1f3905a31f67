"""The files of a checkpoint that transformers does not look after.

Those are a bundle, which holds only what was trained and downloads the frozen parts, and the files that transformers
would silently replace with defaults if they were damaged.
"""

import copy
import json
import posixpath
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_model
from torch import Tensor
from transformers import (
    AutoModel,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    ProcessorMixin,
)
from transformers.tokenization_utils_base import FULL_TOKENIZER_FILE, TOKENIZER_CONFIG_FILE
from transformers.utils import CONFIG_NAME, cached_file

from .configuration_mike import MikeConfig
from .hub import CARD_NAME, model_card
from .pretrained import load_pretrained, load_tokenizer, opening, pin, pinned_revision

# The arguments of `from_pretrained` that say where a checkpoint's files are.
LOCATION_ARGUMENTS = ("revision", "subfolder", "cache_dir", "local_files_only", "force_download", "token")


def location_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in LOCATION_ARGUMENTS if name in arguments}


def load_saved_tokenizer(checkpoint: str, folder: str, **location: Any) -> PreTrainedTokenizerBase:
    location["subfolder"] = subfolder = posixpath.join(location.get("subfolder") or "", folder)
    with opening(checkpoint, f"{posixpath.join(subfolder, FULL_TOKENIZER_FILE)} or its {TOKENIZER_CONFIG_FILE}"):
        # Without either file a tokenizer can still load, with no special tokens or with no vocabulary.
        cached_file(checkpoint, TOKENIZER_CONFIG_FILE, **location)
        tokenizer = AutoTokenizer.from_pretrained(checkpoint, config=PreTrainedConfig(), **location)
        if tokenizer.is_fast:
            cached_file(checkpoint, FULL_TOKENIZER_FILE, **location)
        return tokenizer


def share_weights(folder: Path, pattern: str, like: str = CONFIG_NAME) -> None:
    """Let those who can read a checkpoint's other files read its weights. safetensors keeps them to their owner."""
    for weights in folder.glob(pattern):
        shutil.copymode(folder / like, weights)


BUNDLED = "bundled"
BUNDLE_FOLDER = Path(__file__).with_name(BUNDLED)
WEIGHTS_NAME, PROCESSOR_NAME = "selector.safetensors", "processor_settings.json"
CARD_EXAMPLE = """from modeling_mike import KnowledgeGroundedChatPipeline, MikeModel, MikeProcessor

model, processor = MikeModel.from_pretrained("bundled"), MikeProcessor.from_pretrained("bundled")
chat = KnowledgeGroundedChatPipeline(model=model, processor=processor)"""


def find_bundle(name_or_path: str | Path) -> Path | None:
    """Return the folder of the bundle that is meant, or None for a checkpoint, even one in a folder "bundled"."""
    is_ours = name_or_path == BUNDLED and not Path(BUNDLED, CONFIG_NAME).exists()
    folder = BUNDLE_FOLDER if is_ours else Path(name_or_path)
    return folder if (folder / WEIGHTS_NAME).is_file() else None


def bundle_weights(folder: Path, **download: Any) -> dict[str, Tensor]:
    """Join the downloaded encoder and the stored selector into the whole model's state dict."""
    name, revision = _encoder(folder)
    encoder = load_pretrained(AutoModel, name, use_safetensors=True, **download | {"revision": revision})
    frozen = {f"encoder.model.{key}": weight for key, weight in encoder.state_dict().items()}
    trained = {f"selector.{key}": weight for key, weight in load_file(folder / WEIGHTS_NAME).items()}
    return {key: weight for key, weight in frozen.items() if not key.startswith("encoder.model.pooler.")} | trained


def bundle_processor_arguments(folder: Path, **download: Any) -> dict[str, Any]:
    name, revision = _encoder(folder)
    tokenizer = load_tokenizer(name, **download | {"revision": revision})
    settings = json.loads((folder / PROCESSOR_NAME).read_bytes())
    return {"tokenizer": tokenizer, "generator_tokenizer": copy.deepcopy(tokenizer), **settings}


def save_bundle(model: PreTrainedModel, processor: ProcessorMixin, folder: Path = BUNDLE_FOLDER) -> None:
    pin(model.config, [*model.config.base_models, *model.selector.downloads()])
    model.config.to_json_file(folder / CONFIG_NAME)
    save_model(model.selector, str(folder / WEIGHTS_NAME))
    share_weights(folder, WEIGHTS_NAME)
    processor.to_json_file(folder / PROCESSOR_NAME)
    model_card(model.config, BUNDLED, loading=CARD_EXAMPLE).save(folder / CARD_NAME)


def _encoder(folder: Path) -> tuple[str, str | None]:
    config = MikeConfig.from_pretrained(folder)
    [name] = config.base_models or []
    return name, pinned_revision(config, name)
