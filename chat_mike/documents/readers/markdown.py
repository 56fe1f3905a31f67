"""Markdown, read as the page that GitHub would make of it, with the front matter and admonitions of site builders."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import comrak

from ..blocks import TITLE_LEVEL, Document, Heading
from .html import Element, html_blocks
from .myst import without_myst
from .utf8 import read_utf8

_KEY = r"""["']?[\w.-]+(?: [\w-]+){0,2}["']? ?:"""
_FRONT_MATTER = re.compile(
    rf"\s*+---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*+{_KEY}.*\n(?:(?:{_KEY}|[ \t#\]}}]|- ).*\n|\n)*+(?:---|\.\.\.)[ \t]*$"
    r"|\s*+\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+[ \t]*$",
    re.MULTILINE,
)
_TITLE = re.compile(r"^title *[:=] *(\w.*|\".+\"|'.+')", re.MULTILINE | re.IGNORECASE)
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
# MkDocs writes `!!! note "Title"` over indented text, and Docusaurus `:::note[Title]`.
_INDENTED_ADMONITION = re.compile(r'( *)(?:!!!|\?\?\?\+?|===(?= ")) *+([\w -]*+)(?:"(.*)")? *')
_FENCED_ADMONITION = re.compile(r"( *):{3,} *\{?(\w*)\}?(?:\[(.*)\]| +(.*))? *")
# A template's tag, such as `{% include x %}`, or an MDX import.
_SITE_CODE = re.compile(r""" *(?:\{%[^{}]*%\}|\{\{[<%][^{}]*\}\}) *|import .* from ["'].*["'];?""")
_DEFINITION = re.compile(r": +")
_FOOTNOTE = re.compile(r"^(?=\[\^[^]]+\]:)")
_HEADING_ID = re.compile(r"\{:? ?#[\w.-]+ ?\}(?=</h\d>)")  # "Care {#care}"
_PRODUCT = re.compile(r"(?<=\w)<em data-[^>]*>([^<]*)</em>(?=\w)")
_RANGES = re.compile(r"(?s)<sub data-[^>]*>(.*?)</sub>")
# Only blocks need their line, and a large table is parsed faster without its cells'.
_NEEDLESS_PLACE = re.compile(r'<(td|th|a|code|em|strong) data-sourcepos="[^"]*"')
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]*)(?=[\s>])(?![^<>]*/>)")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_CLOSING = {"a", "br", "col", "div", "hr", "img", "li", "meta", "p", "source", "td", "th", "tr", "wbr"}
_INDENT = " " * 4


def read(file: Path) -> Document:
    text = read_utf8(file)
    front_matter = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    lines = ("\n" * front_matter.count("\n") + text[len(front_matter) :]).split("\n")
    page = _render("\n".join(_parted_definitions(_plain_markdown(without_myst(lines)))))
    blocks = html_blocks(_with_placeholders_as_text(page), place=_source_line)
    if title := _TITLE.search(front_matter):
        blocks.insert(0, Heading(title[1].strip().strip("\"'"), TITLE_LEVEL))
    return Document(blocks)


def _render(markdown: str) -> str:
    extensions, rendering = comrak.ExtensionOptions(), comrak.RenderOptions()
    extensions.table = extensions.strikethrough = extensions.description_lists = extensions.alerts = True
    extensions.subscript = True  # Or single tildes would strike out.
    rendering.unsafe_ = rendering.sourcepos = True  # Inline HTML is passed on to be read; it is never shown.
    page = comrak.render_markdown(markdown, extension_options=extensions, render_options=rendering)
    # The marks in "2*3*4" and "10~20 or 30~40" were meant to be read.
    page = _RANGES.sub(r"~\1~", _PRODUCT.sub(r"*\1*", page))
    return _NEEDLESS_PLACE.sub(r"<\1", _HEADING_ID.sub("", page))


def _source_line(element: Element) -> int:
    return int(element.get("data-sourcepos", "0").partition(":")[0])


def _plain_markdown(lines: Iterable[str]) -> Iterator[str]:
    """Undo what site builders add, line for line. An admonition becomes a label, and text without its indent."""
    margins: list[str] = []
    fence = ""
    for line in lines:
        if margins and not fence:
            line = re.sub(r"^\t+", lambda tabs: _INDENT * len(tabs[0]), line)
        for depth, margin in enumerate(margins):
            if line.startswith(margin + _INDENT):
                line = line.removeprefix(_INDENT)
            elif line.strip():
                del margins[depth:]
        if _FENCE.match(line):
            fence = _fence_after(line, fence)
        elif not fence and (opening := _INDENTED_ADMONITION.fullmatch(line) or _FENCED_ADMONITION.fullmatch(line)):
            margin, kind, *titles = opening.groups("")
            if opening.re is _INDENTED_ADMONITION:
                margins.append(margin)
            label = ": ".join(filter(None, [kind.strip().capitalize(), *titles]))
            line = margin + (label if not label or label.endswith((".", "?", "!", ":")) else f"{label}:")
        elif not fence:  # A footnote of one word would pass for a link's target, and vanish.
            line = "" if _SITE_CODE.fullmatch(line) else _FOOTNOTE.sub(r"\\", line)
        yield line


def _parted_definitions(lines: Iterable[str]) -> Iterator[str]:
    """comrak runs a definition's paragraphs together, with not even a space between them."""
    fence = margin = above = ""
    for line in lines:
        fence = _fence_after(line, fence)
        if line[:1].strip():
            margin = " " * found.end() if not fence and (found := _DEFINITION.match(line)) else ""
        elif margin and not (fence or above.strip()) and line.removeprefix(margin)[:1].isalpha():
            line = f"{margin}<br>{line.lstrip()}"
        yield (above := line)


def _fence_after(line: str, fence: str) -> str:
    """The marks that opened the code which is still open."""
    if marks := _FENCE.match(line):
        return marks[1] if not fence else "" if marks[1].startswith(fence) else fence
    return fence


def _with_placeholders_as_text(page: str) -> str:
    """A tag that is never closed, as in "cp <file> backup", was meant to be read."""
    markup = _NEED_NO_CLOSING | {name.lower() for name in _CLOSING_TAG.findall(page)}
    return _OPENING_TAG.sub(lambda tag: tag[0] if tag[1].lower() in markup else f"&lt;{tag[1]}", page)
