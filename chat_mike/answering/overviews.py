"""What "summarise" gets: the opening and the headings of a file or section."""

import re
from collections.abc import Sequence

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


def overview_subject(message: str) -> frozenset[str] | None:
    """The words that say what to sum up, which may be none. None if the message asks for no overview."""
    match = _ASKS_FOR_OVERVIEW.fullmatch(_FORMAT.sub("", message).strip())
    return stems(match["subject"] or match["about"] or "") - _NO_SUBJECT if match else None


def named_section(index: Index, subject: frozenset[str], files: Sequence[str]) -> list[int]:
    """The rows under the heading, or in the file, that has the subject's words and fewest others.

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
    """With no title, the whole file."""
    rows = (index.file_numbers == index.files[source]).nonzero().flatten().tolist()
    return [row for row in rows if not title or (index.pieces[row]["title"] + SEPARATOR).startswith(title + SEPARATOR)]


def headings(index: Index, rows: list[int]) -> list[str]:
    """The outermost ones that divide these rows."""
    paths = [title.split(SEPARATOR) for title in dict.fromkeys(index.pieces[row]["title"] for row in rows)]
    shared = next((n for n, level in enumerate(zip(*paths, strict=False)) if len(set(level)) > 1), min(map(len, paths)))
    return list(dict.fromkeys(path[shared] for path in paths if len(path) > shared))
