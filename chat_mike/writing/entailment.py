"""Whether one text follows from another, by a model of natural language inference."""

import os
from threading import Lock

from modeling_mike import InputError
from modeling_mike.loading import load_pipeline
from modeling_mike.pretrained import opening

VARIABLE, DEFAULT_MODEL = "MIKE_ENTAILMENT_MODEL", "cross-encoder/nli-deberta-v3-xsmall"


class Entailment:
    def __init__(self) -> None:
        name, self.lock = os.environ.get(VARIABLE) or DEFAULT_MODEL, Lock()
        with opening(f"The check's entailment model, {name} (set {VARIABLE}, or choose the writer quotation)"):
            self.classify = load_pipeline("text-classification", name)
            if not {"entailment", "contradiction"} <= set(map(str.lower, self.classify.model.config.id2label.values())):
                raise InputError('its labels must include "entailment" and "contradiction".')

    def __call__(self, premise: str, claim: str) -> dict[str, float]:
        """Give each label's probability. A pair that is too long is not entailed, since what is cut off may matter."""
        pair = {"text": premise, "text_pair": claim}
        with self.lock:
            if len(self.classify.tokenizer(**pair, verbose=False).input_ids) > self.classify.tokenizer.model_max_length:
                return {"entailment": 0.0, "contradiction": 1.0}
            labels = self.classify(pair, top_k=None, split_special_tokens=True)
        return {label["label"].lower(): label["score"] for label in labels}
