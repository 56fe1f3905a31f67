"""The words that every text metric counts, whatever the model's own tokenizer."""

import string
from functools import lru_cache

from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

Words = tuple[str, ...]

_NORMALIZER = BertNormalizer(lowercase=True)
_PRE_TOKENIZER = BertPreTokenizer()
_IGNORED_BY_F1 = frozenset({"a", "an", "the", *string.punctuation})
# The last line is what contractions leave behind once the apostrophe is split off.
_FUNCTION_WORDS = frozenset(
    """
    a an the this that these those some any each every all both such other another no not
    i me my mine we us our ours you your yours he him his she her hers it its they them their theirs
    who whom whose which what when where why how there here
    am is are was were be been being have has had having do does did will would shall should can could may might must
    of in on at by for with without about from to into onto over under up down out off between through during
    and or but nor so if then than as because while although though also too very just yes oh well
    s t d m ll re ve don doesn didn isn aren wasn weren haven hasn hadn wouldn couldn shouldn
    """.split()  # noqa: SIM905
)


@lru_cache(maxsize=2**14)
def split_words(text: str) -> Words:
    """Split as bert-base-uncased does, but keep words whole: "It's Café" gives ("it", "'", "s", "cafe").

    Rejoining undoes the only step that reads the vocabulary, so none is needed.
    """
    return tuple(word for word, _ in _PRE_TOKENIZER.pre_tokenize_str(_NORMALIZER.normalize_str(text)))


def f1_words(text: str) -> list[str]:
    return [word for word in split_words(text) if word not in _IGNORED_BY_F1]


def content_words(text: str) -> list[str]:
    return [word for word in split_words(text) if word not in _FUNCTION_WORDS and any(map(str.isalnum, word))]
