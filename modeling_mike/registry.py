"""The selectors and generators that a configuration can name. Users' files add their own."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from .configuration_mike import InputError, MikeConfig
from .generators import CopyGenerator, Generator, Seq2SeqGenerator
from .selection import Selector
from .selector_mike import MixedInitiativeSelector
from .selector_passages import PassageSelector
from .selector_plus import MikePlusSelector
from .selector_reading import ReadingSelector
from .selector_rivals import SKT, DiffKS, DukeNet, PostKS, SKTWithPIPM, TMemNet

Part = TypeVar("Part")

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
    return (
        _registered("selector", config.selector_type, SELECTORS, config.imports),
        _registered("generator", config.generator_type, GENERATORS, config.imports),
    )


def complete_settings(selector: type[Selector], config: MikeConfig) -> dict[str, Any]:
    """The selector's `default_settings`, overridden by the configuration's, which must match them in name and type."""
    defaults, given = selector.default_settings, config.selector_settings or {}
    for name, value in given.items():
        if name not in defaults:
            known = ", ".join(defaults) or "none"
            raise InputError(f"The selector {config.selector_type} has no setting {name!r}. Its settings: {known}.")
        kind = type(defaults[name])
        if defaults[name] is not None and type(value) not in {float: (int, float), tuple: (list, tuple)}.get(
            kind, [kind]
        ):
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


def _registered(kind: str, name: str, known: Mapping[str, Part], imports: list[str] | None) -> Part:
    if name not in known:
        hint = f" Others need the module that adds them: `import {', '.join(imports)}`." if imports else ""
        raise InputError(f"Unknown {kind} {name!r}. Choose from {', '.join(known)}.{hint}")
    return known[name]
