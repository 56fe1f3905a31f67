"""Words in the colour of their background are not seen."""

import re

WHITE, BLACK = "white", "black"
UNKNOWN = "unknown"  # Such as a picture behind the words. Any colour may show on it.
FAINTEST = 6  # Of 255 shades.

_NAMED = {WHITE: "ffffff", BLACK: "000000"}


def are_alike(ink: str, paper: str) -> bool:
    """Compare two colours as CSS or Word writes them."""
    if (first := _shades(ink)) and (second := _shades(paper)):
        return all(abs(one - other) <= FAINTEST for one, other in zip(first, second, strict=True))
    return ink == paper != UNKNOWN


def _shades(colour: str) -> list[int]:
    """Give the red, green and blue of "#fff", "FFFFFF", "white" or "rgb(255, 255, 255)"."""
    if digits := re.fullmatch(r"(?i)#?((?:[\da-f]{3}){1,2})", _NAMED.get(colour, colour)):
        return list(bytes.fromhex(digits[1] if len(digits[1]) > 3 else re.sub("(.)", r"\1\1", digits[1])))
    shades = re.fullmatch(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[, /]+1)? *\)", colour)
    return list(map(int, shades.groups())) if shades else []
