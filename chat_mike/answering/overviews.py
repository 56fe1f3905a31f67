"""What "summarise" gets: the opening and the headings of a file or section."""

import re
from collections.abc import Collection, Sequence

from modeling_mike.english import stems

from ..documents.titles import SEPARATOR
from ..retrieval.index import Index

_WISH = r"(?:(?:ok|please|can you|could you|i want|i need|give me|write|an?|the|short|brief|quick|what are|what's)\W+)*"
_ASKS_FOR_OVERVIEW = re.compile(
    rf"{_WISH}(?:summari[sz]e|sum up|summary|overview|tl;?dr|(?:main|key) points)\b(?P<subject>.*)"
    r"|what(?:'s|s| is| are)\b(?P<about>.*)\babout\W*",
    re.IGNORECASE,
)
_NO_SUBJECT = stems("document doc file section chapter part page text article whole briefly")
_FORMAT = re.compile(r"\bin (?:a few |\w+ )?(?:bullet|point|word|sentence|line|paragraph)s?\b.*", re.IGNORECASE)


def rows_to_sum_up(index: Index, message: str, allowed: Collection[str] | None, pick: int | None) -> list[int] | None:
    """Return the rows that a message wants an overview of: none if it means all the files, None if it wants none."""
    subject = overview_subject(message) if index else None
    if subject is None:
        return None
    files = list(index.files if allowed is None else allowed)
    current = None if pick is None else index.pieces[pick]["source"]
    if subject:
        return named_section(index, subject, sorted(files, key=lambda file: file != current)) or None
    if pick is not None and current in files:
        title = index.pieces[pick]["title"] if "section" in message.casefold() else ""
        return rows_under(index, index.pieces[pick]["source"], title)
    return rows_under(index, files[0]) if len(files) == 1 else []


def overview_subject(message: str) -> frozenset[str] | None:
    """Return the words that say what to sum up, which may be none. None if the message asks for no overview."""
    match = _ASKS_FOR_OVERVIEW.fullmatch(_FORMAT.sub("", message).strip())
    return stems(match["subject"] or match["about"] or "") - _NO_SUBJECT if match else None


def named_section(index: Index, subject: frozenset[str], files: Sequence[str]) -> list[int]:
    """Return the rows under the heading, or in the file, that has the subject's words and fewest others.

    Of equals, it is that in the first of the `files`.
    """
    places, found = {file: place for place, file in enumerate(files)}, []
    for title, (first, *_) in index.sections.items():
        source, headings = index.pieces[first]["source"], title.split(SEPARATOR)
        names = [" ".join(index.file_names[source]), *headings]
        for depth, name in enumerate(names if source in places else ()):
            if subject <= (own := stems(name)):
                found.append((len(own), places[source], first, source, SEPARATOR.join(headings[:depth])))
    return rows_under(index, *min(found)[-2:]) if found else []


def rows_under(index: Index, source: str, title: str = "") -> list[int]:
    """Return the rows under a title. With no title, that is the whole file."""
    rows = (index.file_numbers == index.files[source]).nonzero().flatten().tolist()
    return [row for row in rows if not title or (index.pieces[row]["title"] + SEPARATOR).startswith(title + SEPARATOR)]


def headings(index: Index, rows: list[int]) -> list[str]:
    """Return the outermost headings that divide these rows."""
    paths = [title.split(SEPARATOR) for title in dict.fromkeys(index.pieces[row]["title"] for row in rows)]
    shared = next((n for n, level in enumerate(zip(*paths, strict=False)) if len(set(level)) > 1), min(map(len, paths)))
    return list(dict.fromkeys(path[shared] for path in paths if len(path) > shared))
