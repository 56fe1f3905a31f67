"""Sources as links."""

import re
from collections.abc import Mapping
from posixpath import splitext
from typing import Any
from urllib.parse import quote

from docutils.nodes import make_id

from ..documents.titles import SEPARATOR

FIELDS = ("path", "stem", "anchor", "page", "line", "place")

_FIELD = re.compile(r"\{([^{}]*)\}")
_WEB_ADDRESS = re.compile(r"https?://[^/\s]", re.IGNORECASE)


def fault_in_pattern(pattern: str) -> str | None:
    fields = _FIELD.findall(pattern)
    if not _WEB_ADDRESS.match(pattern):
        return "must start with https:// or http://"
    if not fields or not set(fields) <= set(FIELDS) or {"{", "}"} & set(_FIELD.sub("", pattern)):
        return f"must have one or more of {', '.join(f'{{{name}}}' for name in FIELDS)}, and no other braces"
    return None


def with_url(source: dict[str, Any], pattern: str) -> dict[str, Any]:
    """A source's own `url` is kept. The pattern's part from "#" on is left out if the source lacks what it names."""
    if "url" in source or not source["source"]:
        return source
    values = {name: quote(str(source.get(name, ""))) for name in ("page", "line")}
    values["anchor"] = quote(source.get("anchor") or _usual_anchor(source))
    values["path"] = quote(source["source"])
    values["stem"] = splitext(values["path"])[0]
    values["place"] = f"page={values['page']}" if values["page"] else values["anchor"]
    address, _, fragment = pattern.partition("#")
    has_fragment = all(values[name] for name in _FIELD.findall(fragment))
    return source | {"url": (pattern if has_fragment else address).format_map(values)}


def link(source: Mapping[str, Any]) -> str | None:
    """The source's `url`, if it is safe to offer as a link. A document can give any text as its own."""
    url = source.get("url", "")
    return quote(url, safe="%/:?#[]@!$&*+,;=", errors="replace") if _WEB_ADDRESS.match(url) else None


def _usual_anchor(source: Mapping[str, Any]) -> str:
    """What Sphinx, or GitHub and most sites of Markdown, make of a heading that has no anchor of its own."""
    _, has_heading, heading = source.get("title", "").lower().rpartition(SEPARATOR)
    if has_heading and source["source"].lower().endswith((".rst", ".rst.txt")):
        return make_id(heading)
    if has_heading and source["source"].lower().endswith((".md", ".markdown", ".mdx")):
        return re.sub(r"[^\w -]", "", heading).replace(" ", "-")
    return ""
