"""A table of contents is left out, since its lines match a question as well as the answer does."""

import re

from .blocks import Block, Heading, ItemList, Section, texts_of
from .prose import is_question, tidy

_OF_TEXT = r"table of contents|on this page|in this (?:article|chapter|guide|section|topic)"
CONTENTS_HEADING = re.compile(rf"(?i)(?:(?P<of_anything>contents)|{_OF_TEXT}):?")
_SHARE_IN_HEADINGS = 0.9  # Of its words. A few may be its own, such as "page".
_FEWEST_ENTRIES = 3
_WORD = re.compile(r"[^\W\d_]+")
_NUMBERED = re.compile(r"\d[\d.]*[.)]? +\w+")


def without_contents(blocks: list[Block]) -> list[Block]:
    """Leave out the blocks that only repeat the headings. A kit's "Contents" may too, so another sign is needed."""
    headings = [block.text for block in blocks if isinstance(block, Heading)]
    headings += [block.name for block in blocks if isinstance(block, Section)]
    known = {word for heading in headings for word in _WORD.findall(heading.casefold())}
    numbered = {found[0] for heading in headings if (found := _NUMBERED.match(tidy(heading)))}
    kept: list[Block] = []
    name = None
    for block in blocks:
        if isinstance(block, Heading):
            if name and isinstance(kept[-1], Heading):  # Or it would head the lesser headings that follow it.
                kept.pop()
            name = CONTENTS_HEADING.fullmatch(block.text)
        elif name or _looks_like_contents(block, kept):
            text = tidy(" ".join(texts_of([block])))
            is_sure = (name and not name["of_anything"]) or "?" in text or numbered & set(_NUMBERED.findall(text))
            words = _WORD.findall(text.casefold())
            if is_sure and words and sum(word in known for word in words) >= _SHARE_IN_HEADINGS * len(words):
                continue
        kept.append(block)
    return kept


def _looks_like_contents(block: Block, above: list[Block]) -> bool:
    if not isinstance(block, ItemList) or len(block.items) < _FEWEST_ENTRIES:
        return False
    is_opening = len(above) <= 1 and all(isinstance(each, Heading) for each in above)
    return is_opening or is_question(" ".join(texts_of([block])))
