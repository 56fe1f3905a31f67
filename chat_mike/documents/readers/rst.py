"""reStructuredText, with the directives and roles of Sphinx read for their text."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from docutils.core import publish_doctree

from ..blocks import (
    BULLET,
    MINOR_LEVEL,
    STAR,
    Block,
    Code,
    Document,
    Heading,
    Item,
    ItemList,
    Link,
    Paragraph,
    Row,
    Section,
)
from ..gaps import gap
from ..prose import HARD_BREAK, LABELS, is_question, tidy
from .decoding import check_paragraphs, read_as_text
from .lists import numeral
from .tables import Cell, spread, table_blocks

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": sys.maxsize,  # Past it, docutils gives up on the whole file.
}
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
    return _blocks_in(publish_doctree(text, settings_overrides=_SETTINGS), level=0)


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


def _blocks_in(parent: nodes.Element, level: int) -> list[Block]:
    return [block for node in parent.children if isinstance(node, nodes.Element) for block in _blocks(node, level)]


def _blocks(node: nodes.Element, level: int) -> Iterator[Block]:
    line = node.line or 0
    match node:
        case nodes.Invisible() | nodes.label() | nodes.image():
            pass
        case nodes.system_message():  # It quotes what docutils could not parse.
            yield from (Code(quoted.astext(), node.get("line", 0)) for quoted in node.findall(nodes.literal_block))
        case nodes.section():
            if "system-messages" not in node["classes"]:
                yield from _blocks_in(node, level + 1)
        case nodes.title(parent=nodes.section()):
            yield Heading(_text(node), min(level, MINOR_LEVEL), max(line - 1, 0), _link(node.parent))
        case nodes.title():
            yield Paragraph(f"{_text(node)}:", line)
        case nodes.rubric():
            yield Heading(_text(node), MINOR_LEVEL, line)
        case nodes.literal_block() | nodes.doctest_block() | nodes.math_block():
            yield Code(node.astext(), line)
        case nodes.line_block():
            yield Paragraph(f"{HARD_BREAK}\n".join(map(_text, node.findall(nodes.line))), line)
        case nodes.footnote() if node.first_child_matching_class(nodes.label) == 0:
            match blocks := _blocks_in(node, level):
                case [Paragraph() as opening, *_]:
                    opening.text = f"[^{node[0].astext()}]: {opening.text}"
            yield from blocks
        case nodes.bullet_list():
            bullet = STAR if node["bullet"] == STAR else BULLET
            yield ItemList([Item(bullet, _blocks_in(item, level)) for item in node.children])
        case nodes.enumerated_list():
            numbered = enumerate(node.children, start=node.get("start", 1))
            style = node["enumtype"]
            yield ItemList([Item(f"{numeral(at, style)}.", _blocks_in(item, level)) for at, item in numbered])
        case nodes.definition_list_item() | nodes.option_list_item():
            *terms, definition = node.children
            term = tidy(" : ".join(map(_text, terms)))
            yield Section("question" if is_question(term) else "term", term, _blocks_in(definition, level), line)
        case nodes.field():
            yield from _field(node, level)
        case nodes.tgroup():
            yield from _table(node)
        case nodes.paragraph() if not any(text.strip() for text in node.findall(nodes.Text)):  # A row of badges.
            pass
        case nodes.TextElement():
            yield Paragraph(_text(node), line)
        case _:
            yield from _blocks_in(node, level)


def _field(field: nodes.field, level: int) -> Iterator[Block]:
    name, body = field.children
    label, line = _text(name), field.line or 0
    directive = label.removeprefix(_AS_FIELD) if label.startswith(_AS_FIELD) else ""
    blocks = _blocks_in(body, level)
    opening = blocks[0] if blocks and isinstance(blocks[0], Paragraph) else None
    if not directive or directive in LABELS:
        label = LABELS.get(directive, label)
        if opening and " version" in label:
            version, _, change = opening.text.partition("\n")
            blocks[0] = Paragraph(f"{label} {version}{f': {change}' if change else '.'}", line)
        elif blocks:
            yield Paragraph(f"{label}:", line)
        yield from blocks
    elif opening and body.rawsource.partition("\n")[0].strip() and not _WRAPPER.fullmatch(directive):
        signatures = body.children[0].rawsource.replace("\\\n", "").replace("\\", "").split("\n")
        yield Section("term", tidy(", ".join(signatures)), blocks[1:], line)
    else:
        yield from blocks


def _link(section: nodes.Element) -> Link:
    """The label that the author put before a section. Its first id is only made from its title."""
    return Link(anchor=section["ids"][-1]) if len(section["ids"]) > 1 else Link()


def _table(group: nodes.tgroup) -> list[Block]:
    rows = [row for part in group.children for row in part.children]
    grid = spread(
        [Cell(tidy(_text(cell)), cell.get("morecols", 0) + 1, cell.get("morerows", 0) + 1) for cell in row]
        for row in rows
    )
    lines = (next((paragraph.line for paragraph in row.findall(nodes.paragraph)), 0) or 0 for row in rows)
    return table_blocks(
        [
            Row(cells, line, "header" if isinstance(row.parent, nodes.thead) else "")
            for row, cells, line in zip(rows, grid, lines, strict=True)
        ]
    )


def _text(node: nodes.Node) -> str:
    match node:
        case nodes.problematic():
            return _UNRESOLVED.sub(r"\1\2", node.astext())
        case nodes.image(parent=nodes.paragraph() | nodes.entry()):  # docutils names a substituted one after itself.
            return node.get("alt") or gap("picture")
        case nodes.system_message() | nodes.comment() | nodes.image():
            return ""
        case nodes.footnote_reference():
            return f"[^{node.astext()}]"
        case nodes.superscript():
            return f"^{node.astext()}"
        case nodes.Element() if not isinstance(node, nodes.option):
            return node.child_text_separator.join(map(_text, node.children))
    return node.astext()
