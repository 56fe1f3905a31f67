"""From the flags of `mike compare` to its runs. Planning checks everything, and runs nothing."""

import argparse
import hashlib
import json
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from dataset_scripts import Conversation
from modeling_mike import SELECTORS, InputError
from modeling_mike.batch import read_entries
from modeling_mike.configuration_mike import ABLATIONS, check_choice
from training_mike.arguments import DATA_SOURCES, decisive, parse_arguments
from training_mike.comparison.runs import Run
from training_mike.comparison.untrained import FIRST_UNUSED, UNTRAINED, predict_untrained
from training_mike.data import load_splits
from training_mike.job import check_data, run_job
from training_mike.metrics import score_predictions
from training_mike.metrics.catalogue import as_results
from training_mike.output import RunFolder, predictions_name
from training_mike.own_parts import own_code
from training_mike.predictions import NO_HISTORY, as_json_lines

PLUS = "mike_plus"
RIVALS = ("tmemnet", "postks", "skt", "skt_pipm", "dukenet", "diffks")
ALL = ("mike", *ABLATIONS, *RIVALS, PLUS, *UNTRAINED)
DATA_LOCATIONS = (*DATA_SOURCES, "data_dir")
FLAGS_FOR_ONE_RUN = (
    *("selector", "ablation", "seed", "do_train", "do_predict"),  # Set here, for each run.
    *("model_name_or_path", "predictions_file", "resume_from_checkpoint", "overwrite_output_dir", "push_to_hub"),
)


def recipes_of_systems(args: argparse.Namespace) -> dict[str, str]:
    """Read --systems, whose entries are NAME, NAME=RECIPE or "all". The recipe is empty where none is named."""
    recipes: dict[str, str] = {}
    for entry in args.systems:
        name, _, recipe = entry.partition("=")
        if recipe and (name in (*UNTRAINED, "all", "vectors") or not re.fullmatch(r"\w[\w+-]*", name)):
            raise InputError(f"--systems {entry}: only a trained system, named in letters and digits, has a recipe.")
        for system in ALL if name == "all" else [name]:
            recipes[system] = recipe or recipes.get(system, "")
    return recipes


class Plan:
    def __init__(self, args: argparse.Namespace, systems: dict[str, str]) -> None:
        self.args = args
        self.recipes = {"mike": args.recipe} | {
            system: recipe or (args.plus_recipe if system == PLUS else args.recipe)
            for system, recipe in systems.items()
        }
        for flag in args.training_flags:
            if flag.startswith("--") and flag_name(flag) in FLAGS_FOR_ONE_RUN:
                raise InputError(f"--{flag_name(flag)} is for a single run of run_mike.py, not for a comparison.")
        # Parsing runs the files of --imports, whose selectors are systems too.
        baseline = parse_arguments(self._training("mike", 0, args.output_dir))
        known = dict.fromkeys(["mike", PLUS, *ALL, *SELECTORS, "all"])
        for system in (system for system, recipe in systems.items() if not recipe):
            check_choice("system", system, known)

        self.trained = [system for system in systems if system not in UNTRAINED]
        jobs = [parse_arguments(self._training(system, 0, args.output_dir)) for system in self.trained] or [baseline]
        if other := next((job for job in jobs if job.data != jobs[0].data), None):
            raise InputError(f"The recipes {jobs[0].recipe} and {other.recipe} read different data.")
        self.splits = load_splits(jobs[0].data)
        if not self.splits.tests:
            raise InputError("A comparison needs a test split: add --test_file or --dataset_name.")
        for job in jobs if self.trained else []:
            check_data(job, self.splits)

        # The data counts by its contents, wherever it lies.
        self.tests: dict[str, list[Conversation]] = {split: rows.to_list() for split, rows in self.splits.tests.items()}
        self._test_data = {f"the {split} data": _checksum(rows) for split, rows in self.tests.items()}
        learnt_from = self.splits.learnt_from if self.trained else {}
        self._training_data = {f"the {split} data": _checksum(rows) for split, rows in learnt_from.items()}

        self.runs = [run for system in systems for run in self._runs_of(system)]
        for run in self.runs:
            run.check()

    def _runs_of(self, system: str) -> Iterable[Run]:
        if system in UNTRAINED:
            models = {flag: getattr(self.args, flag) for flag in UNTRAINED[system]}
            for history in self.args.history if system == FIRST_UNUSED else [NO_HISTORY]:
                folder = self.args.output_dir / system / ("" if history == NO_HISTORY else history)
                work = partial(self._run_untrained, system, folder, history, models)
                yield Run(system, folder, self._test_data | models, work)
            return
        for seed in self.args.seeds:
            folder = self.args.output_dir / system / f"seed-{seed}"
            training = self._job(system, folder, self._training(system, seed, folder))
            yield training
            for history in self.args.history[1:]:
                flags = [*self._predicting(system, seed, folder / history, history), f"--model_name_or_path={folder}"]
                yield self._job(system, folder / history, flags, after=training)

    def _predicting(self, system: str, seed: int, folder: Path, history: str) -> list[str]:
        # The user's flags come later, so that their own --vector_cache_dir wins.
        shared = [f"--vector_cache_dir={self.args.output_dir / 'vectors'}", *self.args.training_flags]
        own = [f"--recipe={self.recipes[system]}", f"--seed={seed}", f"--history={history}", f"--output_dir={folder}"]
        return [*shared, *own, "--do_predict"]

    def _training(self, system: str, seed: int, folder: Path) -> list[str]:
        variant = [f"--ablation={system}"] if system in ABLATIONS else []
        variant += [f"--selector={system}"] if system in SELECTORS and system != PLUS else []
        return [*self._predicting(system, seed, folder, self.args.history[0]), *variant, "--do_train"]

    def _job(self, system: str, folder: Path, flags: list[str], after: Run | None = None) -> Run:
        job = parse_arguments(flags)
        if job.model.selector_settings and (after or not SELECTORS[job.model.selector].default_settings):
            job = parse_arguments(flags := [*flags, "--selector_settings={}"])  # It has none, or its checkpoint does.
        selector = system if system in SELECTORS else job.model.selector
        settings = decisive(job.chosen, but=(*DATA_LOCATIONS, "model_name_or_path"))
        settings |= self._test_data | self._training_data | own_code(selector, job.model.generator)
        # Parsed again when its time comes, since making `TrainingArguments` sets up the process for that one run.
        return Run(system, folder, settings, lambda: run_job(parse_arguments(flags)), after)

    def _run_untrained(self, system: str, folder: Path, history: str, models: dict[str, str]) -> None:
        scores = {}
        for split, conversations in self.tests.items():
            predictions = predict_untrained(system, conversations, history=history, **models)
            RunFolder(folder).write(predictions_name(split, self.tests), as_json_lines(predictions))
            scores[split] = score_predictions(conversations, predictions)
        RunFolder(folder).write_results({"history": history} | as_results(scores))


def flag_name(flag: str) -> str:
    return flag.removeprefix("--").replace("=", " ").partition(" ")[0].replace("-", "_")


def _checksum(conversations: Iterable[Conversation]) -> str:
    digest = hashlib.sha256()
    for conversation in conversations:
        digest.update(json.dumps(_as_models_read_it(conversation), sort_keys=True).encode())
    return digest.hexdigest()[:16]


def _as_models_read_it(conversation: Conversation) -> dict[str, object]:
    """Drop the kinds, and the positions that the order implies. Stored checksums cover neither."""
    knowledge: list = conversation["knowledge"]
    in_order = [{"title": sentence["title"], "text": sentence["text"]} for sentence in knowledge]
    turns = [{key: value for key, value in turn.items() if key != "kind"} for turn in conversation["turns"]]
    is_implied = read_entries(knowledge) == read_entries(in_order)
    return {**conversation, "knowledge": in_order if is_implied else knowledge, "turns": turns}
