"""This reads JSON lines: strings, objects with a title and a text, or the knowledge of conversations."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ..blocks import TITLE_LEVEL, Block, Document, Heading, Link, Paragraph
from ..notices import UnreadableError
from ..outline import document_name
from ..pieces import as_piece, check_count
from ..prose import tidy
from .decoding import read_as_text
from .text import text_blocks


def read(file: Path) -> Document:
    return read_as_text(file, lambda text: list(_blocks(text, document_name(file.absolute()))))


def _blocks(lines: str, name: str) -> Iterator[Block]:
    known: set[tuple[str, str]] = set()
    entries = count(1)
    for number, line in enumerate(lines.split("\n"), start=1):
        for title, text, link, is_sentence in _entries(line, f"line {number}") if line.strip() else ():
            # Conversations on one topic repeat its sentences.
            if not text.strip() or (is_sentence and (title, text) in known):
                continue
            known.add((title, text))
            check_count(next(entries))
            yield Heading(title or name, TITLE_LEVEL, number, link)
            yield from [Paragraph(tidy(text), number, is_whole=True)] if is_sentence else text_blocks(text, number)


def _entries(line: str, place: str) -> Iterator[tuple[str, str, Link, bool]]:
    """Yield each title, text and link, and whether the text is already one sentence."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}). Write one string or object a line."
        raise UnreadableError(cause, f"{place}, column {error.colno}") from None
    except (RecursionError, ValueError):
        raise UnreadableError("the JSON is nested too deeply or holds too long a number.", place) from None
    if not (isinstance(record, dict) and "knowledge" in record):
        yield *_fields(record, place), False
    elif isinstance(record["knowledge"], list):
        for index, entry in enumerate(record["knowledge"]):
            yield *_fields(entry, f"{place}, knowledge[{index}]"), True
    else:
        raise UnreadableError('"knowledge" must be a list of sentences.', place)


def _fields(entry: Any, place: str) -> tuple[str, str, Link]:
    fields = {key.strip().lower(): each for key, each in entry.items()} if isinstance(entry, dict) else {"text": entry}
    if not isinstance(fields.get("text"), str):
        raise UnreadableError('expected a string, or an object whose "text" is a string.', place)
    if not isinstance(fields.get("title"), str | None):
        raise UnreadableError('"title" must be a string.', place)
    url = as_piece(fields).get("url")
    return tidy(fields.get("title") or ""), fields["text"], Link(url=url) if url else Link()
