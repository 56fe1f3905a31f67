"""Documents that say of themselves that they are no longer in force."""

import re
from itertools import groupby

from ..documents.prose import ENDED
from ..documents.titles import SEPARATOR
from ..retrieval.index import Index

OPENING_PIECES = 12
MARGINS = "Header and footer"  # the section in which the readers put those

_DOCUMENT = r"document|policy|edition|version|page|guide|handbook|manual|rules|regulations|procedure|agreement|list"
_STATUS = re.compile(r"\b(status|state)\W+(value: )?", re.IGNORECASE)
_SAID_IN_TEXT = re.compile(
    rf"(^|[.:;] )(this|these) (\w+ ){{0,2}}({_DOCUMENT}) "
    rf"((is|are|was|were|has been|have been) (now )?({ENDED}|replaced|retired)|(has|have) expired|no longer appl)"
    rf"|(^|\. )({ENDED})(\W*$|\.| by\b| on |\W+(true|yes|see|use|do not|replaced|\d))",
    re.IGNORECASE,
)
_SAID_IN_TITLE = re.compile(rf"^({ENDED}) ?([-–—:]|$|by )|([(\[]|[-–—:] )({ENDED})([)\]]|$)", re.IGNORECASE)


def withdrawn_files(index: Index) -> set[str]:
    """Return the files that say so at their start or in their margins: in a heading, sentence, list or table."""
    withdrawn = set()
    for source, group in groupby(index.pieces, key=lambda piece: piece["source"]):
        pieces = list(group)
        opening = pieces[:OPENING_PIECES]
        said = [piece["text"] for piece in opening if piece["title"] == opening[0]["title"]]
        said += [piece["text"] for piece in pieces[-OPENING_PIECES:] if piece["title"].endswith(MARGINS)]
        # A table with several statuses lists other things than this document.
        statuses = [piece["text"][found.end() :] for piece in opening if (found := _STATUS.search(piece["text"]))]
        is_stated = len(statuses) == 1 and re.match(ENDED, statuses[0], re.IGNORECASE)
        headings = opening[0]["title"].split(SEPARATOR)
        if source and (is_stated or any(map(_SAID_IN_TITLE.search, headings)) or any(map(_SAID_IN_TEXT.search, said))):
            withdrawn.add(source)
    return withdrawn
