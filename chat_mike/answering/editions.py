"""Documents that say, at their start, that they are no longer in force."""

import re
from itertools import groupby, islice

from ..documents.titles import SEPARATOR
from ..retrieval.index import Index

OPENING_PIECES = 4

_ENDED = r"obsolete|withdrawn|superseded|archived|deprecated|outdated|out of date|no longer (valid|current|in force)"
_DOCUMENT = r"document|policy|edition|version|page|guide|handbook|manual|rules|regulations|procedure|agreement|list"
_SAID_IN_TEXT = re.compile(
    rf"(^|[.:;] )(this|these) (\w+ ){{0,2}}({_DOCUMENT}) "
    rf"((is|are|was|were|has been|have been) (now )?({_ENDED}|replaced|retired)|(has|have) expired|no longer appl)"
    rf"|(^|\. )(status: ?)?({_ENDED})(\W*$|[:.]| by | on )",
    re.IGNORECASE,
)
_SAID_IN_TITLE = re.compile(rf"^({_ENDED}) ?[-–—:]|([(\[]|[-–—:] )({_ENDED})([)\]]|$)", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def withdrawn_files(index: Index) -> dict[str, set[str]]:
    """Each with the years in its name and title, by which a question can ask for it."""
    withdrawn = {}
    for source, pieces in groupby(index.pieces, key=lambda piece: piece["source"]):
        opening = list(islice(pieces, OPENING_PIECES))
        title, prose = opening[0]["title"], (piece["text"] for piece in opening if "kind" not in piece)
        if source and (_SAID_IN_TITLE.search(title.partition(SEPARATOR)[0]) or any(map(_SAID_IN_TEXT.search, prose))):
            withdrawn[source] = years(f"{source} {title}")
    return withdrawn


def years(text: str) -> set[str]:
    return set(_YEAR.findall(text))
