"""The model that comes with the package. Its folder holds only what was trained; the frozen parts are downloaded."""

import json
from pathlib import Path

from safetensors.torch import load_model, save_model
from transformers import AutoModel
from transformers.utils import CONFIG_NAME

from .configuration_mike import MikeConfig
from .model_card import model_card
from .modeling_mike import MikeModel
from .pretrained import load_pretrained
from .processing_mike import MikeProcessor

BUNDLED = "bundled"
BUNDLE_FOLDER = Path(__file__).with_name(BUNDLED)
WEIGHTS_NAME, PROCESSOR_NAME = "selector.safetensors", "processor_settings.json"
SAVED_SETTINGS = ("titles_apart", "max_utterance_tokens", "max_sentence_tokens", "max_reply_tokens")
CARD_EXAMPLE = """from modeling_mike import KnowledgeGroundedChatPipeline
from modeling_mike.loading import load_checkpoint

model, processor = load_checkpoint({name!r})
chat = KnowledgeGroundedChatPipeline(model=model, processor=processor)"""


def is_bundled(name_or_path: str | Path) -> bool:
    """A user's own checkpoint in a folder of that name comes first."""
    return name_or_path == BUNDLED and not Path(BUNDLED, CONFIG_NAME).exists()


def load_bundle(folder: Path = BUNDLE_FOLDER) -> tuple[MikeModel, MikeProcessor]:
    config = MikeConfig.from_pretrained(folder)
    [encoder] = config.base_models or []
    model = MikeModel(config, load_pretrained(AutoModel, encoder, use_safetensors=True))
    load_model(model.selector, folder / WEIGHTS_NAME)
    processor = MikeProcessor.from_parts(encoder, **json.loads((folder / PROCESSOR_NAME).read_bytes()))
    return model.eval(), processor


def save_bundle(model: MikeModel, processor: MikeProcessor, folder: Path = BUNDLE_FOLDER) -> None:
    model.config.to_json_file(folder / CONFIG_NAME)
    save_model(model.selector, str(folder / WEIGHTS_NAME))
    settings = {name: getattr(processor, name) for name in SAVED_SETTINGS}
    (folder / PROCESSOR_NAME).write_text(json.dumps(settings, indent=2) + "\n")
    model_card(model.config, BUNDLED, loading=CARD_EXAMPLE).save(folder / "README.md")
