"""Markdown, read as the page that GitHub would make of it, with the front matter and admonitions of site builders."""

import re
import sys
from collections.abc import Iterable, Iterator
from html import escape
from itertools import count
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin

from ..blocks import TITLE_LEVEL, Block, Document, Heading
from ..prose import as_lead_in
from .decoding import check_paragraphs, read_as_text
from .html import html_blocks
from .myst import ONE_LINE_OF_HTML, without_myst

# Inline HTML is passed on to be read; it is never shown. Past `maxNesting`, text would vanish without a word.
_PARSER = MarkdownIt("js-default", {"html": True, "maxNesting": sys.maxsize}).use(deflist_plugin)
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
_ALERT = re.compile(r"(?i)( *> *)\[!(note|tip|important|warning|caution)\] *")
_FOOTNOTE = re.compile(r"^(?=\[\^[^]]+\]:)")
_HEADING_ID = re.compile(r"\{:? ?#([\w.:-]+) ?\}(?=</h\d>)")  # "Care {#care}"
_PRODUCT = re.compile(r"(?<=\w)<em>([^<]*)</em>(?=\w)")  # The stars in "2*3*4" were meant to be read.
_BLOCK_TAG = re.compile(r"(?i)<(?:p|div|h[1-6]|li|dt|dd|pre|table|tr|summary)(?=[\s>]|$)")
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]*)(?=[\s>])(?![^<>]*/>)")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_CLOSING = {"a", "br", "col", "div", "hr", "img", "input", "li", "meta", "p", "source", "td", "th", "tr", "wbr"}
_INDENT = " " * 4


def read(file: Path) -> Document:
    return read_as_text(file, _markdown_blocks)


def _markdown_blocks(text: str) -> list[Block]:
    check_paragraphs(text)
    front_matter = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    lines = ("\n" * front_matter.count("\n") + text[len(front_matter) :]).split("\n")
    blocks = html_blocks(_render("\n".join(_plain_markdown(without_myst(lines)))))
    if title := _TITLE.search(front_matter):
        blocks.insert(0, Heading(title[1].strip().strip("\"'"), TITLE_LEVEL))
    return blocks


def _render(markdown: str) -> str:
    """As HTML in which each block has its line."""
    tokens = _PARSER.parse(markdown)
    for token in tokens:
        if token.map and token.nesting == 1:
            token.attrSet("data-line", token.map[0] + 1)
        elif token.map and token.type == "html_block":
            lines = zip(count(token.map[0] + 1), token.content.split("\n"))
            token.content = "\n".join(_BLOCK_TAG.sub(rf"\g<0> data-line={at} ", line) for at, line in lines)
        elif token.map and token.tag == "code":
            token.type, token.content = "html_block", f"<pre data-line={token.map[0] + 1}>{escape(token.content)}</pre>"
    page = _PARSER.renderer.render(tokens, _PARSER.options, {}).replace(' alt=""', "")
    return _with_placeholders_as_text(_HEADING_ID.sub(r'<a id="\1"></a>', _PRODUCT.sub(r"*\1*", page)))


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
            line = margin + as_lead_in(": ".join(filter(None, [kind.strip().capitalize(), *titles])))
        elif not fence and (alert := _ALERT.fullmatch(line)):
            line = f"{alert[1]}{ONE_LINE_OF_HTML}{alert[2].capitalize()}:"
        elif not fence:  # A footnote of one word would pass for a link's target, and vanish.
            line = "" if _SITE_CODE.fullmatch(line) else _FOOTNOTE.sub(r"\\", line)
        yield line


def _fence_after(line: str, fence: str) -> str:
    """The marks that opened the code which is still open."""
    if marks := _FENCE.match(line):
        return marks[1] if not fence else "" if marks[1].startswith(fence) else fence
    return fence


def _with_placeholders_as_text(page: str) -> str:
    """A tag that is never closed, as in "cp <file> backup", was meant to be read."""
    markup = _NEED_NO_CLOSING | {name.lower() for name in _CLOSING_TAG.findall(page)}
    return _OPENING_TAG.sub(lambda tag: tag[0] if tag[1].lower() in markup else f"&lt;{tag[1]}", page)
