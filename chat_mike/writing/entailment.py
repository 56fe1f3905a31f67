"""Whether one text follows from another, by a model of natural language inference."""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

from modeling_mike import InputError
from modeling_mike.loading import load_pipeline, opening

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


class Judgement(NamedTuple):
    """Probabilities."""

    entailment: float
    contradiction: float


Judge = Callable[[str, str], Judgement]  # of a premise and a claim


class Entailment:
    def __init__(self, name_or_path: str = DEFAULT_MODEL) -> None:
        with opening(f"The check's entailment model, {name_or_path}"):
            self.classify = load_pipeline("text-classification", name_or_path)
            if not set(Judgement._fields) <= {label.lower() for label in self.classify.model.config.id2label.values()}:
                raise InputError('its labels must include "entailment" and "contradiction".')
        self.lock = Lock()

    def __call__(self, premise: str, claim: str) -> Judgement:
        pair = {"text": premise, "text_pair": claim}
        with self.lock:
            # What is cut off could be the very words that matter.
            if len(self.classify.tokenizer(**pair, verbose=False).input_ids) > self.classify.tokenizer.model_max_length:
                return Judgement(entailment=0.0, contradiction=0.0)
            labels = self.classify(pair, top_k=None, split_special_tokens=True)
        scores = {label["label"].lower(): label["score"] for label in labels}
        return Judgement(scores["entailment"], scores["contradiction"])
