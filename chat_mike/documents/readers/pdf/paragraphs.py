"""Which lines make one paragraph, and their text without what wrapping did to it."""

import re
from collections import Counter
from itertools import pairwise

from ...blocks import BULLETS
from ...prose import HARD_BREAK, SENTENCE_END, SOFT_HYPHEN, UNSPACED_END, is_lead_in, is_question
from ..lists import split_marker
from .headings import Headings
from .spans import SIZE_TOLERANCE, Line

_WORDS = re.compile(r"\w+(?:-\w+)?")
_BROKEN_WORD = re.compile(r"\b[^\W\d]+-\n\w+")
_FIRST_HALF = re.compile(r"\b([^\W\d]+)-$")
_BROKEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*(?<=[:./_=?#-]) [\w/~%#?=&.-]*(?:[/#_]|[.-]\w)")
_CHAPTER = re.compile(r"(?i)(?:chapter|appendix|part) \w{1,4}")
_SPEAKER = re.compile(r"[QA]: |Q\. |\^\d+: ")  # Or a footnote.
_RAGGED_SHARE = 0.1  # Of a column's width, by which a full line may fall short.
_SHORTEST_HALF = 4  # Of a compound. Shorter words, as in "in-come", are syllables too.
# As shares of the type's size:
_USUAL_LEADING = 1.2  # From one baseline to the next,
_WIDEST_LEADING = 2.4  # and the same in double-spaced text.
_PARAGRAPH_GAP = 0.15  # So much more than the leading starts a paragraph,
_HEADING_GAP = 0.35  # but a heading's lines may stand further apart.
_NARROWEST_COLUMN = 12  # Anything narrower holds labels, not wrapped text.
_INDENT = 0.6  # The least that a paragraph's first line has.
_LETTER_WIDTH = 0.6  # On the wide side, to tell whether a word would have fitted.


class Paragraphs:
    def __init__(self, lines: list[Line], headings: Headings) -> None:
        self.headings = headings
        self.words = set(_WORDS.findall(_BROKEN_WORD.sub("", "\n".join(line.text for line in lines)).lower()))
        gaps = (line.gap_from(above) for above, line in pairwise(lines) if line.text[0].islower())
        leadings = Counter(round(gap, 1) for gap in gaps if 0 < gap < _WIDEST_LEADING)
        self.leading = leadings.most_common(1)[0][0] if leadings else _USUAL_LEADING

    def goes_on(self, above: Line, line: Line) -> bool:
        """Whether two lines are of one paragraph."""
        if _CHAPTER.fullmatch(above.text) and self.headings.stands_out(line):
            return True
        is_open = not (SENTENCE_END.search(above.text) or is_lead_in(above.text))
        is_full = _is_full(above, line)
        in_mid_sentence = is_open and line.text[0].islower()
        if self._starts_anew(above, line, in_mid_sentence, may_be_wrapped=is_open and is_full):
            return False

        gap = line.gap_from(above)
        if gap <= 0 or line.main.page != above.main.page:
            return len(line.spans) == 1 and not line.is_fixed_width and (in_mid_sentence or (is_open and is_full))
        if gap > self.leading + (_HEADING_GAP if self.headings.stands_out(line) else _PARAGRAPH_GAP):
            return in_mid_sentence and gap < _WIDEST_LEADING and is_full and not line.is_fixed_width
        if line.is_fixed_width or len(line.spans) > 1:
            return is_full and (is_open or _breaks_address(above, line))
        is_indented = line.left - above.left > _INDENT * line.main.size and not split_marker(above.text)[0]
        if is_open:
            return is_full or not is_indented
        return is_full and not is_indented and not is_question(above.text)

    def text(self, lines: list[Line]) -> str:
        texts = [lines[0].text]
        for above, line in pairwise(lines):
            joint = " "
            if UNSPACED_END.search(above.text) or _breaks_address(above, line):
                joint = ""
            elif half := _FIRST_HALF.search(above.text):
                joint = ""
                if not self._is_compound(half[1], line):
                    texts[-1] = texts[-1][:-1] + SOFT_HYPHEN
            elif not (line.text[0].islower() or _is_full(above, line)):
                joint = f"{HARD_BREAK} "
            texts += [joint.strip(" ") + "\n" if line.main.page > above.main.page else joint, line.text]
        return "".join(texts)

    def _starts_anew(self, above: Line, line: Line, in_mid_sentence: bool, may_be_wrapped: bool) -> bool:
        """Whether the line's type or its first words say so, wherever it stands."""
        if abs(line.main.size - above.main.size) > SIZE_TOLERANCE or _SPEAKER.match(line.text):
            return True
        if marker := split_marker(line.text)[0]:
            follows_item = bool(split_marker(above.text)[0]) or above.text.endswith((";", "; and", "; or"))
            return marker in BULLETS or follows_item or not may_be_wrapped
        if self.headings.stands_out(above) != self.headings.stands_out(line):
            return not (in_mid_sentence and may_be_wrapped)
        return not may_be_wrapped and any(map(self.headings.is_bookmarked, (above, line)))

    def _is_compound(self, first_half: str, line: Line) -> bool:
        """Whether a hyphen at a line's end belongs to the word, going by the rest of the document."""
        first, second = first_half.lower(), re.split(r"\W", line.text, maxsplit=1)[0]
        if not second.islower() or f"{first}-{second}" in self.words:
            return True
        return first + second not in self.words and all(
            len(half) >= _SHORTEST_HALF and half in self.words for half in (first, second)
        )


def _is_full(above: Line, line: Line) -> bool:
    """Whether the next word had no room on the line above."""
    next_word = len(line.text.split(maxsplit=1)[0]) * _LETTER_WIDTH * line.main.size
    edge = above.margin - _RAGGED_SHARE * (above.margin - above.left)
    return above.margin - above.left >= _NARROWEST_COLUMN * line.main.size and above.right + next_word > edge


def _breaks_address(above: Line, line: Line) -> bool:
    return bool(_BROKEN_ADDRESS.search(f"{above.text.rpartition(' ')[2]} {line.text.partition(' ')[0]}"))
