"""METEOR, and the WordNet that it takes its synonyms from."""

import io
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader import WordNetCorpusReader
from nltk.translate.meteor_score import meteor_score

from training_mike.metrics.base import TurnMetric
from training_mike.metrics.words import split_words

DEBIAN_WORDNET = Path("/usr/share/wordnet")
_LEXICOGRAPHER_FILES = 45
NO_WORDNET = "METEOR needs WordNet: run `python -m nltk.downloader wordnet` or `apt install wordnet-base`."


class Meteor(TurnMetric):
    """NLTK's METEOR against the best reference. Without synonyms it would be lower, so it needs WordNet."""

    def __init__(self, **kwargs: Any) -> None:
        if not load_wordnet():
            raise LookupError(NO_WORDNET)
        super().__init__(**kwargs)

    def score_turn(self, prediction: str, references: list[str]) -> dict[str, float]:
        targets = [split_words(text) for text in references]
        return {"meteor": meteor_score(targets, split_words(prediction), wordnet=load_wordnet())}


@cache
def load_wordnet() -> WordNetCorpusReader | None:
    """Load NLTK's copy of WordNet 3.0, or else Debian's, if either is installed."""
    with suppress(LookupError):
        nltk.corpus.wordnet.ensure_loaded()
        return nltk.corpus.wordnet
    if not (DEBIAN_WORDNET / "data.noun").exists():
        return None
    nltk.data.path.append(str(DEBIAN_WORDNET))  # NLTK reads only from the folders on this list.
    with warnings.catch_warnings(action="ignore"):  # of multilingual functions, which METEOR does not use
        return _DebianWordNet(str(DEBIAN_WORDNET), omw_reader=None)


class _DebianWordNet(WordNetCorpusReader):
    """`wordnet-base` lacks two files that NLTK reads on loading. Synonyms depend on neither."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{index} unnamed 0\n" for index in range(_LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping between versions, which reads `index.sense`."""
