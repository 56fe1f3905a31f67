"""From a user's documents and messages to a reply with its sources."""

import copy
import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from modeling_mike import InputError, KnowledgeGroundedChatPipeline, MikeModel, MikeProcessor
from modeling_mike.int8 import supports_int8, use_int8
from modeling_mike.loading import load_checkpoint
from modeling_mike.pipeline_mike import Candidate, check_text
from modeling_mike.pretrained import default_device
from modeling_mike.saved_files import BUNDLED
from modeling_mike.tokenizing import forgetting_texts

from .answering import replies
from .answering.excerpts import Excerpt, excerpt
from .answering.history import Tracer
from .answering.intents import IntentClassifier
from .answering.leading import place_of
from .answering.links import fault_in_pattern, with_url
from .answering.messages import Messages, read_messages
from .answering.policy import Chat, Decision, Policy
from .answering.ranking import HISTORY_TURNS, Ranker, Turn
from .answering.replies import Reply, Step, Stream
from .answering.understanding import Interpreter
from .documents import Notice
from .retrieval.encoding import Encoder, Progress
from .retrieval.index import Collection, Index
from .retrieval.indexing import Indexer, Knowledge
from .writing import QUOTATION, Judge, Judging, Passage, Writer, Writing, Written

Model = str | os.PathLike[str] | KnowledgeGroundedChatPipeline | None


def load_encoder(model: Model = None, int8: bool | None = None) -> Encoder:
    """Load a model on a GPU, or else in int8 if that works. A loaded pipeline changes only if `int8` is True."""
    if isinstance(model, KnowledgeGroundedChatPipeline):
        return _prepared(model.model, model.processor, bool(int8))
    loaded, processor = load_checkpoint(os.fspath(model or BUNDLED))
    if not int8:
        loaded.to(default_device())
    return _prepared(loaded, processor, supports_int8(loaded) if int8 is None else int8)


def _prepared(model: MikeModel, processor: MikeProcessor, int8: bool) -> Encoder:
    if int8:
        use_int8(model, processor)
    model.selector.prepare()  # now, or the first question would wait for a download
    return Encoder(model, processor)


class Assistant:
    """Answers from documents, says that it is not sure, or says that it found nothing.

    ```python
    assistant = Assistant(knowledge=["handbook/", "manual.pdf"])
    out = assistant.reply([{"role": "user", "content": "How long is the warranty?"}])
    out["status"], out["generated_text"], out["sources"]
    ```

    It keeps no conversation, and several threads may use it at once.

    Args:
        knowledge: Files, folders, saved indexes and pieces as dicts; or a `Reading` from `chat_mike.documents`.
        model: A checkpoint's folder or Hub id, or a loaded pipeline. By default, the bundled model.
        topic: What conversations are about, unless `reply` is told otherwise.
        writer: Who words an answer: "quotation", "generator", a chat model or an endpoint. See docs/writers.md.
        judge: Who chooses among the best passages: a chat model, an endpoint or a `Judge`. By default, MIKe alone.
        unchecked: Show a writer's words without checking them against their source.
        source_url: Gives sources a `url`, as in "https://docs.example/{path}#{anchor}". See docs/serving.md.
        cache: Keep the encoded documents in the per-user cache, for a quick next start.
        int8: Run the encoder and the reranker in int8. By default, on a CPU that supports it.
        progress: Called while documents are encoded, with the number of texts done and their total.
    """

    def __init__(
        self,
        knowledge: Knowledge = (),
        model: Model = None,
        *,
        topic: str | None = None,
        writer: str | Writer | None = None,
        judge: str | Judge | None = None,
        unchecked: bool = False,
        source_url: str | None = None,
        cache: bool = True,
        int8: bool | None = None,
        progress: Progress | None = None,
    ) -> None:
        check_text(topic or "", "The topic")
        if source_url and (fault := fault_in_pattern(source_url)):
            raise InputError(f"source_url {fault}.")
        self.topic, self.source_url = topic, source_url
        self.encoder = load_encoder(model, int8)
        self.model, self.processor = self.encoder.model, self.encoder.processor
        self.writing = Writing(writer, self.model, self.processor, unchecked=unchecked)
        self.judging = None if judge is None else Judging(judge)
        self.classify = IntentClassifier(self.encoder, cache)
        self._open(Indexer(self.encoder, progress).collections(knowledge, cache))

    def extended(self, knowledge: Knowledge, progress: Progress | None = None) -> Self:
        """Return an assistant that also has this knowledge. It shares the model and index, and writes no file."""
        added = Indexer(self.encoder, progress).collections(knowledge, cache=False)
        further = self.over([*self.index.collections, *added])
        further._published = self._published
        return further

    def over(self, collections: Sequence[Collection]) -> Self:
        """Return an assistant with the same model and settings, and these documents alone."""
        further = copy.copy(self)
        further._open(collections)
        return further

    @property
    def notices(self) -> list[Notice]:
        """These say what could not be read, and why."""
        return [notice for collection in self.index.collections for notice in collection.reading.notices]

    def describe(self) -> str:
        """Say how much it has read, as in "120 pieces from 3 files"."""
        return self.index.describe()

    def subjects(self) -> dict[str, list[str]]:
        """Return each document's title, with its main headings."""
        return self.index.subjects()

    @forgetting_texts()
    def reply(self, messages: Messages, topic: str | None = None, files: Sequence[str] | None = None) -> Reply:
        """Answer the last of `messages`, from these `files` and folders alone if any are given.

        Raises `InputError` if the messages are malformed, or a file is not among the sources.
        """
        exchanges, message = read_messages(messages)
        topic = topic or self.topic or ""
        check_text(topic, "The topic")
        history = self.trace(exchanges)
        sources = None if files is None else self._sources(files)
        chat = Chat(history, topic, sources, self._judged if self.judging else None)
        decision = self.policy.decide(message, chat)
        written = self._written(decision, history, message)
        place = decision.place or (None if replies.ends_walk(decision.before) else place_of(history))
        picks = [each.pick for each in decision.excerpts[:1]]
        return Reply(
            status=decision.status,
            generated_text="\n\n".join(filter(None, [decision.before, written and written.text, decision.after])),
            knowledge=self._cited(picks[0]) if picks else None,
            sources=[self._cited(row) for each in decision.excerpts for row in each.rows],
            citations=[self._cited(each.pick) for each in decision.excerpts],
            passages=[each.text for each in decision.excerpts],
            step=Step(number=place.step + 1, of=len(place.steps)) if place and place.is_walk else None,
            p_user=decision.ranking.p_user,
            candidates=[
                Candidate(
                    knowledge=None if row is None else self._cited(row),
                    score=score,
                    user_score=user_score,
                    system_score=system_score,
                )
                for row, score, user_score, system_score in sorted(
                    decision.ranking.candidates, key=lambda candidate: candidate.row not in picks
                )
            ],
            writer=written.writer if written else None,
            unchecked=bool(written and written.unchecked),
            notice=" ".join(filter(None, [decision.notice, written and written.notice])) or None,
        )

    def stream(self, messages: Messages, topic: str | None = None, files: Sequence[str] | None = None) -> Stream:
        """Answer as `reply` does. Iterating over the result gives the text in parts, and its `reply` has the rest."""
        return Stream(self.reply(messages, topic, files))

    def _open(self, collections: Sequence[Collection]) -> None:
        self.index = Index(collections)
        self._published = len(self.index)  # The rows that `source_url` leads to. An upload is not on that site.
        self.trace, self.ranker = Tracer(self.index), Ranker(self.index, self.encoder)
        self.interpreter = Interpreter(self.index, self.encoder.is_english)
        classify = partial(self.classify, in_documents=self.index.words.holders)
        self.policy = Policy(self.interpreter, self.ranker, classify, self.model.selector.thresholds)

    def _cited(self, row: int) -> dict[str, Any]:
        source = self.index.cited(row)
        return with_url(source, self.source_url) if self.source_url and row < self._published else source

    def _sources(self, files: Sequence[str]) -> set[str]:
        names = [files] if isinstance(files, str) else files
        if not (isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names)):
            raise InputError("files must be a list of one or more names of files or folders.")
        sources = set()
        for name in names:
            found = {each for each in self.index.files if f"{each}/".startswith(f"{name.removesuffix('/')}/")}
            if not found:
                raise InputError(f"files: no source is named {name[:200]!r}. Use the names that replies cite.")
            sources |= found
        return sources

    def _written(self, decision: Decision, history: Sequence[Turn], message: str) -> Written | None:
        """Word a decision's passages. A writer gets only a single, sure answer, and never a step."""
        if not decision.excerpts:
            return None
        if decision.status == "unsure":
            return Written(replies.hedge([(self.index.cited(each.pick), each.text) for each in decision.excerpts]))
        if len(decision.excerpts) > 1 or decision.place:
            return Written("\n\n".join(each.text for each in decision.excerpts), QUOTATION)
        return self.writing.reply(self._conversation(history, message), self._passage(decision.excerpts[0]))

    def _judged(
        self, question: str, history: Sequence[Turn], shown: Sequence[Excerpt]
    ) -> tuple[int | None, str | None]:
        assert self.judging
        return self.judging.choose(self._conversation(history, question), list(map(self._passage, shown)))

    def _conversation(self, history: Sequence[Turn], message: str) -> list[dict[str, str]]:
        """Return the messages that a writer or judge gets. Earlier replies are quotations, whatever was shown."""
        conversation = []
        for turn in history[-HISTORY_TURNS:]:
            quoted = "" if turn.pick is None else excerpt(self.index, turn.pick, *turn.beside).text
            conversation += [{"role": "user", "content": turn.utterance}, {"role": "assistant", "content": quoted}]
        return [*conversation, {"role": "user", "content": message}]

    def _passage(self, shown: Excerpt) -> Passage:
        return Passage(shown.text, self.index.pieces[shown.pick]["title"], verbatim=shown.is_layout)
