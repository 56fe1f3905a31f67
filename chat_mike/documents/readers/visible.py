"""A web page as a browser first shows it: without what is hidden, and with its controls and equations as text."""

import re
from typing import TypeAlias

from lxml import etree

from ..gaps import gap
from .symbols import in_font, tick

Element: TypeAlias = etree._Element

_UNSEEN = ("script", "style", "template", "noscript", "iframe", "title", "del", "s", "strike", "rt", "datalist")
_HIDES = re.compile(r"(?i)(?<![\w-])(?:display|visibility|mso-hide)\s*:\s*(?:none|hidden|collapse|all)\b|line-through")
_SHOWS = re.compile(r"(?i)(?<![\w-])(?:display|visibility)\s*:\s*+(?!none|hidden|collapse)")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_RULE = re.compile(r"(?<![^{};])([^{};]++)\{([^{}]*+)\}")
_AT_RULE = re.compile(r"@[^{};@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}")
_SIMPLE_SELECTOR = re.compile(r"(\w*)([.#][\w-]+)")
_NAME = re.compile(r"[.#][\w-]+")
_FONT = re.compile(r"font-family:([^;]+)")
_FORMULAS = {"mfrac": "{}/{}", "msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mroot": "{}^(1/{})"}
_TERMS = ("math", "semantics", "mrow", "mstyle", "mpadded", "mspace", "mi", "mn", "mo", "mtext")


def keep_visible(page: Element) -> None:
    _apply_styles(page)
    _remove_hidden(page)
    for element in list(page.iter("math", "svg", "input", "select")):
        match element.tag:
            case "math":
                _replace(element, element.get("alttext") or _formula(element))
            case "svg":
                name = element.get("aria-label") or element.findtext("title")
                element.clear(keep_tail=True)
                element.tag = "img"
                element.set("alt", name or "")
            case "input":
                _replace(element, _value(element))
            case "select":
                options = element.xpath(".//option[@selected]") or element.iter("option")
                _replace(element, f" {' / '.join(option.text or '' for option in options)} ")
    etree.strip_elements(page, *_UNSEEN, with_tail=False)
    for element in page.xpath("//*[@face or contains(@style, 'font-family')]"):
        font = element.get("face") or "".join(_FONT.findall(element.get("style", ""))[:1])
        element.text = in_font(element.text or "", font)


def _remove_hidden(page: Element) -> None:
    """What a click reveals, such as a tab or a folded answer, is there to be read."""
    openers = [
        value for name in ("aria-controls", "data-target", "data-bs-target") for value in page.xpath(f"//@{name}")
    ]
    opened = {name.lstrip("#") for opener in openers for name in opener.split()}
    hidden = [
        element
        for element in page.xpath("/*/*//*[@hidden or @style]")
        if _is_hidden(element) and element.get("id") not in opened and element.get("role") != "tabpanel"
    ]
    # KaTeX draws each equation a second time, letter by letter.
    hidden += page.xpath("//math/../following-sibling::*[1][@aria-hidden='true']")
    alternatives = _show_alternatives(set(hidden)) if page.find(".//script") is not None else set()
    for element in hidden:
        if element not in alternatives:
            _remove(element)


def _apply_styles(page: Element) -> None:
    """Copy the page's own plain rules, such as one for ".old", to their elements. None hides what another may show."""
    sheets = [(style.get("media", "all"), _COMMENT.sub("", style.text or "")) for style in page.iter("style")]
    rules = [rule for _, sheet in sheets for rule in _RULE.findall(sheet)]
    shown = {name for selectors, style in rules if _SHOWS.search(style) for name in _NAME.findall(selectors)}
    styles = {
        simple[0]: style
        for media, sheet in sheets
        if media in ("all", "screen")
        for selectors, style in _RULE.findall(_AT_RULE.sub("", sheet))
        for simple in map(_SIMPLE_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))
        if simple and (simple[2] not in shown if _HIDES.search(style) else "list-style" in style)
    }
    for element in page.xpath("//*[@class or @id]") if styles else ():
        names = [f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())]
        found = [styles[key] for name in names for key in (name, element.tag + name) if key in styles]
        if found and not _SHOWS.search(own := element.get("style", "")):
            element.set("style", ";".join([own, *found]))


def _is_hidden(element: Element) -> bool:
    return element.get("hidden", "until-found") != "until-found" or bool(_HIDES.search(element.get("style", "")))


def _show_alternatives(hidden: set[Element]) -> set[Element]:
    """A span with nothing but hidden spans is a choice for a script, as between Ctrl and Command. Give them all."""
    shown: set[Element] = set()
    for choice in {element.getparent() for element in hidden}:
        is_bare = choice.tag == "span" and len(choice) > 1 and not choice.xpath("text()[normalize-space()]")
        if is_bare and all(each.tag == "span" and each in hidden for each in choice):
            shown.update(choice)
            for each in choice.xpath("*[normalize-space()][not(.//p or .//div)]")[:-1]:
                each.tail = " / "
    return shown


def _value(control: Element) -> str:
    """Outside forms and running text, a tick box only works a menu or a tab."""
    kind = control.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        is_content = next(control.iterancestors("form", "li", "td", "p", "label"), None) is not None
        return f" {tick('checked' in control.attrib)} " if is_content else ""
    is_shown = kind not in ("hidden", "password", "submit", "reset", "button", "image", "search")
    return f" {control.get('value', '')} " if is_shown else ""


def _formula(element: Element) -> str:
    """MathML on one line."""
    parts = [_formula(child) for child in element if not child.tag.startswith("annotation")]
    if element.tag in _TERMS:
        return (element.text or "").strip() + "".join(parts)
    if element.tag == "msqrt":
        return f"√({''.join(parts)})"
    if parts and (layout := _FORMULAS.get(element.tag, "")).count("{}") == len(parts):
        return layout.format(*(part if part.isalnum() else f"({part})" for part in parts))
    return gap("equation")


def _remove(element: Element) -> None:
    """An empty cell keeps the others in their columns, and an item that is only struck out keeps its number."""
    spans = {name: element.get(name) for name in ("colspan", "rowspan") if name in element.attrib}
    keeps_place = element.tag in ("td", "th") or "line-through" in element.get("style", "")
    element.clear(keep_tail=True)
    element.attrib.update(spans)
    if not keeps_place:
        element.tag = "template"


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = text
