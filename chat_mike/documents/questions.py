"""This turns an FAQ's questions, however they were written, into headings over their answers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from .blocks import BULLETS, MINOR_LEVEL, Block, Heading, ItemList, Paragraph, Section, Table, texts_of
from .prose import is_question, tidy

# "Q1:" may be a quarter of a year, unless it asks something or is answered.
QUESTION_MARKER = re.compile(
    r"(?:(?!Q[1-4]\b)Q ?\d*[:.)]|Q\d[:.)](?=(?s:.{0,500}?)(?:[?？]|\sA\d?[:.)]))|Question ?\d*:|问[:：])\s*"
)

_LEVEL = MINOR_LEVEL + 1  # A question ranks below every heading.
_ANSWER_MARKER = re.compile(r"(?:A ?\d*[:)]|A\d*\.(?= [A-Z][a-z]*[ ,.])|Answer ?\d*:|答[:：])\s*")
_SECOND_OPTION = re.compile(r"(?m)^B[:.)] ")  # Then "A)" is the first.
# "Q: Is it free", up to an answer's marker or a question mark that ends a line.
_MARKED = re.compile(rf"(?s){QUESTION_MARKER.pattern}.+?(?:(?<=\s)(?={_ANSWER_MARKER.pattern})|(?<=[?？]\n)|$)")
# "Is it free?" or "2. Is it free?": one sentence that ends its line.
_UNMARKED = re.compile(r"(?![a-z])(?:\d+[.)] )?(?:(?![.!:]\s)[^?？\u2028]){3,200}[?？](?:\u2028?\n|\u2028|$)")
# A question with its answer on the next line.
_ANSWERED = re.compile(r"[?？]\u2028?\n.*[^?？]$", re.DOTALL)
# The start of a line that is marked as a question, or that asks one after a finished answer.
_NEXT_QUESTION = re.compile(
    rf"(?<=\n)(?={QUESTION_MARKER.pattern})|(?:(?<=[.!。]\n)|(?<=\u2028\n))(?=[^\n]+\n)(?={_UNMARKED.pattern})"
)


def with_questions(blocks: list[Block]) -> Iterator[Block]:
    """Make a heading of each question. An unmarked one that is alone in its section is rhetorical, and stays prose."""
    in_faq = False
    parts = (part for block in blocks for part in _taken_apart(block))
    for _, group in groupby(parts, key=lambda block: isinstance(block, Heading)):
        run = list(group)
        has_many = sum(map(_opens_with_question, run)) > 1
        has_options = any(isinstance(block, Paragraph) and _SECOND_OPTION.search(block.text) for block in run)
        for block in run:
            if isinstance(block, Heading):
                in_faq = is_question(block.text) or bool(QUESTION_MARKER.match(block.text))
                yield replace(block, level=_LEVEL) if in_faq and block.level == MINOR_LEVEL else block
            elif isinstance(block, Paragraph) and not block.is_whole:
                text, place = block.text, block.place
                if question := _MARKED.match(text) or (has_many and _UNMARKED.match(text)):
                    in_faq = True
                    yield Heading(question[0], _LEVEL, place)
                    text, place = text[question.end() :].lstrip(), place and place + question[0].count("\n")
                if in_faq and (marker := _ANSWER_MARKER.match(text)) and not has_options:
                    text = text[marker.end() :]
                if text.strip():
                    yield Paragraph(text.strip(), place)
            else:
                yield block


def _opens_with_question(block: Block) -> bool:
    return isinstance(block, Paragraph) and bool(_UNMARKED.match(block.text))


def _taken_apart(block: Block) -> Iterator[Block]:
    """Part a paragraph, list or table that holds several questions with their answers."""
    match block:
        case Paragraph(is_whole=False):
            place = block.place
            for text in _NEXT_QUESTION.split(block.text):
                yield Paragraph(text, place)
                place = place and place + text.count("\n")
        case ItemList() if _is_faq(block):
            for _, (opening, *rest) in block.items:
                if rest and isinstance(opening, Paragraph) and not _ANSWERED.search(opening.text):
                    opening = Heading(opening.text, _LEVEL, opening.place)
                yield from (opening, *rest)
        case Table() if {"question", "answer"} <= set(names := [tidy(name).lower() for name in block.columns]):
            for cells, place, _ in block.rows:
                fields = dict(zip(names, map(tidy, cells), strict=False))
                question, answer = fields.pop("question", ""), fields.pop("answer", "")
                others = (f"{name.capitalize()}: {value}" for name, value in fields.items() if value)
                texts = [answer, *others, *cells[len(names) :]]
                yield Section("question", question, [Paragraph(text, place) for text in texts], place)
        case _:
            yield block


def _is_faq(block: ItemList) -> bool:
    """Tell whether most items ask and all have an answer. A lone numbered question has its answer below it."""
    items = [blocks for _, blocks in block.items]
    asks = [any(map(_opens_with_question, item[:1])) or is_question(next(texts_of(item), "")) for item in items]
    if 2 * sum(asks) <= len(asks):
        return False
    if len(block.items) == 1:
        return block.items[0].marker not in BULLETS
    is_answered = (asked and not is_question("".join(texts_of(item))) for asked, item in zip(asks, items, strict=True))
    return all(answered or len(item) > 1 for answered, item in zip(is_answered, items, strict=True))
