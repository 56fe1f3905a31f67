"""A piece's title is the path of headings that says what it is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import PurePath

from .outline import humanised
from .pieces import Piece

MAX_HEADING_CHARACTERS = 200
SEPARATOR = " > "

_LONG_ARGUMENTS = re.compile(r"(?<=\w)\(.{50,}")


def shortened(heading: str) -> str:
    """Cut a long heading, and a signature's many arguments, which would match a question about any one of them."""
    heading = _LONG_ARGUMENTS.sub("(…)", heading)
    return heading if len(heading) <= MAX_HEADING_CHARACTERS else f"{heading[: MAX_HEADING_CHARACTERS - 1]}…"


def join_headings(headings: Iterable[str]) -> str:
    """Give a path such as "Kettle > Care > Descaling"."""
    return SEPARATOR.join(next(alike) for _, alike in groupby(filter(None, headings), key=str.casefold))


def with_distinct_titles(pieces: Sequence[Piece]) -> list[Piece]:
    """Put a file's name before each title that another file has too, since a selector takes a title for one text."""
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for piece in pieces:
        holders[piece["title"]][piece["source"]] = None
    renamed = {
        (title, source): join_headings([label, title])
        for title, sources in holders.items()
        if len(sources) > 1
        for source, label in zip(sources, _labels(sources), strict=True)
    }
    titles = (renamed.get((piece["title"], piece["source"])) for piece in pieces)
    return [{**piece, "title": title} if title else piece for piece, title in zip(pieces, titles, strict=True)]


def _labels(sources: Iterable[str]) -> list[str]:
    """For each file, take its name, its folder's name or its path, whichever is the first that no other file has."""
    choices = [[humanised(path.stem), humanised(path.parent.name), path.name] for path in map(PurePath, sources)]
    claims = Counter(label for labels in choices for label in set(labels))
    own = ([label for label in labels if label and claims[label] == 1] for labels in choices)
    return [labels[0] if labels else source for source, labels in zip(sources, own, strict=True)]
