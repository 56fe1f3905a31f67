"""The writer that an option names, and the check."""

import os
import reprlib

from modeling_mike import InputError, MikeModel, MikeProcessor

from .chat_model import ChatModel
from .check import Check
from .endpoint import Endpoint
from .entailment import DEFAULT_MODEL, Entailment
from .generator import OwnGenerator
from .seam import GENERATOR, QUOTATION, Writer

CHOICES = f"A writer is {QUOTATION}, {GENERATOR}, a chat model's Hub id or folder, or an endpoint's URL."
ENTAILMENT_VARIABLE = "MIKE_ENTAILMENT_MODEL"


def load_writer(writer: str | Writer, model: MikeModel | None, processor: MikeProcessor | None) -> Writer:
    if isinstance(writer, Writer):
        return writer
    if not isinstance(writer, str | os.PathLike):
        raise InputError(f"Unknown writer {reprlib.repr(writer)}. {CHOICES}")
    if writer == GENERATOR:
        if model is None or processor is None or model.generator is None:
            raise InputError(f"This checkpoint has no generator, so choose another writer. {CHOICES}")
        return OwnGenerator(model, processor)
    name = os.path.expanduser(writer)
    if os.path.isdir(name):
        return ChatModel(name)
    if ":" in name:
        return Endpoint(name)
    if "/" in name:
        return ChatModel(name)
    raise InputError(f"Unknown writer {reprlib.repr(name)}. {CHOICES}")


def load_check() -> Check:
    try:
        return Check(Entailment(os.environ.get(ENTAILMENT_VARIABLE) or DEFAULT_MODEL))
    except InputError as error:
        advice = f"Name a copy in {ENTAILMENT_VARIABLE}, or choose the writer {QUOTATION}, which needs no check."
        raise InputError(f"{error}\n{advice}") from None
