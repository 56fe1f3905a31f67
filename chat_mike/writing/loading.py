"""Loading the language model that --writer or --judge names."""

import os
import reprlib

from modeling_mike import InputError

from .chat_model import ChatModel
from .endpoint import Endpoint
from .prompt import LanguageModel
from .seam import GENERATOR, QUOTATION

MODELS = "a chat model's Hub id or folder, or an endpoint's URL"
CHOICES = {"writer": f"A writer is {QUOTATION}, {GENERATOR}, {MODELS}.", "judge": f"A judge is {MODELS}."}


def load_language_model(option: object, role: str) -> LanguageModel:
    name = os.path.expanduser(option) if isinstance(option, str | os.PathLike) else ""
    if ":" in name and not os.path.isdir(name):
        return Endpoint(name, role)
    if "/" in name or os.path.isdir(name):
        return ChatModel(name)
    raise InputError(f"Unknown {role} {reprlib.repr(option)}. {CHOICES[role]}")
