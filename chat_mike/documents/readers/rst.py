"""This reads reStructuredText by way of HTML, with the text of Sphinx's directives and roles."""

import re
import sys
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree

from ..blocks import MINOR_LEVEL, STAR, Block, Document
from ..prose import LABELS
from .decoding import check_paragraphs, read_as_text
from .html import html_blocks

_SETTINGS: dict[str, Any] = {"file_insertion_enabled": False, "raw_enabled": False, "syntax_highlight": "none"}
_SETTINGS |= {"doctitle_xform": False, "docinfo_xform": False}
# Past its limit on a line's length, docutils would give up on the whole file.
_SETTINGS |= {"_disable_config": True, "report_level": 5, "halt_level": 5, "line_length_limit": sys.maxsize}
_TAGS = {"bullet_list": "ul", "enumerated_list": "ol", "list_item": "li", "line_block": "p", "title": "summary"}
_TAGS |= {"tgroup": "table", "thead": "thead", "tbody": "tbody", "row": "tr", "entry": "td", "superscript": "sup"}
_TAGS |= {"literal_block": "pre", "doctest_block": "pre", "math_block": "pre", "literal": "code", "rubric": "h7"}
_DIRECTIVE = re.compile(r"(?m)^( *(?:[-*] +)?)\.\. +(?:\w+:)?([\w-]+) ?::(.*)((?:\n\1 +\S.*)*)")
_OPTION = re.compile(r"(?m)^ +:[\w-]+:(?: .*)?$")
# Directives that docutils reads well itself, that hold code, that show no text of their own, and that only group.
_NATIVE = re.compile(r"(?:list-|csv-)?table|figure|image|rubric|math|parsed-literal|topic|sidebar|admonition|epigraph")
_CODE = re.compile(r"code|code-block|sourcecode|doctest|testcode|testoutput|ipython|prompt")
_UNSEEN = re.compile(
    r"toctree|index|contents|(?:literal)?include|raw|meta|highlight|(?:current|auto)?module|\w+author"
    r"|test(?:setup|cleanup)|role|default-role|tabularcolumns|rst-class|sectnum|program"
)
_WRAPPER = re.compile(r"only|container|compound|glossary|hlist|tabs|tab-set|grid|impl-detail")
_AS_FIELD = "directive "
# A role or reference that docutils cannot resolve, such as :func:`~os.open` or name_, and its visible words.
_UNRESOLVED = re.compile(r"(?s)(?::[\w:+.-]+:)?`(?:~[\w.]*\.|[~!])?(.+?)(?:\s+<[^<>]+>)?`_*|(\w+)_+")


def read(file: Path) -> Document:
    return read_as_text(file, _rst_blocks)


def _rst_blocks(text: str) -> list[Block]:
    check_paragraphs(text)
    text = _DIRECTIVE.sub(_known_directive, text.replace("\N{NO-BREAK SPACE}", " "))
    return html_blocks(_html(publish_doctree(text, settings_overrides=_SETTINGS), level=0))


def _known_directive(directive: re.Match[str]) -> str:
    """Rewrite a directive that docutils would refuse, keeping its lines. A field can hold whatever a directive can."""
    margin, name, argument, below = directive.groups()
    if _NATIVE.fullmatch(name):
        return directive[0]
    if _UNSEEN.fullmatch(name):
        return f"{margin}.. {name}{below}"
    if _CODE.fullmatch(name):
        return f"{margin}.. code::{_OPTION.sub('', below)}"
    return f"{margin}:{_AS_FIELD}{name}:{'' if _WRAPPER.fullmatch(name) else argument}{_OPTION.sub('', below)}"


def _html(node: Any, level: int) -> str:
    """Give a node's HTML. docutils' own would lose the lines, and show a rewritten directive as a field."""
    parts = [_html(child, level + isinstance(node, nodes.section)) for child in node.children]
    is_paragraph = isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Inline)
    tag, line, more = _TAGS.get(node.tagname, "p" if is_paragraph else "span"), node.line or 0, ""
    match node:
        case nodes.Text() | nodes.option() | nodes.substitution_reference():
            return escape(node.astext())
        case nodes.problematic():
            return escape(_UNRESOLVED.sub(r"\1\2", node.astext()))
        case nodes.comment() | nodes.substitution_definition() | nodes.label():
            return ""
        case nodes.section() if "system-messages" in node["classes"]:
            return ""
        case nodes.system_message():  # It quotes what docutils could not parse.
            tag, line, parts = "div", node.get("line", 0), [part for part in parts if part.startswith("<pre")]
        case nodes.image():  # docutils names a substituted one after itself.
            return f'<img alt="{escape(node["alt"])}">' if "alt" in node else "<img>"
        case nodes.footnote_reference():
            return f"[^{''.join(parts)}]"
        case nodes.footnote(children=[nodes.label() as label, *_]):
            return "".join(parts).replace(">", f">[^{escape(label.astext())}]: ", 1)
        case nodes.field():
            return _field(node, [_html(child, level) for child in node[1].children])
        case nodes.definition_list_item() | nodes.option_list_item():
            return f"<dl><dt data-line={line}>{' : '.join(parts[:-1])}<dd>{parts[-1]}</dl>"
        case nodes.line():
            return f"{''.join(parts)}<br>\n"
        case nodes.option_group():
            return ", ".join(parts)
        case nodes.title(parent=nodes.section() as section):  # Its first id is only made from its title.
            tag, line, more = f"h{min(level, MINOR_LEVEL)}", line - 1, f'id="{"".join(section["ids"][1:][-1:])}"'
        case nodes.enumerated_list():
            more = f"class={node['enumtype']} start={node.get('start', 1)}"
        case nodes.list_item() if node.parent.get("bullet") == STAR:
            more = f"data-marker={STAR}"
        case nodes.row():
            line = next((paragraph.line or 0 for paragraph in node.findall(nodes.paragraph)), 0)
        case nodes.entry():
            more = f"colspan={node.get('morecols', 0) + 1} rowspan={node.get('morerows', 0) + 1}"
    return f"<{tag} data-line={line} {more}>{''.join(parts)}</{tag}>"


def _field(field: Any, parts: list[str]) -> str:
    """Give a field as a label over its text. One that stands for a directive with a signature becomes a definition."""
    (name, body), place = field.children, f"data-line={field.line or 0}"
    kind = (label := name.astext()).removeprefix(_AS_FIELD)
    opening = body[0] if parts and isinstance(body[0], nodes.paragraph) else None
    if kind == label or kind in LABELS:
        label = escape(LABELS.get(kind, label) if kind != label else label)
        if opening and " version" in label:
            version, _, change = parts[0].partition(">")[2].removesuffix("</p>").partition("\n")
            return f"<p {place}>{label} {version}{f': {change}' if change else '.'}</p>{''.join(parts[1:])}"
        return f"<p {place}>{label}:</p>{''.join(parts)}" if parts else ""
    if opening and body.rawsource.partition("\n")[0].strip() and not _WRAPPER.fullmatch(kind):
        signatures = opening.rawsource.replace("\\\n", "").replace("\\", "").replace("\n", ", ")
        return f"<dl><dt {place}>{escape(signatures)}<dd>{''.join(parts[1:])}</dl>"
    return "".join(parts)
