"""This reads a saved web page, without the menus around its content and with a wiki's macros as plain HTML."""

import re
from html import escape
from pathlib import Path

from lxml import etree
from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from ..blocks import TITLE_LEVEL, Block, Document, Heading
from ..gaps import gap
from ..prose import ENDED, as_lead_in, tidy
from .decoding import check_paragraphs, plain_lines, read_as_text
from .html import Walker, parse
from .symbols import tick
from .visible import TERM, Element, keep_visible, letters_in, mark_footnotes, remove_contents, set_text

_OPENS_TEXT = re.compile(r"(?i)<(?:p|div|li|tr)\b[^<>]*+>(?:<td>)?\s*\w")
_CDATA = re.compile(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)")
_FURNITURE = etree.XPath(
    "//nav | //*[@role='navigation' or @role='search' or @role='menu' or @role='menubar']"
    " | //button[contains(@class, 'copy')] | //*[@class='linenos'] | //form[contains(@action, 'search')][not(.//p)]"
)
_NO_WORDS = re.compile(r"(?s)[¶#§🔗\ue000-\uf8ff\s]*|Skip to.*")  # A link to its own heading, or past the menu.
_LABEL = re.compile(r"[\W_]*+(?:[^\W\d]++[\W_]*+){0,2}")  # Such as "Search" or "Contents".
_TURNS_PAGE = etree.XPath(".//a[@accesskey or @rel='prev' or @rel='next'] and not(.//p or .//h2)")
_MAY_BE_MENUS = ("div", "ul", "aside", "header", "footer", "table", "tr")
_CONTENT = ("h1", "h2", "p")
_MENU_NAME = re.compile(r"(?i)nav|menu|sidebar|breadcrumb|\btoc|header|footer|pagination")
# The share of its letters that must be links, for an element named like a menu and for one that is not.
_MENU_SHARE = 0.5
_NAMELESS_MENU_SHARE = 0.9
_STATUS = re.compile(rf"(?i)(?:^|[-–—:|·(\[] ?)({ENDED})(?= by | on |$| ?[-–—:|·)\]])")  # As a part of a title.
_MACRO_TAGS = {"ac:plain-text-body": "pre", "ac:rich-text-body": "div", "ac:task-list": "ul", "ac:task": "li"}
_MACRO_TAGS |= {f"ac:{name}": "template" for name in ("parameter", "task-id", "task-uuid", "placeholder")}
_LINK_NAMES = ("ri:content-title", "ri:filename", "ri:username", "ri:value", "ri:space-key", "ac:anchor")
_ASIDES = ("info", "note", "tip", "warning")
_NAVIGATION = ("toc", "anchor", "children", "pagetree", "livesearch")


def read(file: Path) -> Document:
    if html_body_declared_encoding(raw := file.read_bytes()):
        return Document(_blocks(plain_lines(html_to_unicode(None, raw)[1])))
    return read_as_text(file, _blocks)


def _blocks(html: str) -> list[Block]:
    check_paragraphs(html, _OPENS_TEXT)
    page = parse(_CDATA.sub(lambda data: escape(data[1]), html) if "<ac:" in html else html)
    title = tidy(page.findtext("head/title") or "")
    _without_macros(page)
    mark_footnotes(page)
    _remove_menus(page)
    keep_visible(page)
    blocks = Walker(lambda element: element.sourceline or 0).blocks_in(page)
    top_headings = [block for block in blocks if isinstance(block, Heading) and block.level == 1]
    # Unlike the page's title, its one top heading comes without the site's name, but may lack its status.
    if len(top_headings) == len(page.xpath("//h1[normalize-space()]")) == 1:
        if (status := _STATUS.search(title)) and not _STATUS.search(top_headings[0].text):
            top_headings[0].text += f" ({status[1]})"
        title = top_headings[0].text
    return [Heading(title, TITLE_LEVEL), *blocks] if title and blocks else blocks


def _remove_menus(page: Element) -> None:
    links = page.xpath("//a[starts-with(@href, '#')][not(.//img)]")
    for element in [*_FURNITURE(page), *(link for link in links if _NO_WORDS.fullmatch("".join(link.itertext())))]:
        anchor = element.get("id") or element.get("name", "")
        element.clear(keep_tail=True)
        element.set("id", anchor)
    remove_contents(page)
    opening = next(iter(page.xpath("//main | //*[@role='main']") or page.iter(*_CONTENT)), None)
    in_content = False
    for element in list(page.iter()):
        in_content = in_content or element is opening
        if element.tag in _MAY_BE_MENUS and _is_menu(element, in_content):
            element.clear(keep_tail=True)


def _is_menu(element: Element, in_content: bool) -> bool:
    """Tell a menu by its share of links. Its name alone will not do, since a restaurant's page has a "menu" too."""
    if element.tag in ("aside", "header") and element.xpath(".//input and not(.//h1)"):
        return bool(_LABEL.fullmatch(" ".join(element.itertext()))) or _share_of_links(element) > _MENU_SHARE
    if _MENU_NAME.search(f"{element.tag} {element.get('class', '')} {element.get('id', '')}"):
        return element.find(".//h1") is None and (_TURNS_PAGE(element) or _share_of_links(element) > _MENU_SHARE)
    is_plain_row = element.tag == "div" and next(element.iterdescendants("div", "main", *_CONTENT), None) is None
    return not in_content and (element.tag == "ul" or is_plain_row) and _share_of_links(element) > _NAMELESS_MENU_SHARE


def _share_of_links(element: Element) -> float:
    links = element.xpath(".//a[@href][not(starts-with(@href, 'mailto:') or starts-with(@href, 'tel:'))]")
    return sum(map(letters_in, links)) / (letters_in(element) or 1)


def _without_macros(page: Element) -> None:
    """Rewrite as HTML the macros in which Confluence stores code, links and notes."""
    for element in reversed(page.xpath("//*[starts-with(name(), 'ac:')]")):
        match element.tag:
            case "ac:structured-macro" | "ac:macro":
                _macro(element)
            case "ac:link" if not "".join(element.itertext()).strip():
                names = (each.get(key) for key in _LINK_NAMES for each in element.iter())
                set_text(element, next(filter(None, names), gap("object", "link")))
            case "ac:image" | "ac:emoticon":
                element.tag = "img"
                if name := element.get("ac:alt") or element.get("ac:emoji-fallback") or element.get("ac:name"):
                    element.set("alt", name)
            case "ac:task-status":
                element.text = f"{tick(element.text == 'complete')} "
            case tag:
                element.tag = _MACRO_TAGS.get(tag, tag)


def _macro(macro: Element) -> None:
    name = macro.get("ac:name", "")
    settings = {each.get("ac:name"): each.text or "" for each in macro.iterchildren("template")}
    title = settings.get("title") or settings.get("key", "")
    if all(child.tag == "template" for child in macro):
        set_text(macro, "" if name in _NAVIGATION else title if name == "status" else gap("object", f"{name} {title}"))
    elif title and name not in _ASIDES:
        macro.tag = TERM
        macro.set("title", title)
    elif name in _ASIDES:
        macro.tag, macro.text = "div", as_lead_in(f"{name.capitalize()}: {title}".strip())
