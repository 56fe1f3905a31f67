"""The selectors and generators that a configuration can name. Users' files add their own."""

from collections.abc import Callable
from typing import Any

from .configuration_mike import InputError, MikeConfig, check_choice
from .generators import CopyGenerator, Generator, Seq2SeqGenerator
from .selection import Selector
from .selector_mike import MixedInitiativeSelector
from .selector_passages import PassageSelector
from .selector_plus import MikePlusSelector
from .selector_reading import ReadingSelector
from .selector_rivals import SKT, DiffKS, DukeNet, PostKS, SKTWithPIPM, TMemNet

SELECTORS: dict[str, type[Selector]] = {
    "mike": MixedInitiativeSelector,
    "mike_plus": MikePlusSelector,
    "passages": PassageSelector,
    "reading": ReadingSelector,
    "tmemnet": TMemNet,
    "postks": PostKS,
    "skt": SKT,
    "skt_pipm": SKTWithPIPM,
    "dukenet": DukeNet,
    "diffks": DiffKS,
}
GENERATORS: dict[str, Callable[..., Generator | None]] = {
    "copy": CopyGenerator,
    "seq2seq": Seq2SeqGenerator,
    "none": lambda *parts: None,
}
OWN_GENERATORS = tuple(GENERATORS)


def registered_parts(config: MikeConfig) -> tuple[type[Selector], Callable[..., Generator | None]]:
    """The constructors of the selector and the generator."""
    hint = f" Others need the module that adds them: `import {', '.join(config.imports)}`." if config.imports else ""
    check_choice("selector", config.selector_type, SELECTORS, hint)
    check_choice("generator", config.generator_type, GENERATORS, hint)
    return SELECTORS[config.selector_type], GENERATORS[config.generator_type]


def complete_settings(selector: type[Selector], config: MikeConfig) -> dict[str, Any]:
    """The selector's `default_settings`, overridden by the configuration's, which must match them in name and type."""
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


def checked_inputs(selector: Selector, config: MikeConfig) -> dict[str, Any] | None:
    """The selector's `described_inputs`, which must be those that the configuration has saved, if it has any."""
    now = selector.described_inputs()
    if changed := [name for name, saved in (config.selector_inputs or {}).items() if now.get(name) != saved]:
        raise InputError(
            f"This checkpoint's selector was trained on other features than this code computes ({', '.join(changed)}). "
            "Upgrade the package, or load the checkpoint's own code without importing modeling_mike."
        )
    return now or None


def defining_modules(*parts: object) -> list[str]:
    """What a program must import to know these parts. A script that was run cannot be named."""
    modules = {part.__module__.partition(".")[0] for part in parts}
    return sorted(modules - {__name__.partition(".")[0], "__main__"})
