"""What run_mike.py prints."""

import logging
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from transformers import TrainingArguments
from transformers.utils.logging import disable_progress_bar

from dataset_scripts import Conversation, printable
from modeling_mike.model_card import METRIC_NAMES
from training_mike.arguments import QUICKSTART, Arguments
from training_mike.data import load_splits
from training_mike.metrics.initiative import USER_LEADS_ABOVE
from training_mike.output import predictions_name
from training_mike.ownership import RESULTS_NAME
from training_mike.predictions import read_predictions

ROWS = METRIC_NAMES | {
    "heuristic_initiative_macro_f1": "  of the question heuristic",
    "first_turn_recall_at_1": "R@1 on first turns",
    "picked_sentence_f1": "F1 of the picked sentence itself",
    "grounding": "Content words from the sentence",
    "turns_scored": "Turns scored",
}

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
    disable_progress_bar()  # One for every load and save would bury those that matter.


def print_outcome(arguments: Arguments, results: Mapping[str, Any]) -> None:
    args, folder = arguments.training, Path(arguments.training.output_dir)
    if args.process_index > 0:
        return
    print_scores(results)
    is_first_run = arguments.recipe == QUICKSTART and arguments.data.dataset_name == "sample" and args.do_train
    if is_first_run and args.do_predict:
        conversations = load_splits(arguments.data).tests["test"]
        predictions = read_predictions(folder / predictions_name("test", ["test"]), conversations)
        print_conversation(conversations[0], predictions)
    if args.do_train:
        print(printable(f"The model was saved in {folder.absolute()}"))
    if "metric_variants" in results:
        print(printable(f"The scores were saved in {folder.absolute() / RESULTS_NAME}"))
    if is_first_run:
        print(printable(NEXT_STEPS.format(folder=shlex.quote(args.output_dir))))


def literal(text: str, style: str = "") -> Text:
    """Users' text, with neither markup nor control characters obeyed."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text), style)


def print_scores(results: Mapping[str, Any]) -> None:
    splits = [key.removesuffix("_data") for key in results if key.endswith("_data")]
    if not splits:
        return
    labels = ", ".join(f"{name}: {results[name]}" for name in CONDITIONS if results.get(name))
    table = Table("Score", caption=literal(f"in percent, but for perplexity and counts; {labels}"))
    for split in splits:
        table.add_column(literal(f"{split} ({results[f'{split}_data']})"), justify="right")
    for metric, label in ROWS.items():
        values = [results.get(f"{split}_{metric}") for split in splits]
        if any(value is not None for value in values):
            table.add_row(
                label, *(f"{value:.2f}" if isinstance(value, float) else str(value or "") for value in values)
            )
    for kind in sorted({kind for split in splits for kind in results.get(f"{split}_by_kind", ())}):
        own = [results.get(f"{split}_by_kind", {}).get(kind, {}) for split in splits]
        cells = [f"{s['recall_at_1']:.2f} of {s['turns_scored']}" if "recall_at_1" in s else "" for s in own]
        table.add_row(literal(f"R@1 on {kind} turns"), *cells)
    Console().print(table)
    for reason in {value for key, value in results.items() if key.endswith("_meteor_unavailable")}:
        print(reason)


def print_conversation(conversation: Conversation, predictions: Sequence[Mapping[str, Any]]) -> None:
    table = Table.grid(padding=(0, 2))
    for turn, prediction in zip(conversation["turns"], predictions, strict=False):
        selected, p_user = prediction["selected"], prediction["p_user"]
        pick = "no knowledge" if selected is None else conversation["knowledge"][selected]["text"]
        table.add_row("User", literal(turn["utterance"], "bold"))
        table.add_row("Pick", literal(pick, "dim"))
        if p_user is not None:
            leader = "user" if p_user > USER_LEADS_ABOVE else "system"
            table.add_row("Led by", literal(f"{leader} (p_user {p_user:.2f})", "dim"))
        table.add_row("Reply", literal(prediction["response"] or ""))
        table.add_row()
    Console().print("", table)
