"""Replies and documents as HTML. The templates escape every text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader

from ..assistant import Assistant
from ..replies import Reply, citation
from ..retrieval.index import Index
from .shelf import Offered, Shelved

CONTEXT = 2  # pieces shown on each side of a reply's own
CODE = re.compile(r"\n?^(`{3,})\n(.*?)\n\1$\n?", re.DOTALL | re.MULTILINE)

TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
TEMPLATES.filters.update(citation=citation, percent="{:.0%}".format)


def show_reply(reply: Reply, index: Index) -> str:
    rows = [row for source in reply["sources"] if (row := index.locate(source)) is not None]
    return TEMPLATES.get_template("reply.html").render(
        reply, parts=_prose_and_code(reply["generated_text"]), excerpt=_excerpt(index, rows)
    )


def show_documents(entries: Mapping[Offered, Shelved], given: Assistant, sample: bool) -> str:
    """The visitor's own, after those that the page was `given`."""
    names = list(dict.fromkeys(piece["source"] for piece in given.index.pieces))
    return TEMPLATES.get_template("documents.html").render(entries=entries, given=names, sample=sample)


def _prose_and_code(text: str) -> list[str]:
    """By turns, starting with prose."""
    parts = CODE.split(text)
    del parts[1::3]  # the fences
    return parts


def _excerpt(index: Index, used: list[int]) -> Iterator[dict[str, Any]]:
    """The pieces used, among their neighbours under the same heading."""
    near = {row + step for row in used for step in range(-CONTEXT, CONTEXT + 1)}
    rows = near & {row for each in used for row in index.section(each)}
    for row in sorted(rows):
        gap = row - 1 not in rows and index.positions[row] > 0
        yield {"prefix": " ", **index.pieces[row], "used": row in used, "gap": gap}
