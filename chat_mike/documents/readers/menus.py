"""What a web page has around its content."""

import re

from lxml import etree

_FURNITURE = etree.XPath(
    "//nav | //*[@role='navigation' or @role='search' or @role='menu' or @role='menubar']"
    " | //a[starts-with(@href, '#')][contains('¶#§🔗', normalize-space()) or starts-with(., 'Skip to')]"
    " | //button[contains(@class, 'copy')] | //*[@class='linenos']"
)
_MAY_BE_MENUS = ("div", "ul", "aside", "header", "footer", "table", "tr")
_CONTENT = ("h1", "h2", "p")
_MENU_NAME = re.compile(r"(?i)nav|menu|sidebar|breadcrumb|\btoc|header|footer|pagination")
# The share of its letters that must be links, for an element named like a menu and for one that is not.
_MENU_SHARE = 0.5
_NAMELESS_MENU_SHARE = 0.9


def remove_menus(page: etree._Element) -> None:
    for element in _FURNITURE(page):
        element.clear(keep_tail=True)
    anchors = set(page.xpath("//@id | //a/@name")) - {""}
    for element in list(page.iter("dl", "ol", "ul")):
        if _is_contents(element, anchors):
            element.clear(keep_tail=True)
    opening = next(iter(page.xpath("//main | //*[@role='main']") or page.iter(*_CONTENT)), None)
    in_content = False
    for element in list(page.iter()):
        in_content = in_content or element is opening
        if element.tag in _MAY_BE_MENUS and _is_menu(element, in_content):
            element.clear(keep_tail=True)


def _is_menu(element: etree._Element, in_content: bool) -> bool:
    """The name alone will not do: a restaurant's page has a "menu" too."""
    if _MENU_NAME.search(f"{element.tag} {element.get('class', '')} {element.get('id', '')}"):
        return element.find(".//h1") is None and _share_of_links(element) > _MENU_SHARE
    is_plain_row = element.tag == "div" and next(element.iterdescendants("div", "main", *_CONTENT), None) is None
    return not in_content and (element.tag == "ul" or is_plain_row) and _share_of_links(element) > _NAMELESS_MENU_SHARE


def _is_contents(element: etree._Element, anchors: set[str]) -> bool:
    """A list that is all links to places on this very page."""
    links = [link for link in element.iter("a") if link.get("href", "").partition("#")[2] in anchors]
    return len(links) > 1 and sum(map(_letters, links)) > _NAMELESS_MENU_SHARE * _letters(element)


def _share_of_links(element: etree._Element) -> float:
    links = element.xpath(".//a[@href][not(starts-with(@href, 'mailto:') or starts-with(@href, 'tel:'))]")
    return sum(map(_letters, links)) / (_letters(element) or 1)


def _letters(element: etree._Element) -> int:
    return sum(map(str.isalnum, "".join(element.itertext())))
