"""Text to tokens: once for each text, and safely from several threads."""

import copy
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase

from .batch import Tokens

CACHED_TEXTS = 2**21  # room for a large corpus, which every epoch reads again
LONGEST_CACHED = 1_000  # characters; longer texts are rare, and could take gigabytes more


def tokenize(tokenizer: PreTrainedTokenizerBase, text: str) -> Tokens:
    """Tokenize the whole text, with no special tokens: a "[SEP]" that a user types is text."""
    read = _cache.get() if len(text) <= LONGEST_CACHED else packed_tokens
    return tuple(read(tokenizer, text))


def packed_tokens(tokenizer: PreTrainedTokenizerBase, text: str) -> array:
    """Tokenize into four bytes a token, where a tuple takes forty."""
    if tokenizer.is_fast:
        return array("i", private_backend(tokenizer).encode(text, add_special_tokens=False).ids)
    return array("i", tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False))


cached_tokens = lru_cache(CACHED_TEXTS)(packed_tokens)
_cache: ContextVar[Callable[..., array]] = ContextVar("token cache", default=cached_tokens)


@contextmanager
def forgetting_texts() -> Iterator[None]:
    """Forget afterwards what this thread tokenizes meanwhile. A server must not collect messages."""
    outer = _cache.set(lru_cache(CACHED_TEXTS)(packed_tokens))
    try:
        yield
    finally:
        _cache.reset(outer)


@lru_cache(maxsize=16)
def private_backend(tokenizer: PreTrainedTokenizerBase) -> Tokenizer:
    """Copy the tokenizer's backend, since each call to the original sets truncation and padding for all threads."""
    backend = copy.deepcopy(tokenizer.backend_tokenizer)
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = True
    return backend
