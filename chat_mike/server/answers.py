"""The assistant's reply as a client gets it: with its sources in the text, and cut where the client asked."""

import re
import time
from itertools import accumulate
from uuid import uuid4

from modeling_mike.tokenizing import packed_tokens

from ..answering.links import link
from ..answering.messages import read_messages
from ..answering.replies import Reply, citation
from ..assistant import Assistant
from ..checking.log import Log
from .requests import Question

MODEL = "mike"
EXTRA_FIELDS = ("status", "sources", "citations", "writer", "unchecked", "notice", "step")


class Answer:
    def __init__(self, assistant: Assistant, question: Question, log: Log | None) -> None:
        reply = assistant.reply(question.messages, question.topic, question.files)
        if log:
            log.record(question.messages, reply, question.topic, question.files)
        self.id, self.created, self.with_usage = uuid4().hex, int(time.time()), question.with_usage
        self.extras = {name: value for name, value in reply.items() if name in EXTRA_FIELDS}

        def tokens(text: str) -> int:
            return len(packed_tokens(assistant.processor.tokenizer, text))

        words = re.findall(r"\s*\S+|\s+", _until(question.stop or [], _with_sources(reply)))
        limit = question.max_output_tokens or question.max_completion_tokens or question.max_tokens
        totals = [total for total in accumulate(map(tokens, words)) if limit is None or total <= limit]
        self.words = words[: len(totals)]
        self.text, self.is_cut = "".join(self.words), self.words != words
        exchanges, utterance = read_messages(question.messages)
        self.tokens_read = tokens(utterance) + sum(tokens(each.utterance) + tokens(each.reply) for each in exchanges)
        self.tokens_written = max(totals, default=0)


def _with_sources(reply: Reply) -> str:
    """Add the sources and any notice for clients that show only the text. An unsure reply lacks only its links."""
    if reply["status"] == "answered":
        sources = (" ".join(filter(None, [citation(piece), link(piece)])) for piece in reply["citations"])
        lines = [f"Source: {source}" for source in sources if source]
    else:
        lines = [f"Source {n}: {url}" for n, url in enumerate(map(link, reply["citations"]), start=1) if url]
    return "\n\n".join([reply["generated_text"], *lines, *([f"Note: {reply['notice']}"] if reply["notice"] else [])])


def _until(stops: list[str], text: str) -> str:
    return text[: min((text.index(stop) for stop in stops if stop and stop in text), default=None)]
