"""What a message is for: a question for the documents, or one of the kinds of small talk.

Kernel ridge regression over the encoder's vectors, fitted to the examples in intents.yaml. A message is judged
clause by clause, so that "Hi, how long is the warranty?" is a question.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

import torch
import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import normalize

from .cache import cache_file
from .files import replacing
from .retrieval.encoding import Encoder
from .retrieval.words import words


class Intent(StrEnum):
    """Of a message's clauses, the one whose intent comes first here speaks for it."""

    QUESTION = auto()
    MORE = auto()
    AGAIN = auto()
    SUBJECTS = auto()
    COMPLAINT = auto()
    FAREWELL = auto()
    THANKS = auto()
    ACKNOWLEDGEMENT = auto()
    PRAISE = auto()
    GREETING = auto()


class Verdict(NamedTuple):
    intent: Intent
    sure: bool  # If not, the selector should see the message first: a question taken for small talk is lost.


EXAMPLES = Path(__file__).with_name("intents.yaml")
INTENTS = list(Intent)
A_QUESTION = Verdict(Intent.QUESTION, sure=True)

# Small talk is short. Longer messages are questions, and cost no encoding.
MAX_CLAUSES = 4
MAX_CLAUSE_WORDS = 12
# These four were chosen with benchmarks/small_talk.py.
SHARPNESS = 3.0
RIDGE = 0.1
LIKELY = 0.15  # by how much small talk's scores, which add up to about 1 with the question's, must beat that
SURE = 0.45

_CLAUSE_END = re.compile(r"[.!?,;:]+(?:\s|$)|\s[-–—]\s|\n")
_CODE = re.compile(r"\w\(|\w_\w|[`\"“]|--\w")  # such as next() and --help, which only name a word


class IntentClassifier:
    def __init__(self, encoder: Encoder, cache: bool) -> None:
        self.encoder = encoder
        listed = yaml.safe_load(EXAMPLES.read_text(encoding="utf-8"))
        examples = {plain(text): Intent(name) for name, texts in listed.items() for text in texts}
        self.chatty_words = {word for text in examples if examples[text] != Intent.QUESTION for word in words(text)}

        vectors = _example_vectors(list(examples), encoder, cache)
        # Some encoders put all texts in one narrow cone.
        self.centre = vectors.mean(0)
        self.examples = normalize(vectors - self.centre)
        targets = torch.eye(len(INTENTS))[[INTENTS.index(intent) for intent in examples.values()]]
        self.weights = torch.linalg.solve(self._kernel(vectors) + RIDGE * torch.eye(len(examples)), targets)

    def __call__(self, message: str, in_documents: Callable[[str], object]) -> Verdict:
        """`in_documents` says if the documents use a word. One that small talk does not may name a subject."""
        clauses = [clause for clause in map(plain, _CLAUSE_END.split(message)) if clause]
        if not clauses:  # An empty message lets the model lead.
            return Verdict(Intent.ACKNOWLEDGEMENT, sure=True)
        too_long = len(clauses) > MAX_CLAUSES or any(len(clause.split()) > MAX_CLAUSE_WORDS for clause in clauses)
        if too_long or _CODE.search(message):
            return A_QUESTION
        scores = self._kernel(self.encoder.utterances(clauses)) @ self.weights
        question, small_talk = scores[:, INTENTS.index(Intent.QUESTION)], scores.sum(1)
        margin = float((small_talk - 2 * question).min())
        if margin < LIKELY:
            return A_QUESTION
        question.fill_(-torch.inf)
        names_a_subject = any(map(in_documents, set(words(message)) - self.chatty_words))
        return Verdict(INTENTS[int(scores.argmax(1).min())], sure=margin >= SURE and not names_a_subject)

    def _kernel(self, vectors: Tensor) -> Tensor:
        """[vectors, examples] 1 for the same meaning, falling towards 0."""
        return (SHARPNESS * (normalize(vectors - self.centre) @ self.examples.T - 1)).exp()


def plain(text: str) -> str:
    """Without case and punctuation, which say nothing here: people ask without question marks."""
    return " ".join(re.findall(r"[\w']+", text.casefold().replace("’", "'")))


def _example_vectors(examples: list[str], encoder: Encoder, cache: bool) -> Tensor:
    file = None
    with suppress(OSError, SafetensorError):  # They can always be encoded again.
        if cache:
            file = cache_file(examples, encoder.fingerprints)
            return load_file(file)["vectors"]
    vectors = encoder.texts([("", example) for example in examples])
    if file:
        with suppress(OSError, SafetensorError), replacing(file) as draft:
            save_file({"vectors": vectors}, draft)
    return vectors
