"""Documents that say, at their start, that they are no longer in force."""

import re
from itertools import groupby, islice

from .retrieval.index import Index

OPENING_PIECES = 4

_ENDED = r"obsolete|withdrawn|superseded|archived|deprecated|outdated|out of date|no longer (valid|current|in force)"
_DOCUMENT = r"document|policy|edition|version|page|guide|handbook|manual|rules|regulations|procedure|agreement|list"
_WITHDRAWN = re.compile(
    rf"\b(this|these) (\w+ ){{0,2}}({_DOCUMENT}) "
    rf"((is|are|was|were|has|have) (been |now )?({_ENDED}|replaced|retired|expired)|no longer appl)"
    rf"|(^|[.(\[] ?|status: ?)({_ENDED})(\W*$|[:.)\]]| by | on | since )",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def withdrawn_files(index: Index) -> dict[str, set[str]]:
    """Each with the years in its name and title, by which a question can ask for it."""
    withdrawn = {}
    for source, pieces in groupby(index.pieces, key=lambda piece: piece["source"]):
        opening = list(islice(pieces, OPENING_PIECES))
        title = opening[0]["title"]
        if source and any(map(_WITHDRAWN.search, [f"in {title}", *(piece["text"] for piece in opening)])):
            withdrawn[source] = years(f"{source} {title}")
    return withdrawn


def years(text: str) -> set[str]:
    return set(_YEAR.findall(text))
