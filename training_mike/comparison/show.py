"""Why did it pick that? Conversations turn by turn, and each system's errors by their cause."""

import argparse
from collections import Counter
from collections.abc import Sequence

from common_mike import printable
from dataset_scripts import Conversation, Turn
from modeling_mike import InputError, Prediction
from training_mike.comparison.inputs import add_data_arguments, load_split, named_files
from training_mike.markup import Table, latex, print_table
from training_mike.metrics.selection import acceptable_picks, as_index
from training_mike.predictions import history_of, read_predictions
from training_mike.report import conversation_table

RIGHT, OUTSIDE, MIXING, BOTH, OTHER = OUTCOMES = (
    "Right",
    "Gold outside the pool",
    "Lost in the mixing",
    "Missed by both selectors",
    "Missed by its one selector",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--predictions", nargs="+", required=True, metavar="NAME=FILE", help="one or more systems")
    add_data_arguments(parser)
    parser.add_argument("--conversations", nargs="+", metavar="ID", help="which to show (default: the first)")
    parser.add_argument("--top", type=int, choices=(1, 2, 3), default=2, help="picks of each selector (default: 2)")
    parser.add_argument("--latex", action="store_true", help="print LaTeX tables, for a case study")


def run(args: argparse.Namespace) -> None:
    conversations = {conversation["id"]: conversation for conversation in load_split(args)}
    chosen = args.conversations or list(conversations)[:1]
    if unknown := [name for name in chosen if name not in conversations]:
        examples = ", ".join(map(repr, list(conversations)[:3]))
        raise InputError(f"No conversation has the id {unknown[0]!r}. The first ids are {examples}.")
    systems = {name: read_predictions(file, conversations.values()) for name, file in named_files(args.predictions)}
    tables = [conversation_table(conversations[name], systems, args.top) for name in chosen]
    tables.append(error_table(list(conversations.values()), systems))
    if args.latex:
        print(printable(latex(tables)), end="")
    else:
        for table in tables:
            print_table(table)


def error_table(conversations: Sequence[Conversation], systems: dict[str, list[Prediction]]) -> Table:
    turns = [(conversation, turn) for conversation in conversations for turn in conversation["turns"]]
    labelled = [place for place, (_, turn) in enumerate(turns) if turn["gold"] is not None]
    counts = {
        f"{name} ({history_of(predictions)} history)": Counter(outcome(*turns[n], predictions[n]) for n in labelled)
        for name, predictions in systems.items()
    }
    rows = [
        {"": label} | {name: f"{own[label]} ({own[label] / len(labelled):.1%})" for name, own in counts.items()}
        for label in OUTCOMES
        if any(own[label] for own in counts.values())
    ]
    caption = f"All {len(labelled):,} labelled turns. Lost in the mixing: a selector ranked a gold first, and lost."
    return Table(caption, ["", *counts], [rows])


def outcome(conversation: Conversation, turn: Turn, prediction: Prediction) -> str:
    right = acceptable_picks(conversation, turn)
    if not right:
        return OUTSIDE
    if as_index(prediction["selected"]) in right:
        return RIGHT
    user, system = prediction.get("user_picks"), prediction.get("system_picks")
    if not (user and system):
        return OTHER
    return MIXING if as_index(user[0]) in right or as_index(system[0]) in right else BOTH
