"""What run_mike.py prints."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from common_mike import printable
from dataset_scripts import Conversation
from modeling_mike import Prediction
from modeling_mike.hub import METRIC_NAMES
from modeling_mike.loading import hide_loading_bars
from training_mike.arguments import QUICKSTART, Arguments
from training_mike.data import load_splits
from training_mike.markup import Bold, Cells, Table, print_table
from training_mike.metrics.initiative import USER_LEADS_ABOVE
from training_mike.metrics.selection import acceptable_picks, as_index
from training_mike.output import RESULTS_NAME
from training_mike.predictions import read_predictions

ROWS = METRIC_NAMES | {
    "heuristic_initiative_macro_f1": "  of the question heuristic",
    "first_turn_recall_at_1": "R@1 on first turns",
    "picked_sentence_f1": "F1 of the picked sentence itself",
    "grounding": "Content words from the sentence",
    "turns_scored": "Turns scored",
}

PREDICTION_ROWS = ("User selector", "System selector", "Led by", "Pick", "Reply")
NO_SENTENCE = "(no knowledge)"
SHOWN_CHARACTERS = 1_500
CONDITIONS = ("history", "recipe", "replies_from", "precision")  # what the scores were measured under

NEXT_STEPS = """
The sample is tiny and model-written, so these scores only show that everything runs. Next:

  Chat over your own documents   mike chat {folder} --knowledge FILE_OR_FOLDER
  Train on your conversations    accelerate launch -m run_mike --train_file FILE --output_dir my-mike
  Train the paper's model (GPU)  accelerate launch -m run_mike --recipe wow --output_dir mike-wow
"""


def configure_logging(args: TrainingArguments) -> None:
    """Say what the job is doing, from its first process only."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("training_mike").setLevel(logging.INFO if args.should_log else logging.ERROR)
    logging.getLogger("dataset_scripts").setLevel(logging.WARNING if args.should_log else logging.ERROR)
    hide_loading_bars()


def print_outcome(arguments: Arguments, results: Mapping[str, Any]) -> None:
    args, folder = arguments.training, Path(arguments.training.output_dir)
    if args.process_index > 0:
        return
    print_scores(results)
    is_first_run = arguments.recipe == QUICKSTART and arguments.data.dataset_name == "sample" and args.do_train
    if is_first_run and args.do_predict:
        conversations = load_splits(arguments.data).tests["test"]
        predictions = read_predictions(folder / "predictions.jsonl", conversations)
        print_table(conversation_table(conversations[0], {"MIKe": predictions}, top=0))
    if args.do_train:
        print(printable(f"The model was saved in {folder.absolute()}"))
    if "metric_variants" in results:
        print(printable(f"The scores were saved in {folder.absolute() / RESULTS_NAME}"))
    if is_first_run:
        print(printable(NEXT_STEPS.format(folder=shlex.quote(args.output_dir))))


def print_scores(results: Mapping[str, Any]) -> None:
    splits = [key.removesuffix("_data") for key in results if key.endswith("_data")]
    rows: dict[str, Cells] = defaultdict(dict)
    columns = {split: f"{split} ({results[f'{split}_data']})" for split in splits}
    for (metric, label), (split, column) in product(ROWS.items(), columns.items()):
        if (value := results.get(f"{split}_{metric}")) is not None:
            rows[label][column] = f"{value:.2f}" if isinstance(value, float) else str(value)
    for split, column in columns.items():
        for kind, own in results.get(f"{split}_by_kind", {}).items():
            if "recall_at_1" in own:
                rows[f"R@1 on {kind} turns"][column] = f"{own['recall_at_1']:.2f} of {own['turns_scored']}"
    if rows:
        conditions = ", ".join(f"{name}: {results[name]}" for name in CONDITIONS if results.get(name))
        caption = f"in percent, but for perplexity and counts; {conditions}"
        print_table(Table(caption, ["Score", *columns.values()], [[{"Score": label} | rows[label] for label in rows]]))
    for reason in {value for key, value in results.items() if key.endswith("_meteor_unavailable")}:
        print(reason)


def conversation_table(conversation: Conversation, systems: Mapping[str, Sequence[Prediction]], top: int) -> Table:
    """Lay out a group of rows for each turn, and a column for each system, with `top` picks of each side."""
    own = {name: [p for p in made if p["id"] == conversation["id"]] for name, made in systems.items()}
    groups = []
    for number, turn in enumerate(conversation["turns"]):
        right = [] if turn["gold"] is None else acceptable_picks(conversation, turn)
        gold = "\n".join(sentence_text(conversation, index) for index in turn["gold"] or ()) or NO_SENTENCE
        given = {
            f"User, turn {number}": Bold(one_line(turn["utterance"]) or "(nothing yet)"),
            "Gold": "" if turn["gold"] is None else gold + ("" if right else " (outside the pool)"),
            "Reference reply": one_line(turn["response"] or ""),
        }
        rows = {label: {next(iter(systems)): text} for label, text in given.items() if text}
        cells = {name: _describe(conversation, made[number], right, top) for name, made in own.items()}
        for label in PREDICTION_ROWS:
            rows[label] = {name: cells[name][label] for name in systems if cells[name].get(label)}
        groups.append([{"": label} | row for label, row in rows.items() if row])
    topic = f", about {conversation['topic']}" if conversation["topic"] else ""
    return Table(f"Conversation {conversation['id']}{topic}.", ["", *systems], groups, holds_prose=True)


def _describe(conversation: Conversation, prediction: Prediction, right: list[int], top: int) -> Cells:
    def picks(indices: list[int | None]) -> str:
        return "\n".join("(gold) " * (as_index(i) in right) + sentence_text(conversation, i) for i in indices)

    p_user = prediction["p_user"]
    leader = "" if p_user is None else f"{'user' if p_user > USER_LEADS_ABOVE else 'system'} (p_user {p_user:.2f})"
    sides = prediction.get("user_picks", [])[:top], prediction.get("system_picks", [])[:top]
    cells = *map(picks, sides), leader, picks([prediction["selected"]]), one_line(prediction["response"] or "")
    return dict(zip(PREDICTION_ROWS, cells, strict=True))


def sentence_text(conversation: Conversation, index: int | None) -> str:
    if index is None:
        return NO_SENTENCE
    sentence = conversation["knowledge"][index]
    return one_line(f"{sentence['title']}: {sentence['text']}" if sentence["title"] else sentence["text"])


def one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
