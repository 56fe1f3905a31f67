"""The checkpoint's own generator as a writer."""

import copy
from threading import Lock

from modeling_mike import MikeModel, MikeProcessor
from modeling_mike.prediction import last_turns, write_replies

from .seam import GENERATOR, Conversation, Passage


class OwnGenerator:
    name = GENERATOR

    def __init__(self, model: MikeModel, processor: MikeProcessor) -> None:
        self.model = model
        self.processor = copy.deepcopy(processor)  # A tokenizer cannot serve this and the selector at once.
        self.lock = Lock()

    def write(self, conversation: Conversation, passage: Passage) -> str:
        *earlier, last = conversation
        # Of the earlier turns, a generator reads only the latest reply.
        turns = [{"utterance": "", "response": m["content"]} for m in earlier[-1:] if m["role"] == "assistant"]
        knowledge = [{"title": passage.title, "text": passage.text}]
        with self.lock:
            batch = self.processor(
                {"knowledge": knowledge, "turns": [*turns, {"utterance": last["content"], "gold": [0]}]}
            ).to(self.model.device)
            turn = last_turns(batch)
            return write_replies(self.model, self.processor, batch, batch.gold[turn], turn)[0]
