"""A file's bytes as text."""

from pathlib import Path

from ..notices import UnreadableError
from ..prose import COLOUR_CODE


def read_utf8(file: Path) -> str:
    advice = "Save the file as UTF-8." if file.suffix else "Give the file its extension, or save it as UTF-8."
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"not UTF-8 text. {advice}", f"line {line}") from None
    if "\0" in text:
        raise UnreadableError(f"not UTF-8 text, as it contains NUL bytes. {advice}")
    return COLOUR_CODE.sub("", text)
