"""Recipes: YAML files that give flags their values, one `name: value` a line."""

import argparse
import difflib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from modeling_mike import InputError
from training_mike.settings import LIMITS

FOLDER = Path(__file__).parent / "recipes"
MAX_BYTES = 100_000  # a larger file is data, given by mistake
# Giving one of these another value withdraws the inherited settings that were chosen to suit it.
DEPENDENTS = {
    "encoder": ("ungrounded_likeness", "query_prefix", "passage_prefix"),
    "pooling": ("ungrounded_likeness",),
    "selector": ("selector_settings",),
}
BATCH_SIZES = {"global_batch_size", "per_device_train_batch_size"}  # Either replaces the other.


class Loader(yaml.SafeLoader):
    """Reads 2e-5 as a number, as YAML 1.2 does."""


Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789")


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def read_recipe(name: str, flags: Mapping[str, argparse.Action], children: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Read the settings of a built-in recipe or a file, laid over those of the recipe that it `extends`.

    `children` are the recipes that led here, each by extending the next.
    """
    beside = children[-1].parent if children else Path()
    path = FOLDER / f"{name}.yaml" if name in built_in_recipes() else beside / name
    if not path.is_file():
        place = f"{children[-1]}: extends an unknown" if children else "Unknown"
        raise InputError(f"{place} recipe {name!r}. Choose from {', '.join(built_in_recipes())}, or give a YAML file.")
    if any(path.samefile(child) for child in children):
        raise InputError(f"{children[-1]}: extends {name}, which leads back to it.")

    inherited, settings, lines = {}, {}, dict[str, int]()
    for key_node, node in _entries(path):
        key, line = str(key_node.value).replace("-", "_"), key_node.start_mark.line + 1
        place = f"{path}, line {line}"
        if key in lines:
            raise InputError(f"{place}: {key} was already set on line {lines[key]}.")
        lines[key] = line
        if key == "extends":
            inherited = read_recipe(str(node.value), flags, (*children, path))
        elif key not in flags:
            hint = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(key, flags, 1))
            raise InputError(f"{place}: {key!r} is not a setting.{hint}")
        else:
            try:
                settings[key] = _convert(node, flags[key])
                check_range(key, settings[key])
            except (ValueError, TypeError, RecursionError, yaml.YAMLError, argparse.ArgumentTypeError) as error:
                raise InputError(f"{place}: bad value for {key}: {error}") from None
    return overlay(inherited, settings)


def overlay(inherited: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    changed = [name for name in settings if name in inherited and settings[name] != inherited[name]]
    withdrawn = {dependent for name in changed for dependent in DEPENDENTS.get(name, ())}
    withdrawn |= BATCH_SIZES if BATCH_SIZES & settings.keys() else set()
    kept = {name: value for name, value in inherited.items() if name not in withdrawn}
    if kept.get("selector_settings") and settings.get("selector_settings"):
        return kept | settings | {"selector_settings": kept["selector_settings"] | settings["selector_settings"]}
    return kept | settings


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError("expected names with their values")
    return value


def check_range(name: str, value: Any) -> None:
    if name in LIMITS and value is not None and not LIMITS[name][0] <= value <= LIMITS[name][1]:
        raise InputError("{} must be from {:.10g} to {:.10g}, not {}.".format(name, *LIMITS[name], value))


def _entries(path: Path) -> list[tuple[yaml.Node, yaml.Node]]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than a recipe may be ({MAX_BYTES:,} bytes).")
    try:
        # Nodes keep their lines, and their text: YAML itself would read `no` as False.
        root = yaml.compose(path.read_bytes(), Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected one `name: value` a line, such as `learning_rate: 2e-5`.")
    return root.value


def _convert(node: yaml.Node, flag: argparse.Action) -> Any:
    """Read a value as the command line would."""
    if node.tag.endswith(":null"):
        if flag.default is not None:
            raise ValueError("it needs one")
        return None
    if flag.type is json_object:
        return json_object(json.dumps(Loader("").construct_object(node, deep=True)))
    items = node.value if flag.nargs == "+" and isinstance(node, yaml.SequenceNode) else [node]
    if not all(isinstance(item, yaml.ScalarNode) for item in items):
        raise ValueError("expected a single value")
    values = [flag.type(item.value) if callable(flag.type) else item.value for item in items]
    if flag.choices and values[0] not in flag.choices:
        raise ValueError(f"{values[0]!r} is not one of {', '.join(map(str, flag.choices))}")
    return values if flag.nargs == "+" else values[0]
