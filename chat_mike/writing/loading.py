"""Loading the writer or the judge that an option names."""

import os
import reprlib

from modeling_mike import InputError, MikeModel, MikeProcessor

from .chat_model import ChatModel
from .endpoint import Endpoint
from .generator import OwnGenerator
from .prompt import LanguageModel
from .seam import GENERATOR, QUOTATION, Writer

MODELS = "a chat model's Hub id or folder, or an endpoint's URL"
CHOICES = {"writer": f"A writer is {QUOTATION}, {GENERATOR}, {MODELS}.", "judge": f"A judge is {MODELS}."}


def load_writer(writer: str | Writer, model: MikeModel | None, processor: MikeProcessor | None) -> Writer:
    if writer != GENERATOR:
        return writer if isinstance(writer, Writer) else load_language_model(writer, "writer")
    if model is None or processor is None or model.generator is None:
        raise InputError(f"This checkpoint has no generator, so choose another writer. {CHOICES['writer']}")
    return OwnGenerator(model, processor)


def load_language_model(option: object, role: str) -> LanguageModel:
    name = os.path.expanduser(option) if isinstance(option, str | os.PathLike) else ""
    if ":" in name and not os.path.isdir(name):
        return Endpoint(name, role)
    if "/" in name or os.path.isdir(name):
        return ChatModel(name)
    raise InputError(f"Unknown {role} {reprlib.repr(option)}. {CHOICES[role]}")
