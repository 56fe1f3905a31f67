"""The selectors and generators that a configuration can name. Users' files add their own."""

from collections import UserDict
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn
from transformers.dynamic_module_utils import custom_object_save

from .configuration_mike import InputError, MikeConfig, check_choice
from .generators import CausalGenerator, CopyGenerator, Generator, Seq2SeqGenerator
from .selection import Selector

T = TypeVar("T")


class Selectors(UserDict[str, Any]):
    """Maps names to selectors. Ours are imported on first use, so that a checkpoint carries only its own."""

    def __getitem__(self, name: str) -> type[Selector]:
        if not isinstance(entry := self.data[name], str):
            return entry
        module, _, attribute = entry.partition(".")
        return getattr(import_module(f".{module}", __package__), attribute)


SELECTORS = Selectors(
    mike="selector_mike.MixedInitiativeSelector",
    mike_plus="selector_plus.MikePlusSelector",
    passages="selector_passages.PassageSelector",
    reading="selector_reading.ReadingSelector",
    tmemnet="selector_rivals.TMemNet",
    postks="selector_rivals.PostKS",
    skt="selector_rivals.SKT",
    skt_pipm="selector_rivals.SKTWithPIPM",
    dukenet="selector_rivals.DukeNet",
    diffks="selector_rivals.DiffKS",
)
GENERATORS: dict[str, Callable[..., Generator | None]] = {
    "copy": CopyGenerator,
    "seq2seq": Seq2SeqGenerator,
    "causal": CausalGenerator,
    "none": lambda *parts: None,
}


def is_ours(part: object) -> bool:
    return part.__module__.rpartition(".")[0] == __package__


def registered_parts(config: MikeConfig) -> tuple[type[Selector], Callable[..., Generator | None]]:
    """Look up the constructors of the selector and the generator."""
    hint = f" Others need the module that adds them: `import {', '.join(config.imports)}`." if config.imports else ""
    check_choice("selector", config.selector_type, SELECTORS, hint)
    check_choice("generator", config.generator_type, GENERATORS, hint)
    return SELECTORS[config.selector_type], GENERATORS[config.generator_type]


def construct(part: Callable[..., T], *arguments: Any) -> T:
    """Build a part. A user's is kept off the meta device, where it could not call `from_pretrained`."""
    if is_ours(part) or torch.get_default_device().type != "meta":
        return part(*arguments)
    with torch.device("cpu"):
        return part(*arguments)


def defining_modules(*parts: object) -> list[str]:
    """Name what a program must import to know these parts. A script that was run cannot be named."""
    return sorted({part.__module__.partition(".")[0] for part in parts if not is_ours(part)} - {"__main__"})


def save_selector_code(selector: Selector, folder: Path) -> None:
    """Add one of our selectors to a checkpoint's code. transformers fetches only files that an import line names."""
    if is_ours(selector):
        custom_object_save(selector, folder)
        module = selector.__module__.rpartition(".")[2]
        line = f"\n\nfrom .{module} import {type(selector).__name__}  # this checkpoint's selector\n".encode()
        registry = folder / Path(__file__).name
        registry.write_bytes(registry.read_bytes().removesuffix(line) + line)


def complete_settings(selector: type[Selector], config: MikeConfig) -> dict[str, Any]:
    """Lay the configuration's settings over the selector's defaults, which they must match in name and type."""
    defaults, given = selector.default_settings, config.selector_settings or {}
    for name, value in given.items():
        if name not in defaults:
            known = ", ".join(defaults) or "none"
            raise InputError(f"The selector {config.selector_type} has no setting {name!r}. Its settings: {known}.")
        kind = type(defaults[name])
        accepted = {float: (int, float), tuple: (list, tuple)}.get(kind, (kind,))
        if defaults[name] is not None and type(value) not in accepted:
            raise InputError(f"The selector's setting {name} must be of type {kind.__name__}, not {value!r}.")
    return defaults | given


def gained_inputs(selector: Selector, saved: dict[str, Any]) -> dict[Any, list[str]]:
    """Find the networks that have gained inputs since a checkpoint was saved, each with those that it had then."""
    now, modules, gained = selector.described_inputs(), dict(selector.named_modules()), {}
    for name in (name for name in saved if now.get(name) != saved[name]):
        before = str(saved[name]).split()
        if not set(before) <= set(getattr(modules.get(name), "names", ())):
            raise InputError(
                f"This checkpoint's selector was trained on other features than this code computes ({name}). "
                "Upgrade the package, or load the checkpoint's own code without importing modeling_mike."
            )
        gained[modules[name]] = before
    return gained


def change_inputs(network: Any, before: list[str], after: list[str]) -> None:
    """Make a `FeatureNetwork` read the inputs `after`. Those that it did not read `before` get weights of zero."""
    for layer in (network.direct, network.hidden):
        columns = [before.index(name) if name in before else -1 for name in after]
        layer.weight = nn.Parameter(nn.functional.pad(layer.weight.detach(), (0, 1))[:, columns])
        layer.in_features = len(after)
