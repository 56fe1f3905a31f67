"""Loading the writer or the judge that an option names, and the check."""

import os
import reprlib

from modeling_mike import InputError, MikeModel, MikeProcessor

from .chat_model import ChatModel
from .check import Check
from .endpoint import Endpoint
from .entailment import DEFAULT_MODEL, Entailment
from .generator import OwnGenerator
from .prompt import LanguageModel
from .seam import GENERATOR, QUOTATION, Judge, Writer

MODELS = "a chat model's Hub id or folder, or an endpoint's URL"
CHOICES = {"writer": f"A writer is {QUOTATION}, {GENERATOR}, {MODELS}.", "judge": f"A judge is {MODELS}."}
ENTAILMENT_VARIABLE = "MIKE_ENTAILMENT_MODEL"


def load_writer(writer: str | Writer, model: MikeModel | None, processor: MikeProcessor | None) -> Writer:
    if writer != GENERATOR:
        return writer if isinstance(writer, Writer) else _load_language_model(writer, "writer")
    if model is None or processor is None or model.generator is None:
        raise InputError(f"This checkpoint has no generator, so choose another writer. {CHOICES['writer']}")
    return OwnGenerator(model, processor)


def load_judge(judge: str | Judge) -> Judge:
    return judge if isinstance(judge, Judge) else _load_language_model(judge, "judge")


def _load_language_model(option: object, role: str) -> LanguageModel:
    name = os.path.expanduser(option) if isinstance(option, str | os.PathLike) else ""
    if ":" in name and not os.path.isdir(name):
        return Endpoint(name, role)
    if "/" in name or os.path.isdir(name):
        return ChatModel(name)
    raise InputError(f"Unknown {role} {reprlib.repr(option)}. {CHOICES[role]}")


def load_check() -> Check:
    try:
        return Check(Entailment(os.environ.get(ENTAILMENT_VARIABLE) or DEFAULT_MODEL))
    except InputError as error:
        advice = f"Name a copy in {ENTAILMENT_VARIABLE}, or choose the writer {QUOTATION}, which needs no check."
        raise InputError(f"{error}\n{advice}") from None
