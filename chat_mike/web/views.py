"""Replies as HTML. The templates escape every text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

from jinja2 import Environment, PackageLoader

from ..answering.links import link
from ..answering.replies import NOT_SURE, Reply, answering_sentences, citation, hedge, is_small_talk
from ..retrieval.index import Index
from .uploads import PASTED

CONTEXT = 2  # pieces shown on each side of a reply's own
CODE = r"(?ms)\n?^(`{3,})\n(.*?)\n\1$\n?"

TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
TEMPLATES.filters.update(link=link, percent="{:.0%}".format)
TEMPLATES.filters["citation"] = lambda piece: citation({**piece, "source": piece["source"] or PASTED})


def show_reply(reply: Reply, index: Index) -> str:
    """An unsure reply's text is taken apart, so that each passage stands with its own source."""
    passages = list(zip(reply["citations"], reply["passages"], strict=True))
    sources = [
        {"piece": piece, "text": text, "excerpt": _excerpt(index, piece, text, reply["sources"])}
        for piece, text in passages
    ]
    text, after = reply["generated_text"], ""
    if reply["status"] == "unsure":
        before, _, after = text.partition(hedge(passages))
        text = before + NOT_SURE
    marked = answering_sentences(reply)
    if reply["status"] == "not_covered" and is_small_talk(text):  # To have reached the end is no failure.
        reply = reply | {"status": "social"}
    return TEMPLATES.get_template("reply.html").render(
        reply, text=text, after=after.strip(), passages=sources, spans=lambda text: _spans(text, marked)
    )


def _spans(text: str, marked: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Split a text into spans, each of the kind "code", "mark" or "prose"."""
    parts = re.split(f"{CODE}|({'|'.join(map(re.escape, marked)) or '(?!)'})", text)
    spans = zip(cycle(["prose", "fence", "code", "mark"]), parts, strict=False)
    return ((kind, span) for kind, span in spans if span and kind != "fence")


def _excerpt(
    index: Index, pick: Mapping[str, Any], passage: str, sources: Sequence[Mapping[str, Any]]
) -> Iterator[dict[str, Any]]:
    """Give the pieces of a passage, among their neighbours under the same heading."""
    own = (each for each in sources if each["source"] == pick["source"] and each["text"] in passage)
    used = [row for each in own if (row := index.locate(each)) is not None]
    near = {row + step for row in used for step in range(-CONTEXT, CONTEXT + 1)}
    rows = near & {row for each in used for row in index.section(each)}
    for row in sorted(rows):
        gap = row - 1 not in rows and index.positions[row] > 0
        yield {"prefix": " ", **index.pieces[row], "used": row in used, "gap": gap}
