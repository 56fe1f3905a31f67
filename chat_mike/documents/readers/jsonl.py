"""JSON lines: strings, objects with a title and a text, or conversations, whose knowledge is read."""

import json
from collections.abc import Iterator
from pathlib import Path

from ..blocks import TITLE_LEVEL, Block, Document, Heading, Paragraph
from ..notices import UnreadableError
from ..outline import document_name
from ..prose import tidy
from .text import text_blocks
from .utf8 import read_utf8


def read(file: Path) -> Document:
    name = document_name(file.absolute())
    blocks: list[Block] = []
    known: set[tuple[str, str]] = set()
    for number, line in enumerate(read_utf8(file).split("\n"), start=1):
        for title, text, is_sentence in _entries(line, f"line {number}") if line.strip() else ():
            # Conversations on one topic repeat its sentences.
            if not text.strip() or (is_sentence and (title, text) in known):
                continue
            known.add((title, text))
            blocks.append(Heading(title or name, TITLE_LEVEL, number))
            blocks += [Paragraph(tidy(text), number, is_whole=True)] if is_sentence else text_blocks(text, number)
    return Document(blocks)


def _entries(line: str, place: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each title and text, and whether that is already one sentence."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}). Write one string or object a line."
        raise UnreadableError(cause, f"{place}, column {error.colno}") from None
    except (RecursionError, ValueError):
        raise UnreadableError("the JSON is nested too deeply or holds too long a number.", place) from None
    if not (isinstance(record, dict) and "knowledge" in record):
        yield *_title_and_text(record, place), False
    elif isinstance(record["knowledge"], list):
        for index, entry in enumerate(record["knowledge"]):
            yield *_title_and_text(entry, f"{place}, knowledge[{index}]"), True
    else:
        raise UnreadableError('"knowledge" must be a list of sentences.', place)


def _title_and_text(entry: object, place: str) -> tuple[str, str]:
    if isinstance(entry, str):
        return "", entry
    fields = {key.strip().lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    if not isinstance(fields.get("text"), str):
        raise UnreadableError('expected a string, or an object whose "text" is a string.', place)
    if not isinstance(fields.get("title"), str | None):
        raise UnreadableError('"title" must be a string.', place)
    return tidy(fields.get("title") or ""), fields["text"]
