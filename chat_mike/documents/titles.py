"""A piece's title: the path of headings that says what it is about."""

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
    """A signature's many arguments would match a question about any one of them."""
    heading = _LONG_ARGUMENTS.sub("(…)", heading)
    return heading if len(heading) <= MAX_HEADING_CHARACTERS else f"{heading[: MAX_HEADING_CHARACTERS - 1]}…"


def join_headings(headings: Iterable[str]) -> str:
    """For example "Kettle > Care > Descaling"."""
    return SEPARATOR.join(next(alike) for _, alike in groupby(filter(None, headings), key=str.casefold))


def with_distinct_titles(pieces: Sequence[Piece]) -> list[Piece]:
    """To a selector one title is one text, so where files share a title, put what tells them apart before it."""
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for piece in pieces:
        holders[piece["title"]][piece["source"]] = None
    renamed = {
        (title, source): join_headings([label, title])
        for title, sources in holders.items()
        if len(sources) > 1
        for source, label in zip(sources, _labels(sources), strict=True)
    }
    return [
        {**piece, "title": title} if (title := renamed.get((piece["title"], piece["source"]))) else piece
        for piece in pieces
    ]


def _labels(sources: Iterable[str]) -> list[str]:
    """For each file its name, its folder's, or failing those its path: the first that no other file has."""
    choices = [[humanised(path.stem), humanised(path.parent.name), path.name] for path in map(PurePath, sources)]
    claims = Counter(label for labels in choices for label in set(labels))
    return [
        next((label for label in labels if label and claims[label] == 1), source)
        for source, labels in zip(sources, choices, strict=True)
    ]
