"""This splits running text into sentences, and tells from their English wording what they depend on."""

import re
from collections.abc import Iterator

MAX_PIECE_CHARACTERS = 700  # Leaves room for a lead-in within a passage.
SOFT_HYPHEN = "\u00ad"
HARD_BREAK = "\u2028"
UNKNOWN_SYMBOL = "\N{REPLACEMENT CHARACTER}"
_UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"  # Chinese and Japanese, for a character class.

UNSPACED = re.compile(rf"[{_UNSPACED}]")
UNSPACED_END = re.compile(rf"[{_UNSPACED}]$")
_CLOSERS = r"""["'”’»)\]」』）]*"""
SENTENCE_END = re.compile(rf"[.!?。！？؟।]{_CLOSERS}$")
# What Sphinx, and the builders that follow it, write above each kind of note.
_ASIDES = "attention caution danger error hint important note tip warning todo availability"
LABELS = {name: name.capitalize() for name in _ASIDES.split()} | {"seealso": "See also"}
LABELS |= {"versionchanged": "Changed in version", "deprecated": "Deprecated since version"}
LABELS |= {"versionadded": "New in version", "deprecated-removed": "Deprecated and removed in versions"}
FIELD = re.compile(r"[A-Z][\w ]{0,24}: \S")  # "Phone: 555"
_NOTE = r"\[Note: (?:[^][]|\[[^][]*\])*+\]"  # It stays in its sentence.
_BOUNDARY = re.compile(rf"{_NOTE}|[.!?؟।]{_CLOSERS}\s+|[。！？]+{_CLOSERS}\s*|{HARD_BREAK}\s*")
_LAST_WORD = re.compile(r'[^\s(\["“]*"?$')
_LONGEST_ABBREVIATION = 12  # Looking back no further keeps the time linear.
_LONGEST_CLIPPED_WORD = 3  # Before lower case, so short a word is taken for an abbreviation.
# These end no sentence, or so seldom that joining two is the smaller harm.
_ABBREVIATION = re.compile(
    r"(?i:approx|appr|ca|cf|dept|dr|e\.g|eg|esp|excl|figs?|i\.e|ie|incl|mrs?|mt|prof|resp|viz|vs"
    r"|bzw|z\.b|bspw|evtl|ggf|inkl|exkl|zzgl|vgl|sog|mme|mlle|sra|dott)"
    r"|Ms|St|Gen|Rev|Capt|Col|Lt|Sgt|Gov|Sen|Hon|\.+"
)
# These end a sentence only before a word that often opens one.
_DOUBTFUL = re.compile(
    r"(?i:(?:[a-z]{1,2}\.)+[a-z]|[a-z]|al|apt|art|assn|ave?|avg|blvd|bros|ch|chap|co|corp|eq|est|etc|ext|ft|hrs?|inc|jr"
    r"|lbs?|ltd|max|mins?|misc|nos?|nr|oz|para|pp|qty|rd|ref|rev|sect?|sq|sr|ste|tb?sp|tel|temp|ver|vol"
    r"|mio|mrd|usw|mwst"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thur?s?|fri|sat|sun)"
)
_OPENER = re.compile(
    r"(?:A|After|All|An|As|At|Before|But|Do|Each|For|He|How|However|I|If|In|It|Its|Never|No|Not|Note|On|Only|Our"
    r"|Please|See|She|So|Some|That|The|Then|There|These|They|This|To|Use|We|What|When|You|Your)\b(?!\.)"
)
# German and its neighbours write "the 31st" as "31.".
_AFTER_ARTICLE = re.compile(
    r"(?i)\b(?:[ai]m|vom|beim|zu[mr]|de[mnrs]|die|das|ab|bis|(?:jed|unser|ihr|[ms]ein)e?[mnrs]?)\s\d{1,3}$"
)
_AFTER_ORDINAL = re.compile(
    r"(?:Januar|Jänner|Februar|März|Mai|Ju[nl]i|Okt(?:ober)?|Dez(?:ember)?|Jahrhunderts?|Stock(?=[.,])|Etage|Quartal"
    r"|Klasse|(?:April|August|September|November)(?=[.,]| \d| (?:bis|des|und|um)\b))\b"
)
# Any short word may be an abbreviation, and is likely to be one before a figure.
_SHORT_WORD = re.compile(r"(?:.*[-/])?[A-Za-z]{1,5}")
_FIGURE = re.compile(r"[$£€]?\d")
# No sentence opens with one of these in lower case, and no line that ends with one is finished.
_LINK_WORD = r"(?:an?|the|of|to|in|on|at|by|for|from|with|until|per|than|and|or|is|are)"
_GOES_ON = re.compile(rf"{_LINK_WORD} ")
_BREAKS_OFF = re.compile(rf" {_LINK_WORD}$")
_ENUMERATOR = re.compile(r"\s*(?:\d{1,3}\.)+\s*")
_BARE_ANSWER = re.compile(r"(?i)(?:yes|no|nope|sure|maybe|never|not (?:yet|really|quite)|of course|it depends)[.!]\s*")
_SHORT_LINE = 32  # Characters, as in a line of an address,
_SHORT_LINES_TOGETHER = 160  # and in five of them.

_WRAP_WITHOUT_SPACE = re.compile(rf"(?<=[{_UNSPACED}])\n *(?=[{_UNSPACED}])|(?<=\w[-{SOFT_HYPHEN}])\n *(?=\w)")
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
# Control codes would drive the terminal that shows the text, and no tokenizer takes a lone surrogate.
_CONTROL_CODE = re.compile(
    rf"{COLOUR_CODE.pattern}|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f{SOFT_HYPHEN}\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
_UNSEEN_WORDS = re.compile(r"(\[unread word\])(?:\W*?\1)+")
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")  # Only the author's font knows what these show.
# All the rest if it fits; or else up to a comma or semicolon in its second half, a space, or the limit.
_SHORT_ENOUGH = re.compile(
    rf"(?s).{{1,{MAX_PIECE_CHARACTERS}}}\Z|.{{{MAX_PIECE_CHARACTERS // 2},{MAX_PIECE_CHARACTERS - 1}}}[;,；，](?!\d)"
    rf"|.{{1,{MAX_PIECE_CHARACTERS}}}\s|.{{{MAX_PIECE_CHARACTERS}}}"
)
# A sentence that opens so makes the one before it untrue alone.
QUALIFIES = re.compile(r"(?:However|But|Instead|Otherwise|Except|Unless|If not|Or|Alternatively|Failing that)\b")
# One that opens so cannot be understood without the one before it.
LEANS_BACK = re.compile(
    rf"{QUALIFIES.pattern}|(?:This|That|These|Those|Such|Then|So|Thus|Hence|Therefore|[\w ]{{2,20}}, (?:this|these)"
    r"|If so|If (?:it|they) (?:is|are|do|does)|In (?:that|this|which) case|In other words|As a result|Doing so"
    r"|For (?:example|instance|this reason)|To do (?:so|this)|The (?:former|latter)|(?:After|Above|Below) that)\b"
)
# A sentence leads into a list or table even without a colon.
ANNOUNCES = re.compile(r"(?i)\b(?:following|follows|below|these|steps)\b")
# A heading turns round the sense of what stands under it.
RESTRICTS = re.compile(
    r"(?i)\b(?:not|no|never|\w+n['’]ts?|cannot|avoid|banned|forbidden|prohibited|disallowed|exclu(?:ded|sions?)"
    r"|unsupported|incompatible|ineligible|non-\w+|deprecated|discontinued|removed|myths?|only)\b|\[(?:Note:|unread) "
)
# A document says so of itself when it is no longer in force.
ENDED = r"obsolete|withdrawn|superseded|archived|deprecated|outdated|out of date|no longer (?:valid|current|in force)"
# An answer would be false to its question put the other way round.
YES_OR_NO = re.compile(r"(?i)(?:yes|no|nope|sure|maybe|never|not \w+|of course|it depends)\s*[.,!;:—–-]")


def without_control_codes(text: str) -> str:
    return _PRIVATE_USE.sub(UNKNOWN_SYMBOL, _CONTROL_CODE.sub("", text))


def tidy(text: str) -> str:
    """Put text on one line, without control codes, and with one gap for unseen words that stand together."""
    if not text.isprintable():
        text = without_control_codes(_WRAP_WITHOUT_SPACE.sub("", text))
    return _UNSEEN_WORDS.sub(r"\1", " ".join(text.split()))


def is_question(text: str) -> bool:
    return text.endswith(("?", "？", "؟"))


def is_lead_in(text: str) -> bool:
    return text.endswith((":", "："))


def as_lead_in(label: str) -> str:
    return label if not label or is_lead_in(label) or SENTENCE_END.search(label) else f"{label}:"


def is_wrapped(line: str, following: str) -> bool:
    """Tell whether the wording shows that a sentence runs on from one line to the next."""
    return following[:1].islower() or bool(_BREAKS_OFF.search(line))


def split_sentences(paragraph: str, is_whole: bool = False) -> Iterator[tuple[str, int, bool]]:
    """Give each sentence, the number of newlines before it, and whether the author began a line with it."""
    start, newlines, starts_line = 0, 0, False
    for end in [len(paragraph)] if is_whole else _sentence_ends(paragraph):
        raw = paragraph[start:end]
        text = "\n".join(filter(None, map(tidy, raw.split(HARD_BREAK))))
        # A run-on sentence is cut between clauses or words, since a selector would see only its beginning.
        is_short = 0 < len(re.sub(_NOTE, "n", text)) <= MAX_PIECE_CHARACTERS
        for number, part in enumerate([text] if is_short else _SHORT_ENOUGH.findall(text)):
            yield part.strip(), newlines, starts_line and not number
        start, newlines, starts_line = end, newlines + raw.count("\n"), HARD_BREAK in raw[len(raw.rstrip()) :]


def _sentence_ends(text: str) -> Iterator[int]:
    start = line_start = 0
    for boundary in (found for found in _BOUNDARY.finditer(text) if found[0][0] != "["):
        if boundary[0][0] == HARD_BREAK:
            ends = _line_ends_sentence(text, start, line_start, boundary)
        else:
            ends = HARD_BREAK in boundary[0] or _mark_ends_sentence(text, boundary)
        is_scrap = any(scrap.fullmatch(text, start, boundary.end()) for scrap in (_BARE_ANSWER, _ENUMERATOR))
        if HARD_BREAK in boundary[0]:
            line_start = boundary.end()
        if ends and not is_scrap:
            start = boundary.end()
            yield start
    yield len(text)


def _line_ends_sentence(text: str, start: int, line_start: int, boundary: re.Match[str]) -> bool:
    """Tell whether a line break ends a sentence. Short lines, such as those of an address, stay together."""
    is_short = boundary.start() - max(start, line_start) < _SHORT_LINE
    is_open = text[boundary.start() - 1] in ":,"
    return not (is_short or is_open) or boundary.start() - start > _SHORT_LINES_TOGETHER


def _mark_ends_sentence(text: str, boundary: re.Match[str]) -> bool:
    mark, following = boundary[0][0], text[boundary.end() : boundary.end() + 1]
    if mark in "。！？":
        return True
    before = text[max(0, boundary.start() - _LONGEST_ABBREVIATION) : boundary.start()]
    word = _LAST_WORD.findall(before)[0]
    if not word or (mark == "." and _ABBREVIATION.fullmatch(word)):
        return False
    if word.isdecimal() and (_AFTER_ARTICLE.search(before) or _AFTER_ORDINAL.match(text, boundary.end())):
        return False
    if mark == "." and _DOUBTFUL.fullmatch(word):
        return bool(_OPENER.match(text, boundary.end()))
    if following.islower():  # Manuals open sentences with the names of commands.
        is_whole_word = len(word.strip(".")) > _LONGEST_CLIPPED_WORD and not (word.endswith(".") or word.istitle())
        return boundary[0].strip() == "." and is_whole_word and not _GOES_ON.match(text, boundary.end())
    return not (boundary[0].strip() == "." and _SHORT_WORD.fullmatch(word) and _FIGURE.match(text, boundary.end()))
