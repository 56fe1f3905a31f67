"""What a message is for: a question for the documents, or one of the kinds of small talk.

Kernel ridge regression over the encoder's vectors, fitted to the examples in intents.yaml. A message is judged
clause by clause, so that "Hi, how long is the warranty?" is a question.
"""

import re
from collections.abc import Callable
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
import yaml
from torch import Tensor
from torch.nn.functional import normalize

from ..retrieval.cache import cached_tensor
from ..retrieval.encoding import Encoder
from ..retrieval.words import words


class Intent(StrEnum):
    """Of a message's clauses, the one whose intent comes first here speaks for it."""

    QUESTION = auto()
    AGAIN = auto()
    SUBJECTS = auto()
    COMPLAINT = auto()
    FAREWELL = auto()
    THANKS = auto()
    PRAISE = auto()
    GREETING = auto()


class Verdict(NamedTuple):
    intent: Intent
    sure: bool  # If not, the selector should see the message first: a question taken for small talk is lost.


EXAMPLES = Path(__file__).with_name("intents.yaml")
INTENTS = list(Intent)
QUESTION_COLUMN = INTENTS.index(Intent.QUESTION)
A_QUESTION = Verdict(Intent.QUESTION, sure=True)
MAY_ASK = (Intent.AGAIN, Intent.SUBJECTS, Intent.GREETING)  # the small talk that takes a question mark
MAY_NAME_NOTHING = (Intent.AGAIN, Intent.SUBJECTS)
SUBJECT_WORDS = 2  # So many words that no small talk uses name something.

# Small talk is short. Longer messages are questions, and cost no encoding.
MAX_CLAUSES = 4
MAX_CLAUSE_WORDS = 12
SHARPNESS = 3.0
RIDGE = 0.1
QUESTIONS_KEPT = 0.95  # Small talk must lead by more than it does for this share of the example questions,
SURE = 0.25  # and by this much more to be sure.

QUESTION_WORD = r"(?:how|hows|what|whats|when|where|which|who|why)\b"
AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|may|should|will|would|must) (?!not\b)"
_CLAUSE_END = re.compile(r"(?<![.!?,;:])[.!?,;:]+(?:\s|$)|\s[-–—]\s|\n")
_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+")  # as in "And on Complete?"
_THANKED_FOR = re.compile(
    r"\b(thanks|thank you|thx|cheers)(?: a lot| so much| very much| again)? for"
    rf"(?: (?!(?:but|and|now|also|i)\b|{QUESTION_WORD}|{AUXILIARY})[\w']+){{1,12}}(?=[.!,]|$)",
    re.IGNORECASE,
)
_CODE = re.compile(r"\w\(|\w_\w|[`\"“]|--\w")  # such as next() and --help, which only name a word


class IntentClassifier:
    def __init__(self, encoder: Encoder, cache: bool) -> None:
        self.encoder = encoder
        listed = yaml.safe_load(EXAMPLES.read_text(encoding="utf-8"))
        self.examples = {plain(text): Intent(name) for name, texts in listed.items() for text in texts}
        chatty = (text for text, intent in self.examples.items() if intent != Intent.QUESTION)
        self.chatty_words = {word for text in chatty for word in words(text)}

        vectors = _example_vectors(list(self.examples), encoder, cache)
        self.centre = vectors.mean(0)  # Some encoders put all texts in one narrow cone.
        self.directions = normalize(vectors - self.centre)
        targets = torch.eye(len(INTENTS))[[INTENTS.index(intent) for intent in self.examples.values()]]
        inverse = torch.linalg.inv(self._kernel(vectors) + RIDGE * torch.eye(len(vectors)))
        self.weights = inverse @ targets

        # What each example would score if it were left out. The worse the encoder, the higher this sets the bar.
        left_out = targets - self.weights / inverse.diagonal()[:, None]
        self.bar = float(_leads(left_out)[targets[:, QUESTION_COLUMN] == 1].quantile(QUESTIONS_KEPT))

    def __call__(self, message: str, in_documents: Callable[[str], object]) -> Verdict:
        """`in_documents` says if the documents use a word. A name, or one that small talk lacks, may be a subject."""
        message = _THANKED_FOR.sub(r"\1", message)
        clauses = [clause for clause in map(plain, _CLAUSE_END.split(message)) if clause]
        too_long = len(clauses) > MAX_CLAUSES or any(len(clause.split()) > MAX_CLAUSE_WORDS for clause in clauses)
        if too_long or _CODE.search(message):
            return A_QUESTION
        verdicts = [self._judge(clause) for clause in clauses]
        if not verdicts or A_QUESTION in verdicts:
            return A_QUESTION
        unusual = {*words(message)} - self.chatty_words
        names_a_subject = any(map(in_documents, [*unusual, *words(" ".join(_NAME.findall(message)))]))
        intent = min((verdict.intent for verdict in verdicts), key=INTENTS.index)
        if not any(verdict.sure for verdict in verdicts) and any(map(in_documents, unusual)):
            return A_QUESTION
        if intent in MAY_NAME_NOTHING and len(unusual) >= SUBJECT_WORDS:
            return A_QUESTION
        sure = all(verdict.sure for verdict in verdicts) and not names_a_subject
        return A_QUESTION if not sure and "?" in message and intent not in MAY_ASK else Verdict(intent, sure)

    def _judge(self, clause: str) -> Verdict:
        if clause in self.examples:
            return Verdict(self.examples[clause], sure=True)
        [scores] = self._kernel(self.encoder.utterances([clause])) @ self.weights
        lead = float(_leads(scores))
        if lead < self.bar:
            return A_QUESTION
        scores[QUESTION_COLUMN] = -torch.inf
        return Verdict(INTENTS[int(scores.argmax())], sure=lead >= self.bar + SURE)

    def _kernel(self, vectors: Tensor) -> Tensor:
        """[vectors, examples] 1 for the same meaning, falling towards 0."""
        return (SHARPNESS * (normalize(vectors - self.centre) @ self.directions.T - 1)).exp()


def plain(text: str) -> str:
    """Without case and punctuation, which say nothing here: people ask without question marks."""
    return " ".join(re.findall(r"[\w']+", text.casefold().replace("’", "'")))


def _leads(scores: Tensor) -> Tensor:
    """By how much all the kinds of small talk together beat the question, in [..., intents]. From about -1 to 1."""
    question = scores[..., QUESTION_COLUMN]
    return (scores.sum(-1) - question) - question


def _example_vectors(examples: list[str], encoder: Encoder, cache: bool) -> Tensor:
    encode = partial(encoder.texts, [("", example) for example in examples])
    return cached_tensor(encode, examples, encoder.fingerprints) if cache else encode()
