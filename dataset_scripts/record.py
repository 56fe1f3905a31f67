"""Typed access to parsed JSON, with errors that give the path of the field at fault."""

import json
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any, TypeVar

from common_mike import printable

from .errors import DataError

T = TypeVar("T")

KIND_NAMES = {str: "a string", int: "an integer", list: "a list", dict: "an object"}
EXCERPT_CHARACTERS = 60  # leaves room for the rest of a message on one line
TYPO_RATIO = 0.8  # difflib's likeness of two five-letter words that differ in one letter


def excerpt(value: Any) -> str:
    """Show a value as JSON, cut to fit in a message."""
    text = printable(json.dumps(value, default=repr, ensure_ascii=False))
    return text if len(text) <= EXCERPT_CHARACTERS else text[: EXCERPT_CHARACTERS - len("...")] + "..."


def expect(value: Any, kind: type[T], path: str) -> T:
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)  # pandas writes 3.0 once a column has a gap.
    # Not isinstance: true and false would pass as integers.
    if type(value) is not kind:
        raise DataError(f"{path} must be {KIND_NAMES[kind]}, not {excerpt(value)}")
    return value


class Record:
    """A JSON object at `path`, such as `turns[2]` or a file's name. A null field counts as absent."""

    def __init__(self, fields: Any, path: str = "", separator: str = ".") -> None:
        self.fields: dict[str, Any] = expect(fields, dict, path or "the entry")
        self.prefix = path and path + separator

    def path_to(self, key: str) -> str:
        return self.prefix + key

    def has(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def required(self, key: str, kind: type[T]) -> T:
        if key not in self.fields:
            raise DataError(f"{self.path_to(key)} is missing; the keys there are {excerpt(list(self.fields))}")
        return expect(self.fields[key], kind, self.path_to(key))

    def optional(self, key: str, kind: type[T]) -> T | None:
        return self.required(key, kind) if self.has(key) else None

    def choice(self, key: str, choices: Sequence[T]) -> T | None:
        if self.has(key) and self.fields[key] not in choices:
            expected = " or ".join(map(excerpt, choices))
            raise DataError(f"{self.path_to(key)} must be {expected}, not {excerpt(self.fields[key])}")
        return self.fields.get(key)

    def record(self, key: str) -> "Record":
        return Record(self.required(key, dict), self.path_to(key))

    def items_of(self, key: str) -> list[tuple[Any, str]]:
        """Return the items of a list, each with its path."""
        path = self.path_to(key)
        return [(item, f"{path}[{index}]") for index, item in enumerate(self.required(key, list))]

    def list_of(self, key: str, kind: type[T]) -> list[T]:
        return [expect(item, kind, path) for item, path in self.items_of(key)]

    def records(self, key: str) -> list["Record"]:
        return [Record(item, path) for item, path in self.items_of(key)]

    def refuse_misspellings(self, known_keys: Collection[str]) -> None:
        """Extra keys are harmless, but ignoring `golds` would silently leave a turn unlabelled."""
        for key in self.fields:
            if key in known_keys:
                continue
            for known in known_keys:
                if known not in self.fields and looks_like(key, known):
                    raise DataError(f'unknown key {excerpt(self.path_to(key))}; did you mean "{known}"?')


def looks_like(key: str, known: str) -> bool:
    """Tell whether `key` is `known` but for case, swapped letters or about one letter."""
    key = key.strip().lower()
    if abs(len(key) - len(known)) > 1:
        return False
    # One letter makes another word of a very short key: "idx" and "uid" are not typos of "id".
    return sorted(key) == sorted(known) or (len(known) > 2 and SequenceMatcher(None, key, known).ratio() >= TYPO_RATIO)
