"""Confluence stores code, links and notes as macros, whose words are in their attributes. They become plain HTML."""

from ..gaps import gap
from ..prose import as_lead_in
from .symbols import tick
from .visible import TERM, Element, set_text

_TAGS = {"ac:plain-text-body": "pre", "ac:rich-text-body": "div", "ac:task-list": "ul", "ac:task": "li"}
_TAGS |= dict.fromkeys(("ac:parameter", "ac:task-id", "ac:task-uuid", "ac:placeholder", "ac:adf-attribute"), "template")
_NAMES = ("ri:content-title", "ri:filename", "ri:username", "ri:value", "ri:space-key", "ac:anchor")
_ASIDES = ("info", "note", "tip", "warning")
_NAVIGATION = ("toc", "anchor", "children", "pagetree", "livesearch")


def without_macros(page: Element) -> None:
    for element in reversed(page.xpath("//*[starts-with(name(), 'ac:')]")):
        match element.tag:
            case "ac:structured-macro" | "ac:macro":
                _macro(element)
            case "ac:link" if not "".join(element.itertext()).strip():
                names = (each.get(key) for key in _NAMES for each in element.iter())
                set_text(element, next(filter(None, names), gap("object", "link")))
            case "ac:image" | "ac:emoticon":
                element.tag = "img"
                if name := element.get("ac:alt") or element.get("ac:emoji-fallback") or element.get("ac:name"):
                    element.set("alt", name)
            case "ac:task-status":
                element.text = f"{tick(element.text == 'complete')} "
            case tag:
                element.tag = _TAGS.get(tag, tag)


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
