"""The `knowledge-grounded-chat` pipeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

from transformers import Pipeline

from .batch import ABSENT, ConversationBatch
from .encoder import VectorCache
from .errors import InputError
from .messages import read_chat
from .prediction import last_turns, write_replies
from .processing_mike import Conversation
from .selection import Scores

PIPELINE_TASK = "knowledge-grounded-chat"
CACHED_VECTORS = 50_000


class Candidate(TypedDict):
    knowledge: Any  # the sentence as the caller gave it; None for "no knowledge"
    score: float  # its probability
    user_score: float | None  # the same by the user-initiative selector alone
    system_score: float | None  # and by the system-initiative selector


class ChatOutput(TypedDict):
    generated_text: str | None
    knowledge: Any
    p_user: float | None
    candidates: list[Candidate]  # the pick first


@dataclass
class Questions:
    conversations: list[Conversation]
    batch: ConversationBatch


@dataclass
class Answers:
    questions: Questions
    scores: Scores
    places: list[int]
    replies: Sequence[str | None]


class KnowledgeGroundedChatPipeline(Pipeline):
    """Picks a sentence for a chat's last message, and replies from it.

    ```python
    chat = pipeline("knowledge-grounded-chat", model=path, trust_remote_code=True)
    messages = [{"role": "user", "content": "Is skiing old?"}]
    out = chat({"messages": messages, "knowledge": sentences, "topic": "Skiing"})
    messages.append({"role": "assistant", "content": out["generated_text"], "knowledge": out["knowledge"]})
    ```

    It remembers no conversation, only the vectors of recent texts, in `vector_cache`.
    """

    _load_processor = True
    _load_tokenizer = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.pop("local_files_only", None)  # `pipeline()` passes it on, and `generate()` would refuse it
        super().__init__(*args, **kwargs)
        if self.processor is None:
            raise InputError("A model that is already loaded needs its processor too: pass `processor=`.")
        self.vector_cache = VectorCache(CACHED_VECTORS)

    def __call__(self, inputs: Any, batch_size: int | None = None, **kwargs: Any) -> Any:
        """Answer one chat with a `ChatOutput`, a list of chats with a list, and any other iterable lazily.

        Args:
            batch_size: How many chats the model reads at once.
            generate: With False, only select; `generated_text` is then None.
            streamer: Receives one chat's reply as it is written.
            kwargs: Any other arguments of `generate()`.
        """
        settings = self._forward_params | kwargs
        if isinstance(inputs, Mapping | str) or not isinstance(inputs, Iterable):
            return self.run_single([inputs], {}, settings, {})[0]
        if settings.get("streamer") is not None:
            raise InputError("A streamer takes one chat, not a batch of them.")
        outputs = self._in_batches(iter(inputs), max(batch_size or self._batch_size or 1, 1), settings)
        return list(outputs) if isinstance(inputs, list | tuple) else outputs

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        # The base class leaves the processor out.
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)

    def _in_batches(self, chats: Iterator[Any], size: int, settings: dict[str, Any]) -> Iterator[ChatOutput]:
        # The base class batches by padding tensors, which whole conversations are not.
        while batch := list(islice(chats, size)):
            yield from self.run_single(batch, {}, settings, {})

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict, dict, dict]:
        return {}, kwargs, {}

    def preprocess(self, chats: list[Any]) -> Questions:
        conversations = [read_chat(chat) for chat in chats]
        return Questions(conversations, self.processor(conversations))

    def _forward(self, questions: Questions, generate: bool = True, **generation: Any) -> Answers:
        if generation.get("num_return_sequences", 1) != 1:
            raise InputError("The pipeline writes one reply for each chat, so num_return_sequences must be 1.")
        batch = questions.batch.to(self.model.device)
        turns = last_turns(batch)
        selection = self.model.select(batch, turns=turns, vector_cache=self.vector_cache)

        streamer = generation.get("streamer")
        if streamer is not None and hasattr(streamer, "tokenizer"):
            # Only the processor knows which tokenizer the generator has, and how to tidy its text.
            streamer.tokenizer = self.processor
        replies: Sequence[str | None] = [None] * len(turns)
        if generate and self.model.generator:
            replies = write_replies(self.model, self.processor, batch, selection.picks, turns, **generation)
        elif streamer is not None:
            streamer.end()
        return Answers(questions, selection.scores, selection.places.tolist(), replies)

    def postprocess(self, answers: Answers) -> list[ChatOutput]:
        batch, scores = answers.questions.batch, answers.scores
        outputs = []
        for row, turn in enumerate(last_turns(batch)):
            knowledge = answers.questions.conversations[row]["knowledge"]
            indices = batch.knowledge_indices[turn][batch.candidates[turn] != ABSENT].tolist()
            columns = (
                [None] * len(indices) if log_probs is None else log_probs[row, : len(indices)].float().exp().tolist()
                for log_probs in (scores.log_probs, scores.user_log_probs, scores.system_log_probs)
            )
            candidates = [
                Candidate(
                    knowledge=None if index == ABSENT else knowledge[index],
                    score=score,
                    user_score=user_score,
                    system_score=system_score,
                )
                for index, score, user_score, system_score in zip(indices, *columns, strict=True)
            ]
            pick = candidates.pop(answers.places[row])
            outputs.append(
                ChatOutput(
                    generated_text=answers.replies[row],
                    knowledge=pick["knowledge"],
                    p_user=None if scores.p_user is None else scores.p_user[row].item(),
                    candidates=[pick, *sorted(candidates, key=lambda candidate: -candidate["score"])],
                )
            )
        return outputs
