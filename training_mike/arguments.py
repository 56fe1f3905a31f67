"""From a command line to settings: flags override the recipe, which overrides the defaults."""

import argparse
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NoReturn

from transformers import HfArgumentParser

from modeling_mike import SELECTORS, InputError
from modeling_mike.configuration_mike import check_choice
from modeling_mike.loading import load_config
from modeling_mike.selector_mike import MixedInitiativeSelector
from training_mike.data import CORPORA
from training_mike.own_parts import import_files
from training_mike.recipe import built_in_recipes, check_range, json_object, overlay, read_recipe
from training_mike.settings import DataArguments, DecodingArguments, MikeTrainingArguments, ModelArguments

GROUPS = (ModelArguments, DecodingArguments, DataArguments, MikeTrainingArguments)
DATA_FILES = ("train_file", "validation_file", "test_file")
DATA_SOURCES = (*DATA_FILES, "dataset_name")
# The model's flags that say how to load it. The others say how to build it.
LOADING_FLAGS = ("model_name_or_path", "model_revision", "imports", "int8")
# No result depends on the flags that start so. For `imports`, `own_code` compares the files' contents.
REPORTING = ("hub_", "push_to_hub", "license", "log", "report_to", "run_name", "disable_tqdm", "do_")
HANDLING = ("output_dir", "overwrite_", "resume_", "save_total_limit", "vector_cache_dir", "dataloader_", "imports")
QUICKSTART, DEFAULT_RECIPE = "quickstart", "mike-plus-cpu"


@dataclass
class Arguments:
    model: ModelArguments
    decoding: DecodingArguments
    data: DataArguments
    training: MikeTrainingArguments
    recipe: str | None
    chosen: dict[str, Any]  # what the recipe and the flags set


class Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The usage text runs to hundreds of lines, and would bury the cause.
        raise InputError(f"{message}. See --help.")


def parse_arguments(argv: Sequence[str]) -> Arguments:
    parser = Parser(GROUPS, prog="run_mike.py", description="Train and evaluate MIKe.", allow_abbrev=False)
    flags = {action.dest: action for action in reversed(parser._actions) if action.dest != "help"}
    flags["selector_settings"].type = json_object
    parser.add_argument("--recipe", help=f"{', '.join(built_in_recipes())}, or a YAML file.")
    # argparse fills in a default only where the namespace has no value yet.
    unset = object()
    parsed = parser.parse_args(argv, argparse.Namespace(**dict.fromkeys([*flags, "recipe"], unset)))
    given = {name: value for name, value in vars(parsed).items() if value is not unset}
    for name, value in given.items():
        check_range(name, value)

    import_files(given.get("imports") or ())
    recipe, preset = _choose_recipe(given.pop("recipe", None), given, flags)
    if any(name in given for name in DATA_SOURCES):
        preset = _without(preset, DATA_SOURCES)
    if preset.get("save_strategy") == "best" and not {"validation_file", "dataset_name"} & {*preset, *given}:
        del preset["save_strategy"]  # Without a validation split, no checkpoint is the best.
    if (preset | given).get("model_name_or_path"):  # A checkpoint brings its own architecture and decoding.
        brought = {field.name for field in fields(ModelArguments) + fields(DecodingArguments)} - {*LOADING_FLAGS}
        preset = _without(preset, brought)
    chosen = overlay(preset, given)
    import_files(chosen.get("imports") or ())
    chosen = _implied(chosen) | chosen
    check_choice("selector", chosen.get("selector", "mike"), SELECTORS)
    if problem := next(_contradictions(chosen.get), None):
        raise InputError(problem)
    try:
        model, decoding, data, training = parser.parse_dict(chosen)
    except ValueError as error:
        raise InputError(str(error)) from None
    return Arguments(model, decoding, data, training, recipe, chosen)


def revision_to_load(chosen: dict[str, Any]) -> str | None:
    """Choose the revision to load. With --push_to_hub, --hub_revision is the branch to write, and may be new."""
    return chosen.get("model_revision") or (None if chosen.get("push_to_hub") else chosen.get("hub_revision"))


def decisive(settings: dict[str, Any], but: Sequence[str]) -> dict[str, Any]:
    """Keep the settings on which a run's results depend, `but` for these."""
    return {name: value for name, value in settings.items() if not name.startswith((*REPORTING, *HANDLING, *but))}


def _choose_recipe(
    name: str | None, given: dict[str, Any], flags: dict[str, argparse.Action]
) -> tuple[str | None, dict[str, Any]]:
    if name:
        return Path(name).name, read_recipe(name, flags)
    if "predictions_file" in given:
        return None, {}
    if "model_name_or_path" in given:
        # Fine-tune as the checkpoint was trained, but only on data that the user names.
        name = load_config(given["model_name_or_path"], revision_to_load(given)).recipe
        name = name if name in built_in_recipes() else DEFAULT_RECIPE
        return name, _without(read_recipe(name, flags), (*DATA_SOURCES, "output_dir"))
    name = DEFAULT_RECIPE if any(source in given for source in DATA_SOURCES) else QUICKSTART
    return name, read_recipe(name, flags)


def _implied(chosen: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that follow from the data given, unless a flag says otherwise."""
    implied: dict[str, Any] = {}
    dataset = bool(chosen.get("dataset_name")) and not any(map(chosen.get, DATA_FILES))
    if not any(chosen.get(step) for step in ("do_train", "do_eval", "do_predict")):
        fresh = not chosen.get("model_name_or_path") and not chosen.get("predictions_file")
        implied["do_train"] = bool(chosen.get("train_file")) or fresh
        implied["do_predict"] = bool(chosen.get("test_file")) or dataset
        implied["do_eval"] = bool(chosen.get("validation_file")) and not any(implied.values())
    if (implied | chosen).get("do_train") and (dataset or chosen.get("validation_file")):
        # Choosing the best checkpoint needs a validation at each save, so either schedule follows the other.
        defaults: Any = MikeTrainingArguments
        saving = chosen.get("save_strategy", "steps" if "save_steps" in chosen else "epoch")
        if chosen.get("eval_strategy") == "steps" and not {"save_strategy", "save_steps"} & chosen.keys():
            saving = "steps"
            implied["save_steps"] = chosen.get("eval_steps", chosen.get("logging_steps", defaults.logging_steps))
        elif saving == "steps":
            implied["eval_steps"] = chosen.get("save_steps", defaults.save_steps)
        implied |= {"save_strategy": saving, "eval_strategy": "steps" if saving == "steps" else "epoch"}
        implied["load_best_model_at_end"] = saving != "no" and chosen.get("eval_strategy") != "no"
    elif "save_steps" in chosen:
        implied["save_strategy"] = "steps"
    if chosen.get("int8"):
        implied["use_cpu"] = True
    return implied


def _contradictions(has: Callable[..., Any]) -> Iterator[str]:
    selector = has("selector", "mike")
    works = has("do_train") or has("do_eval") or has("do_predict")
    has_gate = issubclass(SELECTORS[selector], MixedInitiativeSelector)
    if has("ablation") and not has_gate:
        yield f"--ablation removes a part of MIKe, so it cannot apply to {selector}."
    if has("initiative_weight") and (has("ablation") or not has_gate):
        yield "--initiative_weight teaches the gate beside ISLe, so it needs one of our selectors, with no ablation."
    if has("global_batch_size") and has("per_device_train_batch_size"):
        yield "Give either --global_batch_size or --per_device_train_batch_size, not both."
    if has("dataset_name") not in (None, *CORPORA) and any(map(has, DATA_FILES)):
        yield "Give either --dataset_name or data files, not both."
    if has("predictions_file") and any(map(has, ("do_train", "model_name_or_path", "push_to_hub", "int8"))):
        yield "--predictions_file is scored as it is, so it takes no model and no training."
    if not (has("do_train") or has("model_name_or_path") or has("predictions_file")):
        yield "There is no model to evaluate: add --model_name_or_path, or --do_train."
    if not (works or has("push_to_hub")):
        yield "There is nothing to do: add --train_file, --test_file or --dataset_name."
    if works and not has("output_dir"):
        yield "Say where to write, with --output_dir."
    if has("push_to_hub") and not (has("hub_model_id") or has("output_dir")):
        yield "Name the repository, with --hub_model_id."
    if has("int8") and (has("bf16_full_eval") or has("fp16_full_eval")):
        yield "Choose one precision to predict in: --int8, --bf16_full_eval or --fp16_full_eval."
    if has("history") == "generated" and (has("from_gold") or not has("generate", True) or has("generator") == "none"):
        yield "Generated history needs the model's own replies: drop --no_generate, --from_gold and --generator none."


def _without(settings: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}
