"""What a web page has around its content."""

import re

from lxml import etree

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


def remove_menus(page: etree._Element) -> None:
    links = page.xpath("//a[starts-with(@href, '#')][not(.//img)]")
    for element in [*_FURNITURE(page), *(link for link in links if _NO_WORDS.fullmatch("".join(link.itertext())))]:
        anchor = element.get("id") or element.get("name")
        element.clear(keep_tail=True)
        if anchor:
            element.set("id", anchor)
    remove_contents(page)
    opening = next(iter(page.xpath("//main | //*[@role='main']") or page.iter(*_CONTENT)), None)
    in_content = False
    for element in list(page.iter()):
        in_content = in_content or element is opening
        if element.tag in _MAY_BE_MENUS and _is_menu(element, in_content):
            element.clear(keep_tail=True)


def remove_contents(page: etree._Element) -> None:
    anchors = set(page.xpath("//@id | //a/@name")) - {""}
    for element in list(page.iter("dl", "ol", "ul")):
        if _is_contents(element, anchors):
            element.clear(keep_tail=True)


def _is_menu(element: etree._Element, in_content: bool) -> bool:
    """The name alone will not do: a restaurant's page has a "menu" too."""
    if element.tag in ("aside", "header") and element.xpath(".//input and not(.//h1)"):
        return bool(_LABEL.fullmatch(" ".join(element.itertext()))) or _share_of_links(element) > _MENU_SHARE
    if _MENU_NAME.search(f"{element.tag} {element.get('class', '')} {element.get('id', '')}"):
        return element.find(".//h1") is None and (_TURNS_PAGE(element) or _share_of_links(element) > _MENU_SHARE)
    is_plain_row = element.tag == "div" and next(element.iterdescendants("div", "main", *_CONTENT), None) is None
    return not in_content and (element.tag == "ul" or is_plain_row) and _share_of_links(element) > _NAMELESS_MENU_SHARE


def _is_contents(element: etree._Element, anchors: set[str]) -> bool:
    """A list of links to places on this very page."""
    targets = ((link, link.get("href", "")) for link in element.iter("a"))
    links = [
        link for link, target in targets if (target[:1] == "#" and target[1:]) or target.partition("#")[2] in anchors
    ]
    entries = sum(_letters(link) == _letters(link.getparent()) > 0 for link in links if link.getparent().tag == "li")
    is_mostly_entries = entries > max(len(element.findall(".//li")) / 2, 1)
    return is_mostly_entries or sum(map(_letters, links)) > _NAMELESS_MENU_SHARE * _letters(element)


def _share_of_links(element: etree._Element) -> float:
    links = element.xpath(".//a[@href][not(starts-with(@href, 'mailto:') or starts-with(@href, 'tel:'))]")
    return sum(map(_letters, links)) / (_letters(element) or 1)


def _letters(element: etree._Element) -> int:
    return sum(map(str.isalnum, "".join(element.itertext())))
