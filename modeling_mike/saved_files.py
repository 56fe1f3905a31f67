"""Reading the files of a checkpoint that transformers would silently replace with defaults if they were damaged."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from transformers import AutoTokenizer, GenerationConfig, PreTrainedTokenizerBase
from transformers.tokenization_utils_base import FULL_TOKENIZER_FILE, TOKENIZER_CONFIG_FILE
from transformers.utils import GENERATION_CONFIG_NAME, cached_file

from .errors import InputError

# The arguments of `from_pretrained` that say where a checkpoint's files are.
LOCATION_ARGUMENTS = ("revision", "subfolder", "cache_dir", "local_files_only", "token")


def location_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in LOCATION_ARGUMENTS if name in arguments}


@contextmanager
def reading(checkpoint: str, filename: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The tokenizers library raises nothing more specific.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{checkpoint}: {filename} is missing or damaged ({cause})") from error


def check_generation_config(checkpoint: str, **location: Any) -> None:
    with reading(checkpoint, GENERATION_CONFIG_NAME):
        GenerationConfig.from_pretrained(checkpoint, **location)


def load_tokenizer(checkpoint: str, subfolder: str, **kwargs: Any) -> PreTrainedTokenizerBase:
    location = location_in(kwargs) | {"subfolder": subfolder}
    with reading(checkpoint, f"{posixpath.join(subfolder, FULL_TOKENIZER_FILE)} or its {TOKENIZER_CONFIG_FILE}"):
        # Without either file a tokenizer can still load, with no special tokens or with no vocabulary.
        cached_file(checkpoint, TOKENIZER_CONFIG_FILE, **location)
        tokenizer = AutoTokenizer.from_pretrained(checkpoint, subfolder=subfolder, **kwargs)
        if tokenizer.is_fast:
            cached_file(checkpoint, FULL_TOKENIZER_FILE, **location)
        return tokenizer
