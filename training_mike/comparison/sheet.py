"""Export a blind sheet on which people compare two systems' replies."""

import argparse
import hashlib
import json
import random
from collections.abc import Sequence
from pathlib import Path

from common_mike import write_atomically
from dataset_scripts import Conversation, DataError, pool_of
from modeling_mike import InputError, Prediction
from training_mike.comparison.inputs import add_data_arguments, load_split, named_files
from training_mike.markup import as_csv
from training_mike.predictions import history_of, read_predictions
from training_mike.report import one_line, sentence_text

CRITERIA = ("appropriateness", "informativeness", "engagingness")
COLUMNS = ("item", "context", "candidates", "pick A", "reply A", "pick B", "reply B", *CRITERIA)
SHOWN_CANDIDATES = 10  # a judge cannot read a whole pool for each item
EARLIER_TURNS = 8  # With `one_line`'s limit, this keeps a cell under the 32,767 characters that Excel holds.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--predictions", nargs=2, required=True, metavar="NAME=FILE", help="the two systems")
    add_data_arguments(parser)
    parser.add_argument("--sheet", type=Path, required=True, help="the CSV file to write, for the raters")
    parser.add_argument("--key", type=Path, required=True, help="the JSON file to write, which they must not see")
    parser.add_argument("--size", type=int, default=300, help="how many turns to draw (default: 300)")
    parser.add_argument("--seed", type=int, default=0, help="seeds the draw and the shuffling (default: 0)")


def run(args: argparse.Namespace) -> None:
    files = named_files(args.predictions)
    if args.size < 1:
        raise InputError(f"--size must be at least 1, not {args.size}.")
    if args.sheet.resolve() == args.key.resolve():
        raise InputError("--sheet and --key must be different files.")
    for path in (args.sheet, args.key):
        if path.exists():
            raise InputError(f"{path} exists, and ratings may depend on it. Choose another name, or delete it.")

    conversations = load_split(args)
    systems = {name: _read_replies(file, conversations) for name, file in files}
    rows, items = draw_rows(conversations, systems, args.size, random.Random(args.seed))

    histories = {name: history_of(predictions) for name, predictions in systems.items()}
    write_atomically(args.key, json.dumps({"systems": histories, "items": items}, indent=2) + "\n")
    write_atomically(args.sheet, as_csv([COLUMNS, *rows]))
    print(f"Wrote {len(rows)} turns to {args.sheet}. Give each rater a copy, to answer A, B or tie in its last three")
    print(f"columns, and keep {args.key} from them. Then run `mike tally` on their copies, with --key.")


def draw_rows(
    conversations: Sequence[Conversation], systems: dict[str, list[Prediction]], size: int, rng: random.Random
) -> tuple[list[list[str]], dict[str, dict[str, str | int]]]:
    """Return the sheet's rows, and a key that gives each item's turn and the system shown as A."""
    turns = [(conversation, number) for conversation in conversations for number in range(len(conversation["turns"]))]
    rows, key = [], {}
    for count, position in enumerate(rng.sample(range(len(turns)), min(size, len(turns)))):
        conversation, number = turns[position]
        names = list(systems)[:: -1 if count % 2 else 1]  # Each system is A equally often, since raters favour a side.
        sides = [systems[name][position] for name in names]
        cells = [_context(conversation, number), _candidates(conversation, number, sides, rng)]
        for side in sides:
            cells += [sentence_text(conversation, side["selected"]), one_line(side["response"] or "")]
        entry: dict[str, str | int] = {"id": conversation["id"], "turn": number, "A": names[0]}
        # From the content, so that another sheet's key does not fit.
        item = "item-" + hashlib.sha256(json.dumps([entry, names, cells]).encode()).hexdigest()[:12]
        key[item] = entry
        rows.append([item, *cells, *[""] * len(CRITERIA)])
    rng.shuffle(rows)
    return rows, key


def _read_replies(file: str, conversations: Sequence[Conversation]) -> list[Prediction]:
    predictions = read_predictions(file, conversations)
    if silent := next((prediction for prediction in predictions if prediction["response"] is None), None):
        raise DataError(f'{file}: turn {silent["turn"]} of conversation {silent["id"]!r} has no "response" to rate')
    if history_of(predictions) == "generated":
        raise DataError(
            f"{file}: with generated history this system saw its own earlier replies, but raters see the reference "
            "ones; predict with gold or predicted history"
        )
    return predictions


def _context(conversation: Conversation, number: int) -> str:
    lines = [("Topic", conversation["topic"])]
    for turn in conversation["turns"][max(0, number - EARLIER_TURNS) : number]:
        lines += [("User", turn["utterance"]), ("System", turn["response"] or "")]
    lines.append(("User", conversation["turns"][number]["utterance"]))
    return "\n".join(f"{speaker}: {one_line(text)}" for speaker, text in lines if text)


def _candidates(conversation: Conversation, number: int, sides: list[Prediction], rng: random.Random) -> str:
    """List both picks, the gold and random others, in an order that tells nothing of which is which."""
    turn = conversation["turns"][number]
    pool = pool_of(conversation, turn)
    wanted = [*(side["selected"] for side in sides), *(turn["gold"] or [])[:1], *rng.sample(pool, len(pool))]
    in_pool = set(pool)
    distinct = dict.fromkeys(sentence_text(conversation, index) for index in wanted if index in in_pool)
    texts = list(distinct)[:SHOWN_CANDIDATES]
    rng.shuffle(texts)
    return "\n".join(f"{place}. {text}" for place, text in enumerate(texts, start=1))
