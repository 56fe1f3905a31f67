"""Each format's reader finds how a run of text looks, and this tells what is then seen of it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..gaps import gap
from .symbols import in_font

WHITE, BLACK = "white", "black"
UNKNOWN = "unknown"  # Such as a picture behind the words. Any colour may show on it.
FAINTEST = 6  # Of 255 shades.

_NAMED = {WHITE: "ffffff", BLACK: "000000"}
_WORDS = re.compile(r"(?s)\S(?:.*\S)?")
_RAISED = "\ufdd2"  # Unicode keeps this for a program's own use.
_EXPONENT = re.compile(r"[-+−]?\d|[a-z]$")


class Look(NamedTuple):
    ink: str = UNKNOWN
    paper: str = UNKNOWN
    font: str = ""
    is_struck: bool = False
    is_raised: bool = False

    def show(self, text: str | None) -> str:
        """Give what is seen of a run. A raised one keeps a mark until it is `joined` to the others."""
        if not text or self.is_struck:
            return ""
        if are_alike(self.ink, self.paper):
            return _WORDS.sub(gap("word"), text)
        return _RAISED * self.is_raised + in_font(text, self.font) + _RAISED * self.is_raised


def joined(runs: Iterable[str]) -> str:
    """Join the runs of a line, as `show` gave them. One exponent may take several."""
    text = "".join(runs).replace(_RAISED * 2, "")
    return re.sub(f"(?s){_RAISED}(.*?){_RAISED}", lambda run: caret(run[1]) + run[1], text)


def caret(raised: str) -> str:
    """Give the "^" that a raised figure or letter needs, or 10 to the fifth would read 105."""
    return "^" if _EXPONENT.match(raised) else ""


@lru_cache(maxsize=1024)
def are_alike(ink: str, paper: str) -> bool:
    if (first := _shades(ink)) and (second := _shades(paper)):
        return all(abs(one - other) <= FAINTEST for one, other in zip(first, second, strict=True))
    return ink == paper != UNKNOWN


def _shades(colour: str) -> list[int]:
    """Give the red, green and blue of "#fff", "FFFFFF", "white" or "rgb(255, 255, 255)"."""
    if digits := re.fullmatch(r"(?i)#?((?:[\da-f]{3}){1,2})", _NAMED.get(colour, colour)):
        return list(bytes.fromhex(digits[1] if len(digits[1]) > 3 else re.sub("(.)", r"\1\1", digits[1])))
    shades = re.fullmatch(r"(?:rgba?)?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[, /]+1)? *\)", colour)
    return list(map(int, shades.groups())) if shades else []
