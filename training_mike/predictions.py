"""Prediction files: one JSON object a turn, from this package or from any other system."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from common_mike import write_atomically
from dataset_scripts import Conversation, DataError, pool_of, read_json_lines
from dataset_scripts.errors import located
from modeling_mike import Prediction

NO_HISTORY = "none"
UNSTATED_HISTORY = "unstated"
STATED_HISTORIES = ("gold", "predicted", "generated", NO_HISTORY)
RANKINGS = ("ranking", "user_picks", "system_picks")

P = TypeVar("P", bound=Mapping[str, Any])


def write_predictions(path: str | Path, predictions: Iterable[Mapping[str, Any]]) -> None:
    write_atomically(path, "".join(json.dumps(prediction, ensure_ascii=False) + "\n" for prediction in predictions))


def read_predictions(path: str | Path, conversations: Iterable[Conversation]) -> list[Prediction]:
    """Read exactly one valid prediction for every turn of `conversations`, and return them in that order."""
    by_id = {conversation["id"]: conversation for conversation in conversations}
    predictions: list[Prediction] = []
    first_lines: dict[tuple[str, int], int] = {}
    for line, record in read_json_lines(path):
        with located(f"{path}, line {line}"):
            prediction = _parse(record)
            _check_against_conversation(prediction, by_id)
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


def _parse(record: Any) -> Prediction:
    if not isinstance(record, dict):
        raise DataError('expected one object a line, such as {"id": "c1", "turn": 0, "selected": 3}')
    for field in ("id", "turn", "selected"):
        if field not in record:
            raise DataError(f'"{field}" is missing')

    def require(is_valid: bool, field: str, expected: str) -> None:
        if not is_valid:
            raise DataError(f'"{field}" must be {expected}, not {json.dumps(record[field], ensure_ascii=False):.60}')

    selected, p_user, response, history = map(record.get, ("selected", "p_user", "response", "history"))
    require(type(record["id"]) in (str, int), "id", "a conversation's id")
    require(_is_index(record["turn"]), "turn", "a whole number from 0")
    require(selected is None or _is_index(selected), "selected", "an index into knowledge, or null for no knowledge")
    require(p_user is None or (type(p_user) in (int, float) and 0 <= p_user <= 1), "p_user", "from 0 to 1, or null")
    require(response is None or isinstance(response, str), "response", "a string or null")
    require(history is None or history in STATED_HISTORIES, "history", f"one of {', '.join(STATED_HISTORIES)}")

    prediction: Any = {"id": str(record["id"]), "turn": int(record["turn"]), "selected": _as_pick(selected)}
    prediction |= {"p_user": p_user, "response": response} | ({"history": history} if history else {})
    for field in RANKINGS:
        if (ranking := record.get(field)) is not None:
            is_list = isinstance(ranking, list) and all(index is None or _is_index(index) for index in ranking)
            require(is_list and len(set(ranking)) == len(ranking), field, "a list of distinct indices or null")
            require(field != "ranking" or ranking[:1] == [selected], field, 'a list that starts with "selected"')
            prediction[field] = list(map(_as_pick, ranking))
    return prediction


def _as_pick(index: float | None) -> int | None:
    return None if index is None else int(index)


def _is_index(value: Any) -> bool:
    # pandas writes 3 as 3.0 in a column that holds a null.
    return type(value) in (int, float) and value >= 0 and value % 1 == 0


def _check_against_conversation(prediction: Mapping[str, Any], conversations: Mapping[str, Conversation]) -> None:
    conversation_id, turn = prediction["id"], prediction["turn"]
    if conversation_id not in conversations:
        raise DataError(
            f"no conversation has the id {conversation_id!r}; were these predictions made on another split?"
        )
    turns, knowledge = conversations[conversation_id]["turns"], conversations[conversation_id]["knowledge"]
    if turn >= len(turns):
        raise DataError(f"there is no {_name_turn(conversation_id, turn)}: its turns are 0 to {len(turns) - 1}")
    pool = set(pool_of(conversations[conversation_id], turns[turn]))
    ranked = [(f'"{field}" has', index) for field in RANKINGS for index in prediction.get(field, ())]
    for subject, index in [('"selected" is', prediction["selected"]), *ranked]:
        if index is None or index in pool:
            continue
        if index >= len(knowledge):
            raise DataError(
                f"{subject} {index}, but conversation {conversation_id!r} has {len(knowledge)} sentences, "
                "counted from 0"
            )
        raise DataError(
            f"{subject} {index}, which is not among the candidates of {_name_turn(conversation_id, turn)}; "
            "give an index into knowledge, not a position in the pool"
        )
