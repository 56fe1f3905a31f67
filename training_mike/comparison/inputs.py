"""The prediction files and the data that are named on the command line."""

import argparse
from collections.abc import ItemsView, Sequence
from pathlib import Path

from dataset_scripts import Conversation, DataError, load_conversations, turns_of
from modeling_mike import InputError, Prediction
from training_mike.data import SAMPLE
from training_mike.predictions import read_predictions


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--test_file", help="the conversations that were predicted")
    data.add_argument("--dataset_name", help="or a corpus: wow, holle, cookdial, flodial-small, sample or a Hub id")
    parser.add_argument("--data_dir", help="a local copy of the corpus")
    parser.add_argument("--split", default="test", help="the corpus's split (default: test)")
    parser.add_argument("--drop_last_wizard_turn", action="store_true", help="for predictions of the wow recipe")


def load_split(args: argparse.Namespace) -> list[Conversation]:
    file = SAMPLE / f"{args.split}.jsonl" if args.dataset_name == "sample" else args.test_file
    name, files = ("conversations", {args.split: file}) if file else (args.dataset_name, None)
    splits = load_conversations(name, files, data_dir=args.data_dir, drop_last_wizard_turn=args.drop_last_wizard_turn)
    if args.split not in splits:
        raise InputError(f"{args.dataset_name} has no split {args.split!r}. Choose --split from {', '.join(splits)}.")
    return splits[args.split].to_list()


def named_files(arguments: Sequence[str]) -> ItemsView[str, str]:
    if len(files := dict(map(name_and_file, arguments))) < len(arguments):
        raise InputError("The systems need different names.")
    return files.items()


def name_and_file(argument: str) -> tuple[str, str]:
    name, _, file = argument.partition("=")
    if not (name.strip() and name.isprintable() and file):
        raise InputError(f"--predictions takes NAME=FILE, such as ours=out/predictions.jsonl, not {argument!r}.")
    return name.strip(), file


def read_comparable(file: str | Path, conversations: Sequence[Conversation]) -> list[Prediction]:
    """Read predictions, and refuse a file that skips some replies or initiatives, as its means would not compare."""
    predictions = read_predictions(file, conversations)
    turns = turns_of(conversations)
    for field, label in (("response", "response"), ("p_user", "initiative")):
        scored = [prediction for prediction, turn in zip(predictions, turns, strict=True) if turn.get(label)]
        missing = [prediction for prediction in scored if prediction.get(field) is None]
        if 0 < len(missing) < len(scored):
            raise DataError(
                f'{file}: turn {missing[0]["turn"]} of conversation {missing[0]["id"]!r} has no "{field}", '
                "though other turns do; give it for all turns or for none"
            )
    return predictions
