"""The checkpoint's own generator as a writer."""

import copy
from itertools import pairwise
from threading import Lock

from modeling_mike import InputError, MikeModel, MikeProcessor
from modeling_mike.pipeline_mike import write_replies

from .seam import GENERATOR, Conversation, Passage


class OwnGenerator:
    name = GENERATOR

    def __init__(self, model: MikeModel | None, processor: MikeProcessor | None) -> None:
        if model is None or processor is None or model.generator is None:
            raise InputError("This checkpoint has no generator, so choose another writer.")
        self.model = model
        self.processor = copy.deepcopy(processor)  # A tokenizer cannot serve this and the selector at once.
        self.lock = Lock()

    def write(self, conversation: Conversation, passage: Passage) -> str:
        pairs = pairwise([{"content": ""}, *conversation])
        turns = [{"utterance": a["content"], "response": b["content"]} for a, b in pairs if b["role"] == "assistant"]
        turn = {"utterance": conversation[-1]["content"], "gold": [0]}
        knowledge = [{"title": passage.title, "text": passage.text}]
        with self.lock:
            batch = self.processor({"knowledge": knowledge, "turns": [*turns, turn]}).to(self.model.device)
            last = batch.last_turns
            return write_replies(self.model, self.processor, batch, batch.gold[last], last)[0]
