"""The selectors and generators that a configuration can name. Other packages and users' files add their own."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from .configuration_mike import MikeConfig
from .copy_generator import CopyGenerator
from .errors import InputError
from .generation import Generator
from .mike_plus import MikePlusSelector
from .mixed_initiative import MixedInitiativeSelector
from .reading_selector import ReadingSelector
from .selection import Selector
from .seq2seq_generator import Seq2SeqGenerator

Part = TypeVar("Part")

SELECTORS: dict[str, type[Selector]] = {
    "mike": MixedInitiativeSelector,
    "mike_plus": MikePlusSelector,
    "reading": ReadingSelector,
}
GENERATORS: dict[str, Callable[..., Generator | None]] = {
    "copy": CopyGenerator,
    "seq2seq": Seq2SeqGenerator,
    "none": lambda *parts: None,
}
OWN_GENERATORS = tuple(GENERATORS)
RIVALS_PACKAGE = "baselines_mike"


def registered_parts(config: MikeConfig) -> tuple[type[Selector], Callable[..., Generator | None]]:
    """The constructors of the selector and the generator."""
    # Checkpoints that record no imports can still hold a rival.
    imports = config.imports or [RIVALS_PACKAGE]
    return (
        _registered("selector", config.selector_type, SELECTORS, imports),
        _registered("generator", config.generator_type, GENERATORS, config.imports or []),
    )


def defining_modules(*parts: object) -> list[str]:
    """What a program must import to know these parts. A script that was run cannot be named."""
    modules = {part.__module__.partition(".")[0] for part in parts}
    return sorted(modules - {__name__.partition(".")[0], "__main__"})


def _registered(kind: str, name: str, known: Mapping[str, Part], imports: list[str]) -> Part:
    if name not in known:
        hint = f" Others need the module that adds them: `import {', '.join(imports)}`." if imports else ""
        raise InputError(f"Unknown {kind} {name!r}. Choose from {', '.join(known)}.{hint}")
    return known[name]
