"""Prediction files named on the command line."""

from collections.abc import Sequence
from pathlib import Path

from dataset_scripts import Conversation, DataError
from modeling_mike import InputError, Prediction
from training_mike.predictions import read_predictions


def name_and_file(argument: str) -> tuple[str, str]:
    name, _, file = argument.partition("=")
    if not (name.strip() and name.isprintable() and file):
        raise InputError(f"--predictions takes NAME=FILE, such as ours=out/predictions.jsonl, not {argument!r}.")
    return name.strip(), file


def read_comparable(file: str | Path, conversations: Sequence[Conversation]) -> list[Prediction]:
    """Also refuse a file that skips some replies or initiatives: its means would be over other turns than the rest."""
    predictions = read_predictions(file, conversations)
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    for field, label in (("response", "response"), ("p_user", "initiative")):
        scored = [prediction for prediction, turn in zip(predictions, turns, strict=True) if turn.get(label)]
        missing = [prediction for prediction in scored if prediction.get(field) is None]
        if 0 < len(missing) < len(scored):
            raise DataError(
                f'{file}: turn {missing[0]["turn"]} of conversation {missing[0]["id"]!r} has no "{field}", '
                "though other turns do; give it for all turns or for none"
            )
    return predictions
