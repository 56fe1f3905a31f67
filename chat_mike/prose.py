"""Running text to sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

MAX_SENTENCE_CHARACTERS = 1000
SOFT_HYPHEN = "\u00ad"
SENTENCE_END = re.compile(r"[.!?:][\"'”’)\]]*$")

_BLANK_OR_RULE = re.compile(r"^[^\w\n]*\n", re.MULTILINE)
_LIST_MARKER = re.compile(r"[•◦▪●]\s*|(?:[-*+]|\d{1,2}[.)])\s+")
_BROKEN_WORD = re.compile(rf"\w[-{SOFT_HYPHEN}]")
# Control codes would drive the terminal that shows the sentence, and no tokenizer takes a lone surrogate.
_UNPRINTABLE = re.compile(rf"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f{SOFT_HYPHEN}\ufeff\ud800-\udfff]")
_UNSAFE_TO_SHOW = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SHORT_ENOUGH = re.compile(rf".{{1,{MAX_SENTENCE_CHARACTERS}}}(?: |$)|.{{{MAX_SENTENCE_CHARACTERS}}}")
_NARROWEST_MARGIN = 30


def tidy(text: str) -> str:
    """Put text on one line of printable characters."""
    return " ".join(_UNPRINTABLE.sub("", text).split())


def printable(text: str) -> str:
    """Spell out, as Python would, the characters that a terminal obeys instead of showing."""
    return _UNSAFE_TO_SHOW.sub(lambda character: ascii(character[0])[1:-1], text)


def cut(sentence: str) -> list[str]:
    """Cut a run-on sentence between words: the encoder would otherwise see only its beginning."""
    return [piece.strip() for piece in _SHORT_ENOUGH.findall(sentence)]


def split_paragraph(paragraph: str) -> Iterator[str]:
    """Yield the sentences of one paragraph, leaving out scraps that have no letter."""
    for sentence in sentencex.segment("en", tidy(paragraph)):
        yield from (piece for piece in cut(sentence) if any(map(str.isalpha, piece)))


def split_lines(text: str) -> Iterator[str]:
    """Yield the sentences of plain text, in which a line break may or may not end a paragraph."""
    for block in _BLANK_OR_RULE.split("\n".join(text.splitlines()) + "\n"):
        if lines := [line.strip() for line in block.splitlines()]:
            for paragraph in _unwrap(lines):
                yield from split_paragraph(paragraph)


def _unwrap(lines: list[str]) -> Iterator[str]:
    """Rejoin hard-wrapped lines. Headings and list items, which often lack a full stop, stay apart."""
    # Proportional type makes full lines differ in length, and an address may overshoot the margin.
    usual_width = sorted(map(len, lines))[len(lines) * 9 // 10]
    margin = max(_NARROWEST_MARGIN, 0.75 * usual_width)
    is_prose = any(map(SENTENCE_END.search, lines))

    pieces = [_without_marker(lines[0])]
    for above, line in pairwise(lines):
        reached_margin = len(above) + len(line.split(maxsplit=1)[0]) >= margin
        if _LIST_MARKER.match(line) or not (line[0].islower() or (is_prose and reached_margin)):
            yield "".join(pieces)
            pieces = [_without_marker(line)]
        else:
            pieces.append(line if _BROKEN_WORD.fullmatch(above[-2:]) else f" {line}")
    yield "".join(pieces)


def _without_marker(line: str) -> str:
    marker = _LIST_MARKER.match(line)
    return line[marker.end() :] if marker else line
