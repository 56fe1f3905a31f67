"""A table of contents, whose lines match a question as well as the answer does, and answer nothing."""

import re

from .blocks import Block, Heading, ItemList, Section, texts_of
from .prose import is_question

CONTENTS_HEADING = re.compile(r"(?i)(?:(?:table of )?contents|on this page|in this \w+):?")
_SHARE_IN_HEADINGS = 0.9  # Of its words. A few may be its own, such as "page".
_FEWEST_ENTRIES = 3


def without_contents(blocks: list[Block]) -> list[Block]:
    """Leave out what only repeats the headings: under "Contents", as a list of questions, or as an opening list."""
    headings = [block.text for block in blocks if isinstance(block, Heading)]
    headings += [block.name for block in blocks if isinstance(block, Section)]
    known = {word for heading in headings for word in _words(heading)}
    kept: list[Block] = []
    is_named = False
    for block in blocks:
        if isinstance(block, Heading):
            if is_named and isinstance(kept[-1], Heading):  # Or it would head the lesser headings that follow it.
                kept.pop()
            is_named = bool(CONTENTS_HEADING.fullmatch(block.text))
        elif is_named or _looks_like_contents(block, kept):
            words = _words(" ".join(texts_of([block])))
            if words and sum(word in known for word in words) >= _SHARE_IN_HEADINGS * len(words):
                continue
        kept.append(block)
    return kept


def _looks_like_contents(block: Block, above: list[Block]) -> bool:
    if not isinstance(block, ItemList) or len(block.items) < _FEWEST_ENTRIES:
        return False
    is_opening = len(above) <= 1 and all(isinstance(each, Heading) for each in above)
    return is_opening or is_question(" ".join(texts_of([block])))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())
