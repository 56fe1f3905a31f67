"""Where the user and the documents write one thing differently: typos, acronyms and dates."""

import re
from calendar import month_name
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from string import ascii_lowercase
from typing import NamedTuple

from modeling_mike.english import STOP_WORDS

from ..retrieval.words import WordSearch, words

SHORTEST_TYPO, LONGEST_TYPO = 5, 24  # letters. Shorter words are one letter from too many others.

_PLAIN_WORD = re.compile(rf"(?<![\w./`-])[A-Za-z][a-z]{{{SHORTEST_TYPO - 1},{LONGEST_TYPO}}}(?![\w/`-]|\.\w)")
_ACRONYM = r"[A-Z][A-Z0-9&]{1,7}"
_DEFINITIONS = (
    re.compile(rf"\((?P<short>{_ACRONYM})s?\)"),  # after its long form
    re.compile(rf"\b(?P<short>{_ACRONYM}) \((?P<long>[A-Za-z][\w -]{{4,80}})\)"),
)
_MONTHS = [name for name in month_name if name]
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|Sept)\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
_DATES = [
    re.compile(rf"(?<![\w./-]){pattern}(?!\d|[./-]\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        rf"{_DAY}(?: of |[ -]){_MONTH}(?:,?[ -]{_YEAR})?",
        rf"{_MONTH} {_DAY}\b(?:,? {_YEAR})?",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<either>\d\d?)/(?P<other>\d\d?)/{_YEAR}",
    )
]
ANY_YEAR = 4  # stands for a year that was left out; a leap year

Corrections = tuple[tuple[str, str], ...]  # each word as it was typed, and as it was read


class Spellings(NamedTuple):
    """The documents' ways to write what a question names, each with the question's own."""

    terms: tuple[tuple[str, str], ...] = ()
    dates: tuple[tuple[date, str], ...] = ()

    @property
    def others(self) -> list[str]:
        """To search for."""
        return [*(theirs for theirs, _ in self.terms), *(text for day, _ in self.dates for text in _written(day))]

    def respell(self, text: str) -> str:
        """A document's text in the question's spelling, for the model to read. Replies quote the original."""
        for theirs, asked in self.terms:
            text = re.sub(
                rf"\b{re.escape(theirs)}(?=s?\b)", asked, text, flags=0 if theirs.isupper() else re.IGNORECASE
            )
        for day, asked in self.dates:
            for found, written in _dates(text):
                if found == day or (day.year == ANY_YEAR and found.replace(year=ANY_YEAR) == day):
                    text = text.replace(written, asked)
        return text


def spellings_for(question: str, acronyms: dict[str, str], is_english: Callable[[str], bool]) -> Spellings:
    """`acronyms` has each one's long form. An English word, such as "car", is an acronym only in capitals."""
    alike = (word for word in re.findall(r"[\w&]+", question) if word.upper() in acronyms)
    typed, folded = {word.upper() for word in alike if word.isupper() or not is_english(word)}, question.casefold()
    terms = [(long, short) for short, long in acronyms.items() if short in typed]
    terms += [(short, long) for short, long in acronyms.items() if short not in typed and long.casefold() in folded]
    return Spellings(tuple(terms), tuple(_dates(question)))


def defined_acronyms(texts: Iterable[str]) -> dict[str, str]:
    """From "Hot Work Permit (HWP)" or "HWP (Hot Work Permit)", where the initials agree."""
    found: dict[str, str] = {}
    for text in (text for text in texts if "(" in text):
        for match in (match for pattern in _DEFINITIONS for match in pattern.finditer(text)):
            short = match["short"]
            before = (match.groupdict().get("long") or text[: match.start()]).split()[-2 * len(short) :]
            for long in (" ".join(before[start:]) for start in reversed(range(len(before)))):
                parts = re.findall(r"\w+", long)
                initials = ("".join(part[0] for part in parts if part not in skipped) for skipped in ((), STOP_WORDS))
                if short.replace("&", "") in map(str.upper, initials):
                    found.setdefault(short, long)
                    break
    return found


def without_typos(question: str, documents: WordSearch, is_english: Callable[[str], bool]) -> tuple[str, Corrections]:
    """Turn each word that is neither English nor the documents' into one of theirs that is one slip away."""
    corrections = {}

    def holders(word: str) -> int:
        return min(map(documents.holders, words(word)), default=0)

    def mended(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in STOP_WORDS or is_english(word):
            return match[0]
        near = [other for other in _one_slip_from(word) if holders(other)]
        if holders(word):  # The documents have its stem, so at most its ending is wrong.
            near = [other for other in near if words(other) == words(word) and len(other) == len(word)]
            near = list(filter(is_english, near))
        best = max(near, key=lambda other: (is_english(other), holders(other), len(other), other), default=word)
        if best != word:
            corrections[match[0]] = best.capitalize() if match[0].istitle() else best
        return corrections.get(match[0], match[0])

    return _PLAIN_WORD.sub(mended, question), tuple(corrections.items())


def _one_slip_from(word: str) -> set[str]:
    """The first letter is seldom the wrong one."""
    slips = set()
    for head, tail in ((word[:place], word[place:]) for place in range(1, len(word) + 1)):
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips


def _dates(text: str) -> Iterator[tuple[date, str]]:
    """Each date with its spelling. One such as 01/02/2024, which could be two, is left as it is."""
    for match in (match for pattern in _DATES for match in pattern.finditer(text)):
        parts = match.groupdict()
        if "either" in parts:
            month, day = sorted(int(parts[name]) for name in ("either", "other"))
            if month < day <= len(_MONTHS):
                continue
        else:
            names = (number for number, name in enumerate(_MONTHS, 1) if name[:3] == parts["month"][:3].title())
            month, day = next(names, None) or int(parts["month"]), int(parts["day"])
        with suppress(ValueError):
            yield date(int(parts["year"] or ANY_YEAR), month, day), match[0].rstrip(".")


def _written(day: date) -> list[str]:
    month = _MONTHS[day.month - 1]
    numeric = [f"{day:%Y-%m-%d}", f"{day:%d.%m.%Y}", f"{day:%d/%m/%Y}", f"{day.month}/{day.day}/{day.year}"]
    return [f"{day.day} {month} {month[:3]} {day:%m %d}", *(numeric if day.year != ANY_YEAR else ())]
