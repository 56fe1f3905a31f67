"""From a user's documents and messages to a reply with its sources."""

import copy
import os
from collections.abc import Sequence
from typing import Self

from modeling_mike import KnowledgeGroundedChatPipeline
from modeling_mike.bundle import BUNDLED
from modeling_mike.int8 import use_int8
from modeling_mike.loading import load_checkpoint
from modeling_mike.messages import check_text
from modeling_mike.reading_selector import ReadingSelector

from . import replies
from .documents import Notice, passage
from .documents.titles import SEPARATOR
from .history import recover_history
from .intents import Intent, IntentClassifier, plain
from .messages import Messages, read_messages
from .replies import Reply, Stream, unsourced
from .retrieval.encoding import Encoder, Progress
from .retrieval.index import Index
from .retrieval.indexing import Indexer, Knowledge
from .retrieval.pool import Question, Turn, continuation_pool, picks_of, question_pool, shown_rows
from .selecting import Choice, as_messages, select
from .writing import Passage, Writer, Writing

HISTORY_TURNS = 4  # that the selector reads

Model = str | os.PathLike[str] | KnowledgeGroundedChatPipeline | None


def load_pipeline(model: Model = None, int8: bool = False) -> KnowledgeGroundedChatPipeline:
    """On a GPU, if there is one and `int8` does not ask for the CPU."""
    if not isinstance(model, KnowledgeGroundedChatPipeline):
        loaded, processor = load_checkpoint(os.fspath(model or BUNDLED))
        model = KnowledgeGroundedChatPipeline(model=loaded, processor=processor, device="cpu" if int8 else None)
    if int8:
        use_int8(model.model, model.processor)
    return model


class Assistant:
    """Answers from documents, or says that they do not cover the question.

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
        unchecked: Show a writer's words without checking them against their source.
        cache: Keep the encoded documents in the per-user cache, for a quick next start.
        int8: Run the encoder and the readers in int8 on the CPU. Needs the extra of that name.
        progress: Called while documents are encoded, with the number of texts done and their total.
    """

    def __init__(
        self,
        knowledge: Knowledge = (),
        model: Model = None,
        *,
        topic: str | None = None,
        writer: str | Writer | None = None,
        unchecked: bool = False,
        cache: bool = True,
        int8: bool = False,
        progress: Progress | None = None,
    ) -> None:
        check_text(topic or "", "The topic")
        self.topic = topic
        self.chat = load_pipeline(model, int8)
        self.writing = Writing(writer, self.chat.model, self.chat.processor, unchecked=unchecked)
        self.encoder = Encoder(self.chat)
        self.index = Index(Indexer(self.encoder, progress).collections(knowledge, cache))
        self.classify = IntentClassifier(self.encoder, cache)
        if isinstance(selector := self.chat.model.selector, ReadingSelector):
            selector.readers(self.chat.model.device)  # now, or the first question would wait for their download

    def extended(self, knowledge: Knowledge, progress: Progress | None = None) -> Self:
        """A further assistant that also has this knowledge. It shares the model and index, and writes no file."""
        added = Indexer(self.encoder, progress).collections(knowledge, cache=False)
        further = copy.copy(self)
        further.index = Index([*self.index.collections, *added])
        return further

    @property
    def notices(self) -> list[Notice]:
        """What could not be read, and why."""
        return [notice for collection in self.index.collections for notice in collection.reading.notices]

    def describe(self) -> str:
        """For example "120 pieces from 3 files"."""
        return self.index.describe()

    def subjects(self) -> dict[str, list[str]]:
        """Each document's title, with its main headings."""
        subjects: dict[str, dict[str, None]] = {}
        for title in filter(None, self.index.sections):
            name, *headings = title.split(SEPARATOR)
            subjects.setdefault(name, {}).update(dict.fromkeys(headings[:1]))
        return {name: list(headings) for name, headings in subjects.items()}

    def reply(self, messages: Messages, topic: str | None = None) -> Reply:
        """Answer the last of `messages`. Raises `InputError` if they are malformed."""
        exchanges, utterance = read_messages(messages)
        topic = topic or self.topic or ""
        check_text(topic, "The topic")
        intent, sure = self.classify(utterance, self.index.words.holders)
        if not self.index and intent not in replies.SMALL_TALK:
            return unsourced("not_covered" if intent == Intent.QUESTION else "social", replies.NO_DOCUMENTS)
        history = recover_history(self.index, exchanges)
        picks = picks_of(history)
        match intent:
            case Intent.MORE if sure and picks:
                return self._go_on(utterance, history, topic)
            case Intent.AGAIN if sure and history:
                return self._say_again(history)
            case Intent.ACKNOWLEDGEMENT if picks or not utterance.strip():
                pass  # "Done" may ask for the next step, and an empty message asks the model to lead.
            case _ if sure and intent != Intent.QUESTION:
                return self._small_talk(intent)
        return self._ask(utterance, intent, history, topic)

    def stream(self, messages: Messages, topic: str | None = None) -> Stream:
        """As `reply`, but iterating over the result gives the text in parts. Its `reply` has all the rest."""
        return Stream(self.reply(messages, topic))

    def _ask(self, utterance: str, intent: Intent, history: Sequence[Turn], topic: str) -> Reply:
        if intent == Intent.QUESTION:
            # Selectors learn not to repeat themselves, so a question that comes again is put as if it were new.
            history = [turn for turn in history if plain(turn.utterance) != plain(utterance)]
        question = Question(utterance, history[-HISTORY_TURNS:], topic)
        pool = question_pool(self.index, self.encoder, question)
        if intent == Intent.ACKNOWLEDGEMENT:
            pool = sorted(set(pool) - shown_rows(self.index, picks_of(history)))
        choice = select(self.index, self.encoder, question, pool)
        if choice.pick is not None:
            return self._answer(question, choice)
        if intent not in (Intent.QUESTION, Intent.MORE, Intent.AGAIN):
            return self._small_talk(intent)
        nearest = (each["knowledge"]["title"] for each in choice.candidates if each["knowledge"])
        return unsourced("not_covered", replies.decline(nearest), choice.p_user, choice.candidates)

    def _go_on(self, utterance: str, history: Sequence[Turn], topic: str) -> Reply:
        picks = picks_of(history)
        pool = continuation_pool(self.index, picks)
        if not pool:
            _, subject = self.index.document(picks[-1])
            return unsourced("not_covered", replies.ending(subject))
        question = Question(utterance, history[-HISTORY_TURNS:], topic)
        return self._answer(question, select(self.index, self.encoder, question, pool, may_decline=False))

    def _say_again(self, history: Sequence[Turn]) -> Reply:
        *earlier, last = history
        if last.pick is None:
            return unsourced("not_covered", replies.NOT_COVERED)
        return self._answer(
            Question(last.utterance, earlier[-HISTORY_TURNS:]), Choice(last.pick, None, [], last.beside)
        )

    def _answer(self, question: Question, choice: Choice) -> Reply:
        assert choice.pick is not None
        shown, picked = passage(self.index.pieces, choice.pick, *choice.beside), self.index.cited(choice.pick)
        messages = as_messages(self.index, question)
        conversation = [{"role": message["role"], "content": message["content"]} for message in messages]
        written = self.writing.reply(conversation, Passage(shown.text, picked["title"], verbatim=shown.is_layout))
        return Reply(
            status="answered",
            generated_text=written.text,
            knowledge=picked,
            sources=[self.index.cited(row) for row in shown.numbers],
            p_user=choice.p_user,
            candidates=choice.candidates,
            writer=written.writer,
            unchecked=written.unchecked,
            notice=written.notice,
        )

    def _small_talk(self, intent: Intent) -> Reply:
        return unsourced("social", replies.SMALL_TALK.get(intent) or replies.introduction(self.subjects()))
