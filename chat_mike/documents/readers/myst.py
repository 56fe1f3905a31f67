"""MyST, the Markdown of Sphinx sites, as plain Markdown. It writes notes and tabs as if they were code."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

from ..prose import as_lead_in

_FENCE = re.compile(r"(?P<margin>\s*)(?P<marks>`{3,}(?=[^`]*$)|~{3,})(?:\{(?P<name>[\w-]+)\} *(?P<title>.*))?")
# Directives that hold prose, with their labels. Any other, such as `{code-block}` or R's `{r}`, stays code.
_LABELS = {
    **{name: name.capitalize() for name in ("attention", "caution", "danger", "hint", "important", "note", "tip")},
    **dict.fromkeys(("admonition", "dropdown", "glossary", "sidebar", "tab-set", "topic"), ""),
    "warning": "Warning",
    "seealso": "See also",
    "versionadded": "New in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
}
# A tab's name, such as "Windows", must stay with all that is in it, as a definition's term does.
_TABS = ("tab", "tab-item")
ONE_LINE_OF_HTML = "<!---->"  # Markdown goes on after a line that opens with a comment.
_OPTION = re.compile(r"\s*:[\w-]+:(?: .*)?")
_TARGET = re.compile(r"\(([\w .:/-]+)\)=\s*")
_ROLE = re.compile(r"(?<![\w`$])\{[a-z:-]+\}`([^`]+?)(?: <[^<>`]+>)?`")


class _Open(NamedTuple):
    marks: str
    ending: str | None  # What stands for the closing marks. Code keeps them.


def without_myst(lines: Iterable[str]) -> Iterator[str]:
    """Line for line."""
    fences: list[_Open] = []
    takes_options = False
    for line in lines:
        fence = _FENCE.match(line)
        takes_options = takes_options and bool(_OPTION.fullmatch(line))
        if fence and fences and line.strip() == fence["marks"] and fence["marks"].startswith(fences[-1].marks):
            ending = fences.pop().ending
            yield line if ending is None else ending
        elif fences and fences[-1].ending is None:
            yield line
        elif fence:
            opening, ending = _opening_and_ending(fence)
            takes_options = ending is not None
            fences.append(_Open(fence["marks"], ending))
            yield opening
        elif target := _TARGET.fullmatch(line):
            yield f'{ONE_LINE_OF_HTML}<a id="{target[1]}"></a>'
        else:
            yield "" if takes_options else _ROLE.sub(r"`\1`", line)


def _opening_and_ending(fence: re.Match[str]) -> tuple[str, str | None]:
    margin, name, title = fence.group("margin", "name", "title")
    if name in _TABS:
        html = margin + ONE_LINE_OF_HTML
        return f"{html}<dl><dt>{escape(title)}</dt><dd>", f"{html}</dd></dl>"
    if name in _LABELS:
        return margin + as_lead_in(f"{_LABELS[name]} {title}".strip()), ""
    return fence.string, None
