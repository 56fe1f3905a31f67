"""What site builders add to Markdown, rewritten line for line as plain Markdown and HTML.

Each dialect has its own spelling for the same four things. A comment is left out. A note becomes a label. A tab or a
field becomes a term. What only the builder could fill in, such as a variable or an included file, becomes a gap.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from html import escape

from ..gaps import gap
from ..prose import LABELS, as_lead_in
from .visible import TERM

_HTML = "<!---->"  # Markdown goes on after a line that opens with a comment, so the line may hold any tag.
ADDED_BREAK = "\r"  # Markdown takes it for the end of a line, which the file does not have.
_INDENT = " " * 4
# MkDocs writes `!!! note "Title"` over indented text. Docusaurus writes `:::note[Title]`, and MyST ```{note}.
_INDENTED = re.compile(r'( *)(?:(?:!!!|\?\?\?\+?) *+([\w -]*+)|===(?= ") *)(?:"(.*)")? *')
_FENCE = re.compile(r"([\s>]*+(?:[-*] |\d+\. )?)(`{3,}+(?!.*`)|~{3,}+|:{3,}+) *+(\{?)([\w-]*+)\}? *+\[?(.*?)\]?")
_OPTION = re.compile(r"\s*:[\w-]+:(?: .*)?")
_GROUPS = ("admonition", "dropdown", "glossary", "sidebar", "tab-set", "topic", "tabs")
_ROLE = re.compile(r"(?<![\w`$])\{[a-z:-]+\}`([^`]+?)(?: <[^<>`]+>)?`")

# Within code, these signs are swapped for characters that no pattern matches.
_SIGNS, _MASKS = "{}<%[^= (", "".join(map(chr, range(0xFDE0, 0xFDE9)))
_MASK, _UNMASK = str.maketrans(_SIGNS, _MASKS), str.maketrans(_MASKS, _SIGNS)
_LITERAL = re.compile(
    r"(?<!`)(`++)(?:.|\n(?!\n)){1,999}?(?<!`)\1(?!`)|\\[{<%]|\$\$[^$]++\$\$|\$(?![\s{\d])[^\n$]*+(?<! )\$"
    r"|(?<=raw %\})(?<!endraw %\})(?s:.*?)(?=\{%-? ?endraw|\Z)"
)
_COMMENT_MARKS = {
    r"\{ */\*|^\{\s+/\*": r"\*/\s*\}",  # MDX
    r"\{\{[- ]*/\*": r"\}\}",  # Hugo
    r"\{#-?\s|\{%-? *#": r"[#%]\}",  # Jinja and Liquid
    r"\{(?:%-?|::|\{[<%]) *comment\b": r"(?:end|/ ?)comment *-?[%>]\}+|\{:/\w*\}",  # Jekyll
    r"\{%-? *capture\b": r"endcapture *-?%\}",  # Text that a template only stores.
    r"(?<![%\w])(?<!    )%%(?!%|[A-Z_]+%%)|%%(?=[ a-z][^%\n]*%%)": "%%",  # Obsidian
}
_COMMENT = re.compile(  # Or an Obsidian block's name, or a program's line in MDX.
    "(?m)"
    + "".join(rf"(?:{start})(?s:(?!{start}).)*?(?:{end})|" for start, end in _COMMENT_MARKS.items())
    + r"""(?<!\S)\^[a-z\d][\w-]{2,} *$|^import (?:[\w\s{},*]{1,500} from )?["'][\w@./~-]+["'];? *$"""
    r"|^\{(?:\s*+//.*+)++\s*\}|^export (?:const|default|function) .*(?:\n.+)*"
)
_CONSTANT = re.compile(r"""(?m)^export const (\w+) *= *(?:["'`](.*)["'`]|([\d.]+));? *$""")
_VARIABLE = re.compile(r"(?<![$=\w])\{(\{-?)? *([A-Za-z][\w.]*+)(?(1)[^{}\n]*\}| *)\}")
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_QUOTED = r""""[^"]*+"|'[^'\n]*+'"""
_TAGS = (  # A component of MDX, and a tag of a template.
    re.compile(rf"""(?m)(^[ >]*+)?<(/?)([A-Z][a-z][\w.]*+)((?:{_QUOTED}|{_BRACES}|[^<>{{}}"'])*+)>( *$)?"""),
    re.compile(r"(?m)(^[ >]*+)?\{(?:%|\{[%<])-? *+(/|end|) ?([\w.-]++)([^{}]*?)-?[%>]\}\}?( *$)?"),
)
_ATTRIBUTE = re.compile(rf"(?:([\w-]+)=)?({_QUOTED}|{_BRACES}|[^\s/]\S*)")
_TITLES = ("label", "title", "header", "heading", "summary", "path", "query", "body", "param", "name", "value")
_LOOKS = re.compile(r"(?i).*(?:icon\w*|colou?r|id|class\w*|style|href|src|open|size|cols|width|height|description)")
_FLAGS = ("required", "deprecated")
_CONDITIONS = ("if", "unless", "when", "ifversion", "elif", "elsif", "else")
_ASIDE = re.compile(r"note|tip|hint|info|warning|caution|danger|important|callout|admonition|alert|aside")
_SILENT = re.compile(r"assign|set|extends|load|\w*(?:toc|icon)|doccardlist|br|hr")
_REWRITINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"(?im)^( *(?:> *)+)\[!(\w+)\][-+]? *(.*)": lambda found: f"{found[1]}{_HTML}{_label(found[2], found[3])}",
    r"(?m)^\(([\w .:/-]+)\)=[ \t]*$": rf'{_HTML}<a id="\1"></a>',
    r"!\[\[([^][|\n]+)[^][\n]*\]\]": lambda found: gap("object", found[1]),
    r"(?<!\w)\[\[(?:[^][|\n]++\||[^][|\n]*/)?([^][\s|][^][|\n]*+)\]\]": lambda found: re.sub(r"#\^?", " > ", found[1]),
    r"(?<![\w=])==([^\s=][^=\n]*+)(?<! )==": r"\1",
    r"(?<=[\w.])([.,;:]?) ?\^\[([^][]+?)\.?\]": r" [Note: \2]\1",
    r"(?m)^\{:[^{}]*\}$": "",
    r"(?m)^(#{1,6})\xa0": r"\1 ",  # Some keyboards slip a no-break space in after the hash.
    # A footnote of one word would pass for a link's target, and its further paragraphs for code.
    r"(?m)^\[\^[^]]+\]:.*(?:\n+ {4}.*)*": lambda found: "\\" + re.sub(r"\n(?=\n)", f"\n{_INDENT}&#32;", found[0]),
}


def plain_markdown(text: str, properties: dict[str, str], is_mdx: bool) -> str:
    """Rewrite a dialect as plain Markdown. `properties` are those of the front matter, which a template may use."""
    values = {f"{scope}.{key}": value for key, value in properties.items() for scope in ("page", "frontmatter")}
    values |= {name.lower(): words or figure for name, words, figure in _CONSTANT.findall(text)}

    def value(found: re.Match[str]) -> str:  # Where no builder is at work, braces are shown as they stand.
        is_filled = (is_template or found[2].startswith(("site.", "page."))) if found[1] else is_mdx
        return values.get(found[2].lower(), gap("value", found[2])) if is_filled else found[0]

    text = "\n".join(_without_containers(text.split("\n")))
    text = _LITERAL.sub(lambda code: code[0].translate(_MASK), text)
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    is_template = bool(properties) or "{%" in text
    closed = set(re.findall(r"(?:</|[%<]-? *(?:/ ?|end))([\w.-]+)", text))
    for tags in _TAGS:
        text = tags.sub(partial(_tag, closed=closed, tab_names=[]), text)
    for pattern, rewriting in _REWRITINGS.items():
        text = re.sub(pattern, rewriting, text)
    return _VARIABLE.sub(value, text).translate(_UNMASK)


def _label(kind: str, title: str) -> str:
    """Give a label such as "Warning: Hot water:", or "New in version 2:"."""
    kind = "" if kind in _GROUPS else LABELS.get(kind, kind.strip().capitalize())
    return as_lead_in((" " if "version" in kind else ": ").join(filter(None, [kind, title.strip()])))


def _term(title: str) -> str:
    return f'<{TERM} title="{escape(title)}">'


def _without_containers(lines: Iterable[str]) -> Iterator[str]:
    """Open up the notes and tabs that are marked by an indent or a fence, and mask the code between fences."""
    margins: list[tuple[str, str]] = []  # Each open indent, and what stands for its end.
    fences: list[tuple[str, str | None]] = []  # Each open fence, and what stands for its end. Code keeps its own.
    takes_options = False
    for line in lines:
        ended = ""
        line = re.sub(r"^\t+", lambda tabs: _INDENT * len(tabs[0]), line) if margins else line
        for depth, (margin, _) in enumerate(margins):
            if line.startswith(margin + _INDENT):
                line = line.removeprefix(_INDENT)
            elif line.strip():
                ended = "".join(f"{at}{ending}{ADDED_BREAK}" for at, ending in margins[depth:] if ending)
                del margins[depth:]
        fence = _FENCE.fullmatch(line.rstrip())
        takes_options = takes_options and bool(_OPTION.fullmatch(line))
        if fence and fences and not any(fence.groups()[2:]) and fence[2].startswith(fences[-1][0]):
            line = line if (ending := fences.pop()[1]) is None else fence[1] + ending
        elif fences and fences[-1][1] is None:
            line = line.translate(_MASK)
        elif fence:
            (margin, marks, brace, name, title), ending = fence.groups(), None
            if name in ("tab", "tab-item") and (brace or ":" in marks):
                line, ending = margin + _HTML + _term(title), f"{_HTML}</{TERM}>"
            elif ":" in marks or (brace and (name in LABELS or name in _GROUPS)):
                line, ending = margin + _label(name, title), ""
            fences.append((marks, ending))
            takes_options = ending is not None
        elif opening := _INDENTED.fullmatch(line):
            margin, kind, title = opening.groups()
            line = margin + (_HTML + _term(title or "") if kind is None else _label(kind, title or ""))
            margins.append((margin, f"{_HTML}</{TERM}>" if kind is None else ""))
        else:
            line = "" if takes_options else _ROLE.sub(r"`\1`", line)
        yield ended + line


def _tag(tag: re.Match[str], closed: set[str], tab_names: list[str]) -> str:
    """Rewrite a component's or template's tag. One that is never closed, as in "press <Enter>", stays as text."""
    margin, end, name, written, line_end = tag.groups()
    kind, is_alone = name.lower(), margin is not None and line_end is not None
    fields = {key or value: value.strip("{}").strip("\"'") if key else "" for key, value in _ATTRIBUTE.findall(written)}
    title = next(filter(None, map(fields.get, _TITLES)), "")
    if kind in _CONDITIONS:
        unknown = gap("condition", f"{kind} {written}")
        html = f"</{TERM}>" * bool(end or kind.startswith("el")) + _term(unknown) * (not end)
        html = html if is_alone else "" if end else f"{unknown} "
    elif end or _SILENT.fullmatch(kind):
        html = {"Step": "</li>", "Steps": "</ol>" * ("Step" in closed)}.get(name, f"</{TERM}>") * bool(end)
    elif name not in closed and tag.re is _TAGS[0] and not written.endswith("/"):
        return tag[0]
    elif name not in closed and "description" not in fields:
        html, is_alone = gap("object", f"{name} {title or written.rstrip('/')}"[:80]), False
    elif name in ("Step", "Steps"):
        html = f"<li>{escape(as_lead_in(title))}" if name == "Step" else "<ol>" * ("Step" in closed)
    elif _ASIDE.fullmatch(kind):
        style = fields.get("type") or fields.get("style") or (kind if kind in LABELS else "")
        html = f"{_term('')}{escape(_label(style, title))} "
    else:
        if kind == "tabs":  # It may name its tabs for them.
            tab_names[:] = re.findall(rf"(?:label: *|[\[,]\s*)({_QUOTED})", written)
        elif kind.endswith(("tab", "tabitem")):
            title = (tab_names.pop(0) if tab_names else title or next(iter(fields), gap("value", name))).strip("\"'")
        keys = (key for key in fields if key not in _TITLES and not _LOOKS.fullmatch(key))
        said = ", ".join(f"{key} {fields[key]}".strip() for key in keys if fields[key] or key in _FLAGS)
        html = _term(f"{title} ({said})" if title and said else title) + escape(fields.get("description", ""))
        html += f"</{TERM}>" * written.endswith("/")
    return (margin or "") + _HTML * is_alone + html + "\n" * (written.count("\n") * is_alone)
