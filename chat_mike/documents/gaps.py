"""What a reader could not read stays in the text as a visible gap, and is counted in a notice."""

import re
from collections.abc import Iterator
from typing import Literal

from .notices import Notice
from .pieces import Piece
from .prose import UNKNOWN_SYMBOL

Missing = Literal["picture", "equation", "object", "formula", "value", "condition", "word"]

CUT_SHORT = " [rest not shown]"
_GAP = re.compile(rf"\[unread (picture|equation|object|formula|value|condition|word)(?:: [^][]+)?\]|{UNKNOWN_SYMBOL}")
_ADVICE = {
    "picture": "Say it in words, or in an alternative text where the format has one.",
    "formula": "Open the file in a spreadsheet program and save it, so that it holds their results.",
}


def gap(missing: Missing, name: str = "") -> str:
    """Give the mark for something unread. `name` is what the file calls it, such as a template's variable."""
    name = " ".join(re.sub(r"[][<>]", " ", name).split())
    return f"[unread {missing}: {name}]" if name else f"[unread {missing}]"


def has_gap(text: str) -> bool:
    """Tell whether a passage's text or title lacks something that could not be read."""
    return bool(_GAP.search(text)) or CUT_SHORT.strip() in text


def gap_notices(pieces: list[Piece]) -> Iterator[Notice]:
    """Give one notice for each kind of gap in a file, at the first of them."""
    holders: dict[str, list[tuple[str, Piece]]] = {}
    for piece in pieces:
        for found in _GAP.finditer(f"{piece['title']} {piece['text']}"):
            holders.setdefault(found[1] or "symbol", []).append((found[0], piece))
    for missing, ((mark, first), *others) in holders.items():
        place = next((f"{unit} {first.get(unit)}" for unit in ("line", "page") if unit in first), "")
        what = f"{missing}s" if others else f"{'an' if missing[0] in 'eo' else 'a'} {missing}"
        cause = f'{what} could not be read, and the text shows "{mark}" there. {_ADVICE.get(missing, "")}'
        yield Notice(first["source"], cause.strip(), place)
