"""What each of MIKe+'s additions is worth on validation: train the selector without it.

    python benchmarks/additions.py --train_file A --validation_file B --output_dir D [--only NAME...] [FLAGS]

Other flags go to run_mike.py. Finished runs are not repeated.
"""

import argparse
import json
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch.utils._pytree import tree_map

from training_mike.arguments import parse_arguments
from training_mike.job import run_job

FEATURES = "modeling_mike.features_plus"
# A name, and either the function whose features become zero or the flags that turn the addition off.
WITHOUT: dict[str, str | list[str]] = {
    "nothing": [],
    "position": f"{FEATURES}.PoolFeatures.place_in_document",
    "picks": f"{FEATURES}.pick_features",
    "previous_reply": f"{FEATURES}.PoolFeatures.to_dialogue",
    "hindsight": f"{FEATURES}.PoolFeatures.drawn_on",
    "overlap": f"{FEATURES}.PoolFeatures.overlap",
    "topic": f"{FEATURES}.PoolFeatures.to_topic",
    "neighbours": f"{FEATURES}.PoolFeatures.find_neighbours",
    "subject_changes": ["--subject_change_rate", "0"],
    "question_prior": ["--question_prior", "0"],
    "isle": ["--ablation", "no_isle"],
}


@contextmanager
def silenced(name: str) -> Iterator[None]:
    function = pkgutil.resolve_name(name)
    with patch(name, lambda *arguments: tree_map(torch.zeros_like, function(*arguments))):
        yield


def results(folder: Path, flags: list[str]) -> dict[str, Any]:
    if (folder / "all_results.json").exists():
        return json.loads((folder / "all_results.json").read_text())
    return run_job(parse_arguments([*flags, "--do_eval", "--output_dir", str(folder)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=WITHOUT, default=list(WITHOUT))
    options, given = parser.parse_known_args()
    common = ["--vector_cache_dir", str(options.output_dir / "vectors"), *given]
    rows = ["| Without | R@1, gold history | R@1, predicted | Initiative F1 |", "|---|---|---|---|"]
    for name in options.only:
        change, folder = WITHOUT[name], options.output_dir / name
        flags = ["--recipe", "mike-plus-cpu", "--generator", "none", "--do_train", *common]
        with silenced(change) if isinstance(change, str) else nullcontext():
            gold = results(folder, flags if isinstance(change, str) else flags + change)
            own = results(
                folder / "predicted", ["--model_name_or_path", str(folder), "--history", "predicted", *common]
            )
        scores = (
            gold["validation_recall_at_1"],
            own["validation_recall_at_1"],
            gold.get("validation_initiative_macro_f1"),
        )
        rows.append(f"| {name} | {' | '.join('' if score is None else f'{score:.1f}' for score in scores)} |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
