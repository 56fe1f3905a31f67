"""Prediction files: one JSON object a turn, from this package or from any other system."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from common_mike import write_atomically
from dataset_scripts import Conversation, DataError, pool_of, read_json_lines
from dataset_scripts.errors import located
from dataset_scripts.record import Record, excerpt, expect
from dataset_scripts.validation import optional_label
from modeling_mike import HISTORY_MODES, Prediction

NO_HISTORY = "none"
UNSTATED_HISTORY = "unstated"
STATED_HISTORIES = (*HISTORY_MODES, NO_HISTORY)
RANKINGS = ("ranking", "user_picks", "system_picks")

P = TypeVar("P", bound=Mapping[str, Any])


def write_predictions(path: str | Path, predictions: Iterable[Mapping[str, Any]]) -> None:
    """Write a prediction file, whole or not at all."""
    write_atomically(path, as_json_lines(predictions))


def as_json_lines(predictions: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(prediction, ensure_ascii=False) + "\n" for prediction in predictions)


def read_predictions(path: str | Path, conversations: Iterable[Conversation]) -> list[Prediction]:
    """Read exactly one valid prediction for every turn of `conversations`, and return them in that order."""
    by_id = {conversation["id"]: conversation for conversation in conversations}
    predictions: list[Prediction] = []
    first_lines: dict[tuple[str, int], int] = {}
    for line, value in read_json_lines(path):
        with located(f"{path}, line {line}"):
            prediction = _parse(Record(value), by_id)
            key = prediction["id"], prediction["turn"]
            if first_lines.setdefault(key, line) != line:
                raise DataError(f"{_name_turn(*key)} was already predicted on line {first_lines[key]}")
            predictions.append(prediction)
            if (mode := history_of([prediction])) != history_of(predictions):
                raise DataError(f"history is {mode} here but {history_of(predictions)} above; keep one mode a file")
            if ("ranking" in prediction) != ("ranking" in predictions[0]):
                raise DataError('give "ranking" on every line or on none')
    return in_turn_order(by_id.values(), predictions, source=str(path))


def history_of(predictions: Sequence[Mapping[str, Any]]) -> str:
    """Return the history mode of one run, or "unstated"."""
    return (predictions[0].get("history") if predictions else None) or UNSTATED_HISTORY


def in_turn_order(
    conversations: Iterable[Conversation], predictions: Iterable[P], source: str = "predictions"
) -> list[P]:
    """Line predictions up with the turns of `conversations`, or name the first turn on which the two differ."""
    remaining: dict[tuple[str, int], P] = {}
    for prediction in predictions:
        key = prediction["id"], prediction["turn"]
        if key in remaining:
            raise DataError(f"{source}: {_name_turn(*key)} is predicted twice")
        remaining[key] = prediction
    keys = [(conversation["id"], turn) for conversation in conversations for turn in range(len(conversation["turns"]))]
    if missing := [key for key in keys if key not in remaining]:
        raise DataError(
            f"{source}: no prediction for {_name_turn(*missing[0])} ({len(missing)} of {len(keys)} turns missing)"
        )
    ordered = [remaining.pop(key) for key in keys]
    if remaining:
        raise DataError(f"{source}: {_name_turn(*next(iter(remaining)))} is not in the conversations")
    return ordered


def _name_turn(conversation_id: str, turn: int) -> str:
    return f"turn {turn} of conversation {conversation_id!r}"


def _parse(record: Record, conversations: Mapping[str, Conversation]) -> Prediction:
    conversation_id, number = optional_label(record, "id") or record.required("id", str), record.required("turn", int)
    if not (conversation := conversations.get(conversation_id)):
        raise DataError(
            f"no conversation has the id {conversation_id!r}; were these predictions made on another split?"
        )
    turn, turns = _name_turn(conversation_id, number), conversation["turns"]
    if not 0 <= number < len(turns):
        raise DataError(f"there is no {turn}: its turns are 0 to {len(turns) - 1}")
    pool = {None, *pool_of(conversation, turns[number])}

    def pick(value: Any, path: str) -> int | None:
        if (index := None if value is None else expect(value, int, path)) not in pool:
            raise DataError(
                f"{path} is {index}, which is not among the candidates of {turn}; give an index from 0 into its "
                f"{len(conversation['knowledge'])} sentences, not a position in the pool, or null for no knowledge"
            )
        return index

    if "selected" not in record.fields:
        raise DataError("selected is missing; give null for no knowledge")
    selected, p_user = pick(record.fields["selected"], "selected"), record.fields.get("p_user")
    if p_user is not None and not (type(p_user) in (int, float) and 0 <= p_user <= 1):
        raise DataError(f"p_user must be from 0 to 1, not {excerpt(p_user)}")
    prediction: Any = {"id": conversation_id, "turn": number, "selected": selected, "p_user": p_user}
    prediction["response"] = record.optional("response", str)
    if history := record.choice("history", STATED_HISTORIES):
        prediction["history"] = history
    for field in filter(record.has, RANKINGS):
        prediction[field] = ranking = [pick(*item) for item in record.items_of(field)]
        if len(set(ranking)) < len(ranking):
            raise DataError(f"{field} lists a candidate twice")
    if prediction.get("ranking", [selected])[:1] != [selected]:
        raise DataError("ranking must start with selected")
    return prediction
