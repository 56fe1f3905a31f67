"""One reader for each kind of text file, and what every reader has in common."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from .prose import cut, split_lines, split_paragraph, tidy

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n", re.DOTALL)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class DocumentError(ValueError):
    """A document cannot be used. The message names the file, the place and the cause."""


class Passage(NamedTuple):
    """Consecutive sentences, and the headings that they stand under, outermost first."""

    headings: tuple[str, ...]
    sentences: Iterable[str]


def read_plain_text(file: Path) -> Iterator[Passage]:
    yield Passage((), split_lines(_read_utf8(file)))


def read_markdown(file: Path) -> Iterator[Passage]:
    """Read paragraphs, list items and table rows. Code blocks, images and comments are not prose."""
    open_headings: dict[str, str] = {}
    columns: list[str] = []
    cells: list[str] = []
    tokens = iter(_MARKDOWN.parse(_FRONT_MATTER.sub("", _read_utf8(file))))
    for token in tokens:
        paragraph = ""
        match token.type:
            case "heading_open":
                open_headings = {tag: heading for tag, heading in open_headings.items() if tag < token.tag}
                if heading := _visible_text(next(tokens)):
                    open_headings[token.tag] = heading
            case "paragraph_open":
                paragraph = _visible_text(next(tokens))
            case "html_block":
                paragraph = _HTML_COMMENT.sub("", token.content)
            case "th_open" | "td_open":
                cells.append(_visible_text(next(tokens)))
            case "thead_close":
                columns, cells = cells, []
            case "tr_close" if columns:
                paragraph, cells = _describe_row(columns, cells), []
            case "table_close":
                columns = []
        if paragraph:
            yield Passage(tuple(open_headings.values()), split_paragraph(paragraph))


def read_jsonl(file: Path) -> Iterator[Passage]:
    """Read lines of text, and the knowledge of lines that are conversations."""
    known: set[tuple[tuple[str, ...], str]] = set()
    for number, line in enumerate(_read_utf8(file).split("\n"), start=1):
        if not line.strip():
            continue
        place = f"{file}, line {number}"
        record = _parse_json(line, place)
        if not (isinstance(record, dict) and "knowledge" in record):
            headings, text = _headings_and_text(record, place)
            yield Passage(headings, split_lines(text))
            continue
        if not isinstance(record["knowledge"], list):
            raise DocumentError(f'{place}: "knowledge" must be a list of sentences.')
        for index, entry in enumerate(record["knowledge"]):
            headings, text = _headings_and_text(entry, f"{place}, knowledge[{index}]")
            # Conversations on one topic repeat its sentences.
            if (sentence := tidy(text)) and (headings, sentence) not in known:
                known.add((headings, sentence))
                yield Passage(headings, cut(sentence))


def _read_utf8(file: Path) -> str:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"{file}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise DocumentError(f"{file}: not UTF-8 text, as it contains NUL bytes. Save the file as UTF-8.")
    return text


def _visible_text(inline: Token) -> str:
    pieces = []
    for child in inline.children or ():
        match child.type:
            case "text" | "code_inline":
                pieces.append(child.content)
            case "html_inline":
                pieces.append(_HTML_COMMENT.sub("", child.content))
            case "softbreak" | "hardbreak":
                pieces.append(" ")
    return tidy("".join(pieces))


def _describe_row(columns: list[str], cells: list[str]) -> str:
    """Name each cell by its column, so that the row makes sense alone: "Planet: Mars; Moons: 2"."""
    named = zip(columns, cells, strict=True)
    return "; ".join(f"{column}: {cell}" if column else cell for column, cell in named if cell)


def _parse_json(line: str, place: str) -> object:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise DocumentError(
            f"{place}, column {error.colno}: not valid JSON ({error.msg}). Write one string or object a line."
        ) from None
    except (RecursionError, ValueError):
        raise DocumentError(f"{place}: the JSON is nested too deeply or holds too long a number.") from None


def _headings_and_text(entry: object, place: str) -> tuple[tuple[str, ...], str]:
    if isinstance(entry, str):
        return (), entry
    if not isinstance(entry, dict) or not isinstance(entry.get("text"), str):
        raise DocumentError(f'{place}: expected a string, or an object whose "text" is a string.')
    if not isinstance(entry.get("title"), str | None):
        raise DocumentError(f'{place}: "title" must be a string.')
    title = tidy(entry.get("title") or "")
    return (title,) if title else (), entry["text"]
