"""This reads Markdown as the page that GitHub or a site builder would make of it."""

import re
import sys
from html import escape
from itertools import accumulate
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin

from ..blocks import STAR, TITLE_LEVEL, Block, Document, Heading, Row, Table
from ..outline import document_name, humanised
from ..prose import tidy
from .decoding import check_paragraphs, read_as_text
from .dialects import ADDED_BREAK, plain_markdown
from .html import html_blocks
from .visible import TERM

# Inline HTML is passed on to be read; it is never shown. Past `maxNesting`, text would vanish without a word.
_OPTIONS = {"html": True, "maxNesting": sys.maxsize}
_PARSER = MarkdownIt("js-default", _OPTIONS).use(deflist_plugin)
_MDX_PARSER = MarkdownIt("js-default", _OPTIONS).use(deflist_plugin).disable("code")
_IN_COMPONENT = re.compile(rf"(?m)^ {{4,}}<!---->|^ *<!----><(?:{TERM}|li).*\n+ {{4}}")
_KEY = r"""["']?[\w.-]+(?: [\w-]+){0,2}["']? ?"""
_FRONT_MATTER = re.compile(
    rf"(?m)\s*+---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*+{_KEY}:.*\n(?:(?:{_KEY}:|[ \t#\]}}]|- ).*\n|\n)*+(?:---|\.\.\.)[ \t]*$"
    r"|\s*+\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+[ \t]*$"
)
# Much front matter is not valid YAML, as in "title: Tea: a guide", so it is read by its lines.
_PROPERTY = re.compile(rf"(?m)^({_KEY})[:=](.*(?:\n+(?:[ \t]|- ).*)*)")
_SYNTAX = re.compile(r"""(?m)"([^"\n]*)"|(?<!\w)'(.*?)'(?!\w)|(?<!\S)#(?!\w).*|\A *[>|][-+]?$|[][]""")
# These tell a site builder how to show the page.
_SETTING = re.compile(
    r"(?:title|alias(?:es)?|layout|template|slug|permalink|uid|icon|image|lang|cssclass\w*|toc\w*|hide\w*|seo|og_\w+"
    r"|(?:sidebar|nav|redirect|pagination)\w*|custom_edit_url|linktitle): .*|(?:weight|order|position): \d+"
    r"|draft: false|(?:published|comments|math): (?:true|false)|.*: "
)
_HEADING_ID = re.compile(r"\{:? ?#([\w.:-]+) ?\}(?=</h\d>)")  # "Care {#care}"
_PRODUCT = re.compile(r"(?<=\w)<em>([^<]*)</em>(?=\w)")  # The stars in "2*3*4" were meant to be read.
_BLOCK_TAG = re.compile(r"(?i)<(?:p|div|h[1-6]|li|dt|dd|pre|table|tr|summary|named-part)(?=[\s>]|$)")
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]*)(?=[\s>])(?![^<>]*/>)")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_CLOSING = {"a", "br", "col", "div", "hr", "img", "input", "li", "meta", "p", "source", "td", "th", "tr", "wbr"}


def read(file: Path) -> Document:
    return read_as_text(file, lambda text: _markdown_blocks(text, file))


def _markdown_blocks(text: str, file: Path) -> list[Block]:
    check_paragraphs(text)
    front_matter = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    properties = {each[1].strip("\"' ").lower(): _value(each[2]) for each in _PROPERTY.finditer(front_matter)}
    body = "\n" * front_matter.count("\n") + text[len(front_matter) :]
    is_mdx = file.suffix.lower() == ".mdx"
    page = _render(plain_markdown(body, properties, is_mdx), is_mdx)
    return _with_properties(html_blocks(page), properties, document_name(file.absolute()))


def _value(written: str) -> str:
    return tidy(re.sub(r"\n\s*- ", ", ", _SYNTAX.sub(r"\1\2", written))).strip(", ")


def _with_properties(blocks: list[Block], properties: dict[str, str], name: str) -> list[Block]:
    """Put the front matter under the page's title as a table, and the page's other names into that title."""
    titles = [block for block in blocks[:1] if isinstance(block, Heading) and block.level == 1]
    facts = (fact for fact in properties.items() if not _SETTING.fullmatch(": ".join(fact)))
    if rows := [Row([humanised(key), value], 1) for key, value in facts]:
        blocks.insert(len(titles), Table([], rows))
    aliases = properties.get("aliases") or properties.get("alias", "")
    also = f" ({aliases})" if aliases and "/" not in aliases else ""  # Hugo's aliases are addresses.
    if title := properties.get("title") or (also and (titles[0].text if titles else name)):
        for heading in titles:
            heading.text += also * (heading.text == title)
        blocks.insert(0, Heading(title + also, TITLE_LEVEL))
    return blocks


def _render(markdown: str, is_mdx: bool) -> str:
    """Give HTML in which each block has its line."""
    # The text inside a component may be indented at will, and is then no code.
    parser = _MDX_PARSER if is_mdx or _IN_COMPONENT.search(markdown) else _PARSER
    places = list(accumulate((end == "\n" for end in re.findall(f"[\n{ADDED_BREAK}]", markdown)), initial=1))
    for token in (tokens := parser.parse(markdown)):
        if token.map and token.nesting == 1:
            token.attrSet("data-line", places[token.map[0]])
            if token.tag == "li" and token.markup == STAR:
                token.attrSet("data-marker", STAR)
        elif token.map and token.type == "html_block":
            lines = zip(places[slice(*token.map)], token.content.split("\n"), strict=False)
            token.content = "".join(_BLOCK_TAG.sub(rf"\g<0> data-line={at} ", line) + "\n" for at, line in lines)
        elif token.map and token.tag == "code":
            token.type = "html_block"
            token.content = f"<pre data-line={places[token.map[0]]}>{escape(token.content)}</pre>"
    page = parser.renderer.render(tokens, parser.options, {}).replace(' alt=""', "")
    page = _HEADING_ID.sub(r'<a id="\1"></a>', _PRODUCT.sub(r"*\1*", page))
    # A tag that is never closed, as in "cp <file> backup", was meant to be read.
    markup = _NEED_NO_CLOSING | {name.lower() for name in _CLOSING_TAG.findall(page)}
    return _OPENING_TAG.sub(lambda tag: tag[0] if tag[1].lower() in markup else f"&lt;{tag[1]}", page)
