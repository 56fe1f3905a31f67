"""This tells which lines are headings and which make one paragraph, and undoes their wrapping."""

import re
from collections import Counter
from itertools import pairwise

from ...blocks import BULLETS, MINOR_LEVEL
from ...prose import HARD_BREAK, SENTENCE_END, SOFT_HYPHEN, UNSPACED_END, is_lead_in, is_question
from ..lists import split_marker
from .spans import SIZE_TOLERANCE, Bookmark, Line

LEADER = re.compile(r"(?<![.…_] )(?<![.…_])(?:[.…_] ?){4,}+\s*(?=\S)")  # The dots in "Soup ...... 4.50".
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
_LARGER = 1.12  # Times the body's size: 12 points stand out from 10, and 11 do not.
_LONGEST_HEADING = 120  # Characters.
_TOP_BOOKMARK_LEVEL = 2  # Level 1 is left for the document's title.
_NAME = re.compile(r"[A-Z][\w-]*(?: [\w#-]+){0,3}")
_NUMBERING = re.compile(r"^(?:(?i:Chapter|Appendix|Part) \w+|\d+|[A-Z](?=[. ]))(?:\.\d+)*\.? ")


class Headings:
    """This finds the headings, whose levels come from the bookmarks or else from the sizes of type."""

    def __init__(self, lines: list[Line], bookmarks: list[Bookmark]) -> None:
        letters: Counter[float] = Counter()
        for line in lines:
            letters[line.main.size] += 0 if line.main.is_fixed_width else len(line.text)
        self.body_size = letters.most_common(1)[0][0]
        self.sizes = sorted((size for size in letters if size > _LARGER * self.body_size), reverse=True)
        self.depths = {(page, wording(title)): depth for page, title, depth in bookmarks}
        self.first_page = lines[0].main.page
        # As on a pile of invoices, a few words that open each page say what it is about.
        openings = list({line.main.page: line for line in reversed(lines)}.values())
        are_names = len(openings) > 1 and all(len(line.spans) == 1 and _NAME.fullmatch(line.text) for line in openings)
        self.page_names = set(openings if are_names else ())

    def stands_out(self, line: Line) -> bool:
        is_bold = all(span.is_bold for span in line.spans) and len(line.spans) == 1
        return line.main.size in self.sizes or (is_bold and line.main.size >= self.body_size)

    def is_bookmarked(self, line: Line) -> bool:
        return (line.main.page, wording(line.text)) in self.depths

    def may_be_one(self, line: Line) -> bool:
        return self.stands_out(line) or self.is_bookmarked(line)

    def level(self, text: str, first: Line) -> int | None:
        """Give the level of a paragraph whose lines may each be a heading, if it is one."""
        size, page = first.main.size, first.main.page
        if (depth := self.depths.get((page, wording(text)))) is not None:
            return min(depth + _TOP_BOOKMARK_LEVEL, MINOR_LEVEL - 1)
        is_statement = text.endswith((".", ":", "!")) or len(text) > _LONGEST_HEADING
        if (is_statement and text[-1] != "?") or not any(map(str.isalpha, text)) or split_marker(text)[0] in BULLETS:
            return None
        if size not in self.sizes:
            return None if ": " in text else MINOR_LEVEL
        if self.depths and (page, size) != (self.first_page, self.sizes[0]):
            return MINOR_LEVEL
        return min(self.sizes.index(size) + 1, MINOR_LEVEL - 1)


def wording(heading: str) -> str:
    """Give what a heading has in common with its bookmark and its line in the contents."""
    return re.sub(r"\W", "", _NUMBERING.sub("", heading)).casefold()


class Paragraphs:
    def __init__(self, lines: list[Line], headings: Headings) -> None:
        self.headings = headings
        self.words = set(_WORDS.findall(_BROKEN_WORD.sub("", "\n".join(line.text for line in lines)).lower()))
        gaps = (line.gap_from(above) for above, line in pairwise(lines) if line.text[0].islower())
        leadings = Counter(round(gap, 1) for gap in gaps if 0 < gap < _WIDEST_LEADING)
        self.leading = leadings.most_common(1)[0][0] if leadings else _USUAL_LEADING

    def goes_on(self, above: Line, line: Line) -> bool:
        """Tell whether two lines are of one paragraph."""
        if (dots := LEADER.search(line.text)) or (_CHAPTER.fullmatch(above.text) and self.headings.stands_out(line)):
            return not dots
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
        """Tell whether the line's type or its first words start a paragraph, wherever it stands."""
        if abs(line.main.size - above.main.size) > SIZE_TOLERANCE or _SPEAKER.match(line.text):
            return True
        if marker := split_marker(line.text)[0]:
            follows_item = bool(split_marker(above.text)[0]) or above.text.endswith((";", "; and", "; or"))
            return marker in BULLETS or follows_item or not may_be_wrapped
        if self.headings.stands_out(above) != self.headings.stands_out(line):
            return not (in_mid_sentence and may_be_wrapped)
        return not may_be_wrapped and any(map(self.headings.is_bookmarked, (above, line)))

    def _is_compound(self, first_half: str, line: Line) -> bool:
        """Tell whether a hyphen at a line's end belongs to the word, going by the rest of the document."""
        first, second = first_half.lower(), re.split(r"\W", line.text, maxsplit=1)[0]
        if not second.islower() or f"{first}-{second}" in self.words:
            return True
        return first + second not in self.words and all(
            len(half) >= _SHORTEST_HALF and half in self.words for half in (first, second)
        )


def _is_full(above: Line, line: Line) -> bool:
    """Tell whether the next word had no room on the line above."""
    next_word = len(line.text.split(maxsplit=1)[0]) * _LETTER_WIDTH * line.main.size
    edge = above.margin - _RAGGED_SHARE * (above.margin - above.left)
    return above.margin - above.left >= _NARROWEST_COLUMN * line.main.size and above.right + next_word > edge


def _breaks_address(above: Line, line: Line) -> bool:
    return bool(_BROKEN_ADDRESS.search(f"{above.text.rpartition(' ')[2]} {line.text.partition(' ')[0]}"))
