"""Train and score several systems on the same data, and write tables and plots."""

import argparse
import os
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

from common_mike import printable
from modeling_mike import HISTORY_MODES, InputError, Prediction
from training_mike.arguments import decisive
from training_mike.comparison.inputs import name_and_file, read_comparable
from training_mike.comparison.paper import paper_sheet, paper_tables
from training_mike.comparison.plan import DATA_LOCATIONS, Plan, flag_name, recipes_of_systems
from training_mike.comparison.rows import Row, score_rows
from training_mike.comparison.runs import complete_all, lock
from training_mike.comparison.tables import RECALL, build_tables
from training_mike.markup import latex, markdown
from training_mike.output import predictions_name
from training_mike.ownership import OutputFolder

LIBRARY_OF_SYSTEM = {"bm25": "rank_bm25", "cosine": "sentence_transformers", "rerank": "sentence_transformers"}

REPORTS = ("table_{}.md", "table_{}.tex", "by_turn_{}.png", "by_initiative_{}.png")  # for each test split
PAPER_REPORTS = ("paper_tables.md", "paper_tables.tex", "paper_tables.csv")

Predictions = list[tuple[str, list[Prediction]]]  # each with its system's name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Every other flag goes to each run, as to run_mike.py: --train_file, --dataset_name and so on."
    add = parser.add_argument
    add("--systems", nargs="+", default=[], metavar="NAME[=RECIPE]", help="all, or any in docs/comparison.md")
    add("--output_dir", type=Path, required=True, help="holds the runs, the tables and the plots")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3], help="each system trains once a seed (default: 1 2 3)")
    add("--history", nargs="+", choices=HISTORY_MODES, default=["gold"], help="modes to predict in (default: gold)")
    add("--predictions", nargs="+", action="extend", default=[], metavar="NAME=FILE", help="other systems' output")
    add("--recipe", default="mike-cpu", help="trains the systems that name none (default: %(default)s)")
    add("--plus_recipe", default="mike-plus-cpu", help="trains mike_plus (default: %(default)s)")
    add("--reference", help="the system that the others are tested against (default: mike, or else the first)")
    add("--cosine_model", default="sentence-transformers/all-MiniLM-L6-v2", help="for cosine and rerank")
    add("--rerank_model", default="cross-encoder/ms-marco-MiniLM-L6-v2", help="for rerank (default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    args.seeds, args.history = list(dict.fromkeys(args.seeds)), list(dict.fromkeys(args.history))
    systems, files = recipes_of_systems(args), list(dict.fromkeys(map(name_and_file, args.predictions)))
    reference = _choose_reference(args.reference, list(systems), [name for name, _ in files])
    _check_environment(list(systems))
    plan = Plan(args, systems)
    given = _read_files(files, plan)
    OutputFolder(args.output_dir).check(form.format(split) for form in REPORTS + PAPER_REPORTS for split in plan.tests)

    failures = complete_all(plan.runs)

    finished = [run for run in plan.runs if run.folder not in failures]
    rows = {}
    for split, conversations in plan.tests.items():
        name = predictions_name(split, plan.tests)
        ours = [(run.system, read_comparable(run.folder / name, conversations)) for run in finished]
        if predictions := ours + given[split]:
            rows[split] = score_rows(conversations, predictions)
    if rows:
        _report(plan, rows, reference, len(failures))
    if failures:
        causes = "".join(f"\n  {folder}: {cause}" for folder, cause in failures.items())
        summary = f"{len(failures)} of {len(plan.runs)} runs failed. The same command retries them."
        raise SystemExit(printable(summary + causes))


def _choose_reference(reference: str | None, systems: list[str], file_names: list[str]) -> str:
    names = list(dict.fromkeys(systems + file_names))
    if not names:
        raise InputError("There is nothing to compare: add --systems or --predictions.")
    if clash := next((name for name in file_names if name in systems), None):
        raise InputError(f"{clash} is in both --systems and --predictions; give the file another name.")
    if reference and reference not in names:
        raise InputError(f"--reference {reference} is not compared here. Choose from {', '.join(names)}.")
    return reference or ("mike" if "mike" in names else names[0])


def _check_environment(systems: list[str]) -> None:
    needed = ["scipy", "matplotlib", *(library for system, library in LIBRARY_OF_SYSTEM.items() if system in systems)]
    if missing := [library for library in needed if not find_spec(library)]:
        raise InputError(f"This comparison needs the `compare` extra, or just: pip install {' '.join(missing)}")
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise InputError("`mike compare` is one process. To use several devices, start the same command on each.")


def _read_files(files: list[tuple[str, str]], plan: Plan) -> dict[str, Predictions]:
    for _, file in files:
        if len(plan.tests) > 1 and "{split}" not in file:
            raise InputError(f"{file}: put {{split}} in the file's name, to stand for {' and '.join(plan.tests)}.")
    return {
        split: [(name, read_comparable(file.replace("{split}", split), conversations)) for name, file in files]
        for split, conversations in plan.tests.items()
    }


def _source(plan: Plan, split: str, failure_count: int) -> str:
    """Say what a reader must know to cite a figure: the data, the recipes and the flags that changed them."""
    conversations = plan.tests[split]
    turns = sum(len(conversation["turns"]) for conversation in conversations)
    parts = [f"Data: {plan.splits.names[split]}, split {split}; {len(conversations):,} conversations, {turns:,} turns."]
    if plan.trained:
        own = {s: plan.recipes[s] for s in plan.trained if plan.recipes[s] != plan.args.recipe}
        parts += [f"Recipe: {Path(plan.args.recipe).name}."] if len(own) < len(plan.trained) else []
        parts += [f"Recipe of {system}: {Path(recipe).name}." for system, recipe in own.items()]
        flags = re.split(r" (?=--)", shlex.join(plan.args.training_flags))
        kept = decisive({flag_name(flag): flag for flag in flags if flag}, but=DATA_LOCATIONS)
        parts += [f"Flags: {' '.join(kept.values())}."] if kept else []
    if failure_count:
        parts.append(f"Runs that failed and are left out: {failure_count}.")
    return " ".join(parts)


def _report(plan: Plan, rows: dict[str, list[Row]], reference: str, failure_count: int) -> None:
    from training_mike.comparison.plots import plot_by_initiative, plot_by_turn  # Needs the extra.

    files: dict[str, str | bytes] = {}
    sources = {split: _source(plan, split, failure_count) for split in plan.tests}
    for split, conversations in plan.tests.items():
        tables = build_tables(conversations, rows[split], reference)
        contents: list[str | bytes] = [markdown(tables, sources[split]), latex(tables, sources[split])]
        if RECALL in rows[split][0].scores:
            contents += [plot(conversations, rows[split], split) for plot in (plot_by_turn, plot_by_initiative)]
        files.update(zip([form.format(split) for form in REPORTS], contents, strict=False))
    tables, source = paper_tables(plan.tests, rows), " ".join(sources.values())
    files.update(
        zip(PAPER_REPORTS, [markdown(tables, source), latex(tables, source), paper_sheet(tables)], strict=True)
    )

    with lock(plan.args.output_dir / "tables"):
        for name, content in files.items():
            OutputFolder(plan.args.output_dir).write(name, content)
    shown = "\n".join(str(content) for name, content in files.items() if name.endswith(".md"))
    print(printable(f"\n{shown}\nWrote {', '.join(files)} to {plan.args.output_dir}."))
