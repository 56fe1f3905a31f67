"""One turn put to the model: rows of the index in, its pick out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from modeling_mike.messages import MAX_CHARACTERS
from modeling_mike.pipeline_mike import Candidate

from .documents import passage
from .retrieval.encoding import Encoder
from .retrieval.index import Index
from .retrieval.pool import Turn, picks_of


class Choice(NamedTuple):
    pick: int | None  # None declines
    p_user: float | None
    candidates: list[Candidate]  # the pick first


def select(
    index: Index,
    encoder: Encoder,
    utterance: str,
    history: Sequence[Turn],
    pool: Sequence[int],
    topic: str,
    may_decline: bool = True,
) -> Choice:
    # The model is told of quotations, whatever was shown, so that no writer or client changes its picks.
    messages: list[dict[str, Any]] = []
    for asked, pick in history:
        quotation = "" if pick is None else passage(index.pieces, pick).text[:MAX_CHARACTERS]
        knowledge = None if pick is None else index.for_selector(pick)
        messages += [_from_user(asked), {"role": "assistant", "content": quotation, "knowledge": knowledge}]
    offered = [index.for_selector(row) | {"row": row} for row in pool]
    chat = {"messages": [*messages, _from_user(utterance)], "knowledge": offered, "topic": topic or None}
    with encoder.lock:
        encoder.remember(index.vectors([*pool, *picks_of(history)]))
        output = encoder.chat(chat, generate=False)

    ranked = [each for each in output["candidates"] if may_decline or each["knowledge"]]
    rows = [each["knowledge"] and each["knowledge"]["row"] for each in ranked]
    for candidate, row in zip(ranked, rows, strict=True):
        candidate["knowledge"] = None if row is None else index.cited(row)
    return Choice(rows[0], output["p_user"], ranked)


def _from_user(utterance: str) -> dict[str, Any]:
    return {"role": "user", "content": utterance[-MAX_CHARACTERS:]}  # Joined messages can be longer.
