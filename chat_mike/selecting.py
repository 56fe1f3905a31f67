"""One turn put to the model: rows of the index in, its pick out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from modeling_mike.messages import MAX_CHARACTERS
from modeling_mike.pipeline_mike import Candidate
from modeling_mike.reading_selector import ReadingSelector

from .documents import passage
from .doubt import is_a_guess, worth_showing
from .retrieval.encoding import Encoder
from .retrieval.index import Index
from .retrieval.pool import Question, picks_of


class Choice(NamedTuple):
    pick: int | None  # None declines
    p_user: float | None
    candidates: list[Candidate]  # the best first
    beside: tuple[int, ...] = ()  # rows to show with the pick


def select(index: Index, encoder: Encoder, question: Question, pool: Sequence[int], may_decline: bool = True) -> Choice:
    offered = [index.for_selector(row) | {"row": row} for row in pool]
    chat = {"messages": as_messages(index, question), "knowledge": offered, "topic": question.topic or None}
    with encoder.lock:
        encoder.remember(index.vectors([*pool, *picks_of(question.history)]))
        output = encoder.chat(chat, generate=False)

    ranked = [each for each in output["candidates"] if may_decline or each["knowledge"]]
    rows = [each["knowledge"] and each["knowledge"]["row"] for each in ranked]
    for candidate, row in zip(ranked, rows, strict=True):
        candidate["knowledge"] = None if row is None else index.cited(row)
    if not (pool and may_decline and isinstance(encoder.chat.model.selector, ReadingSelector)):
        return Choice(rows[0], output["p_user"], ranked)
    # Declining competes with the whole passage, since an answer's probability is often spread over its sentences.
    pick = next(row for row in rows if row is not None)
    chances = {row: each["score"] for row, each in zip(rows, ranked, strict=True)}
    beside = worth_showing(index, pick, chances)
    return Choice(None if is_a_guess(index, (pick, *beside), chances) else pick, output["p_user"], ranked, beside)


def as_messages(index: Index, question: Question) -> list[dict[str, Any]]:
    """With quotations for the earlier replies, whatever was shown, so that no client or writer sways the next one."""
    messages: list[dict[str, Any]] = []
    for utterance, pick, beside in question.history:
        quotation = "" if pick is None else passage(index.pieces, pick, *beside).text[:MAX_CHARACTERS]
        knowledge = None if pick is None else index.for_selector(pick)
        messages += [_from_user(utterance), {"role": "assistant", "content": quotation, "knowledge": knowledge}]
    return [*messages, _from_user(question.utterance)]


def _from_user(utterance: str) -> dict[str, Any]:
    return {"role": "user", "content": utterance[-MAX_CHARACTERS:]}  # Joined messages can be longer.
