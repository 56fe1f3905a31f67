"""This leaves of a web page what a browser first shows, with its controls and equations as text."""

import re
from contextlib import suppress
from typing import TypeAlias

from cssselect import HTMLTranslator, SelectorError, parse
from lxml import etree

from ..gaps import gap
from .looks import BLACK, UNKNOWN, WHITE, Look
from .symbols import tick

Element: TypeAlias = etree._Element

TERM = "named-part"  # Our own tag, for a tab or a field. Its `title` is shown with all that is in it.
_UNSEEN = ("script", "style", "template", "noscript", "iframe", "title", "del", "s", "strike", "rt", "datalist")
_HIDES = re.compile(r"(?i)(?<![\w-])(?:display|visibility|mso-hide)\s*:\s*(?:none|hidden|collapse|all)\b")
_STRIKES = re.compile("(?:line|strike)-?through")  # In a style, or in a class's name.
_MATTERS = re.compile(
    "(?i)display|visibility|mso-hide|line-through|list-style|color|background|position|shadow|opacity|font-size: *0"
)
_SHOWS = re.compile(r"(?i)(?<![\w-])(?:display|visibility)\s*:\s*+(?!none|hidden|collapse)")
_INK = re.compile(r"(?<![\w-])color\s*:\s*+(?!inherit|currentcolor)([^;!]+)")
_PAPER = re.compile(r"(?<![\w-])background(?:-color)?\s*:\s*+(?!none|transparent|inherit|initial|unset)([^;!]+)")
_INVISIBLE = re.compile(r"(?<![\w-])(?:(?:font-size|opacity): *0[a-z]*(?![.\d])|color: *transparent|left: *-\d{4})")
_MAY_APPEAR = re.compile("transition|animation|background-clip")
_OVER_ANYTHING = re.compile(r"url\(|gradient\(|text-shadow|position\s*:\s*(?:absolute|fixed)")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_RULE = re.compile(r"(?<![^{};])([^{};]++)\{([^{}]*+)\}")
_AT_RULE = re.compile(r"@(?!layer|media +(?:all|screen) *\{)[^{};@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}")
_NAME = re.compile(r"[.#][\w-]+")
_NOTE_MARK = re.compile(r"\[?(\d{1,3}|[a-z*†‡])\]?")
_HOLDER = "ancestor-or-self::*[self::p or self::li or self::div or self::aside or self::tr][1]"
_NOTE_LABELS = ".//a | .//*[@class='label' or @class='backrefs'] | self::dd/preceding-sibling::dt[1]"
_CONTENTS_SHARE = 0.9  # Of a list's letters, so many must be in links.
_FONT = re.compile(r"font-family:([^;]+)")
_FORMULAS = {"mfrac": "{}/{}", "msup": "{}^{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mroot": "{}^(1/{})"}
_TERMS = ("math", "semantics", "mrow", "mstyle", "mpadded", "mspace", "mi", "mn", "mo", "mtext")


def keep_visible(page: Element) -> None:
    _apply_styles(page)
    _remove_hidden(page)
    has_linked_styles = page.xpath("//link[contains(@rel, 'stylesheet')] | //style[contains(., '@import')]")
    _apply_looks(page, Look() if has_linked_styles else Look(BLACK, WHITE))
    for element in list(page.iter("math", "svg", "input", "select", "time")):
        match element.tag:
            case "math":
                set_text(element, element.get("alttext") or _formula(element))
            case "svg":
                name = element.get("aria-label") or element.findtext("title")
                element.clear(keep_tail=True)
                element.tag = "img"
                element.set("alt", name or "")
            case "time" if not (len(element) or (element.text or "").strip()):
                element.text = element.get("datetime")
            case "input":
                set_text(element, _value(element))
            case "select":
                options = element.xpath(".//option[@selected]") or element.iter("option")
                set_text(element, f" {' / '.join(option.text or '' for option in options)} ")
    etree.strip_elements(page, *_UNSEEN, with_tail=False)


def mark_footnotes(page: Element) -> None:
    """Write each footnote and the links to it as Markdown does. A source that is cited limits nothing, and stays."""
    links = page.xpath("//a[starts-with(@href, '#')][string-length(normalize-space()) < 6]")
    targets = {each.get("id") or each.get("name"): each for each in page.xpath("//*[@id or @name]")} if links else {}
    marked: set[Element] = set()
    for link in links:
        text, note = "".join(link.itertext()).strip(), targets.get(link.get("href", "")[1:])
        is_raised = "[" in text or link.xpath("parent::sup | sup | self::*[contains(@class, 'note')]")
        if note is None or not (is_raised and (mark := _NOTE_MARK.fullmatch(text))) or note.xpath(".//cite"):
            continue
        note = note.xpath("self::dt/following-sibling::dd[1]") or note.xpath(_HOLDER)
        if not note or marked.intersection(link.iterancestors()) or note[0].sourceline < link.sourceline:
            continue
        set_text(link, f"[^{mark[1]}]")
        if note[0] not in marked:
            marked.add(note[0])
            for label in note[0].xpath(_NOTE_LABELS):
                if not re.search(r"[^\W\d]{2}", "".join(label.itertext())):  # Its own number, or a link back.
                    set_text(label, "")
            first = next(iter(note[0].xpath("self::*[not(text()[normalize-space()])]//p")), note[0])
            first.text = f"[^{mark[1]}]: {first.text or ''}"


def remove_contents(page: Element) -> None:
    """Remove each list of links to places on this very page."""
    anchors = set(page.xpath("//@id | //a/@name")) - {""}
    for element in list(page.iter("dl", "ol", "ul")):
        targets = ((link, link.get("href", "").partition("#")) for link in element.iter("a"))
        links = [link for link, (file, _, anchor) in targets if (anchor and not file) or anchor in anchors]
        entries = sum(letters_in(a) == letters_in(a.getparent()) > 0 for a in links if a.getparent().tag == "li")
        is_mostly_entries = entries > max(len(element.findall(".//li")) / 2, 1)
        if links and (is_mostly_entries or sum(map(letters_in, links)) > _CONTENTS_SHARE * letters_in(element)):
            element.clear(keep_tail=True)


def letters_in(element: Element) -> int:
    return sum(map(str.isalnum, "".join(element.itertext())))


def _remove_hidden(page: Element) -> None:
    """Remove what is hidden or struck out. What a click reveals, such as a tab or a folded answer, stays."""
    openers = page.xpath("//@aria-controls | //@data-target | //@data-bs-target")
    opened = {name.lstrip("#") for opener in openers for name in opener.split()}
    hidden = []
    for element in page.xpath("/*/*//*[@hidden or @style or contains(@class, 'through')]"):
        is_hidden = element.get("hidden", "until-found") != "until-found" or _HIDES.search(element.get("style", ""))
        if _is_struck(element) or (is_hidden and element.get("id") not in opened and element.get("role") != "tabpanel"):
            hidden.append(element)
    # KaTeX draws each equation a second time, letter by letter.
    hidden += page.xpath("//math/../following-sibling::*[1][@aria-hidden='true']")
    alternatives = _show_alternatives(set(hidden)) if page.find(".//script") is not None else set()
    # An empty cell keeps the others in their columns, and an item that is only struck out keeps its number.
    for element in (element for element in hidden if element not in alternatives):
        spans = {name: element.get(name) for name in ("colspan", "rowspan") if name in element.attrib}
        element.tag = element.tag if element.tag in ("td", "th") or _is_struck(element) else "template"
        element.clear(keep_tail=True)
        element.attrib.update(spans)


def _apply_styles(page: Element) -> None:
    """Copy the page's own rules to their elements. A rule does not hide what another may show after a click."""
    sheets = [(style.get("media", "all"), _COMMENT.sub("", style.text or "")) for style in page.iter("style")]
    rules = [rule for _, sheet in sheets for rule in _RULE.findall(sheet)]
    shown = {name for selectors, style in rules if _SHOWS.search(style) for name in _NAME.findall(selectors)}
    on_screen = "".join(_AT_RULE.sub("", sheet) for media, sheet in sheets if "all" in media or "screen" in media)
    found, in_page = [], " ".join(set(page.xpath("//@class | //@id")))
    for selectors, style in reversed(_RULE.findall(on_screen)):
        for selector in selectors.split(",") if _MATTERS.search(style) else ():
            if (first := _NAME.match(selector.strip())) and first[0][1:] not in in_page:
                continue  # Most of a large sheet is for other pages.
            with suppress(SelectorError):  # Such as "::before", which selects no element.
                path = HTMLTranslator().css_to_xpath(selector)
                found.append((parse(selector)[0].specificity(), path, style, _NAME.findall(selector)))
    for _, path, style, names in sorted(found, key=lambda rule: rule[0], reverse=True):  # The strongest is put first.
        for element in page.xpath(path):
            may_hide = names and shown.isdisjoint(names) and not _SHOWS.search(element.get("style", ""))
            element.set("style", f"{element.get('style', '')};{style if may_hide else _HIDES.sub('', style)}")


def _apply_looks(element: Element, outer: Look) -> None:
    ink = element.get("color") or element.get("text") or (UNKNOWN if element.tag == "a" else outer.ink)
    inherited = f"color:{ink};background:{element.get('bgcolor') or outer.paper}"
    style = f"{element.get('style', '')};{inherited};font-family:{element.get('face') or outer.font} ".lower()
    ink, paper, font = ([*part.findall(style), UNKNOWN][0].strip() for part in (_INK, _PAPER, _FONT))
    look = Look(ink, UNKNOWN if _OVER_ANYTHING.search(style) or element.get("background") else paper, font)
    is_invisible = not len(element) and _INVISIBLE.search(element.get("style", "")) and not _MAY_APPEAR.search(style)
    show_own_text(element, Look(WHITE, WHITE) if is_invisible else look)
    for child in element:
        _apply_looks(child, look)


def show_own_text(element: Element, look: Look) -> None:
    element.text = look.show(element.text)
    for child in element:
        child.tail = look.show(child.tail)


def _is_struck(element: Element) -> bool:
    return bool(_STRIKES.search(f"{element.get('style', '')} {element.get('class', '')}"))


def _show_alternatives(hidden: set[Element]) -> set[Element]:
    """Give the hidden spans from which a script picks one, as between Ctrl and Command, and part them with slashes."""
    shown: set[Element] = set()
    for choice in {element.getparent() for element in hidden}:
        is_bare = choice.tag == "span" and len(choice) > 1 and not choice.xpath("text()[normalize-space()]")
        if is_bare and all(each.tag == "span" and each in hidden for each in choice):
            shown.update(choice)
            for each in choice.xpath("*[normalize-space()][not(.//p or .//div)]")[:-1]:
                each.tail = " / "
    return shown


def _value(control: Element) -> str:
    """Give a control's value as text. Outside forms and running text, a tick box only works a menu or a tab."""
    kind = control.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        is_content = next(control.iterancestors("form", "li", "td", "p", "label"), None) is not None
        return f" {tick('checked' in control.attrib)} " if is_content else ""
    is_shown = kind not in ("hidden", "password", "submit", "reset", "button", "image", "search")
    return f" {control.get('value', '')} " if is_shown else ""


def _formula(element: Element) -> str:
    """Put MathML on one line."""
    parts = [_formula(child) for child in element if not child.tag.startswith("annotation")]
    if element.tag in _TERMS:
        return (element.text or "").strip() + "".join(parts)
    if element.tag == "msqrt":
        return f"√({''.join(parts)})"
    if parts and (layout := _FORMULAS.get(element.tag, "")).count("{}") == len(parts):
        return layout.format(*(part if part.isalnum() else f"({part})" for part in parts))
    return gap("equation")


def set_text(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = text
