"""This writes anydoc's document as HTML, so that a bold line, a table or a picture means what it does on a web page."""

import re
from collections.abc import Iterable
from html import escape
from itertools import groupby

import anydoc

from ...blocks import BULLET, MINOR_LEVEL, TITLE_LEVEL
from ...pieces import check_count
from ..lists import numeral
from ..looks import joined
from ..symbols import tick

# What anydoc does not pass on is written into the text, as characters that Unicode keeps for a program's own use.
TITLE = "\ufdd0"
NEW_SLIDE = "\ufdd1"
BOLD = "\ufdd3"

# A slide is headed by its number only if it has text and no title.
_NEEDLESS_NUMBER = re.compile(r"<h2 class=slide>Slide \d+</h2>(?=(?:<p[^>]*>(?:\s|<img[^>]*>)*</p>)*(?:<h\d|\Z))")


class Markup:
    def __init__(self, document: anydoc.Document) -> None:
        self.pictures = 0  # That stand by themselves.
        self._slide = self._paragraphs = 0
        self._notes = {note.id: number for number, note in enumerate(document.notes, start=1)}
        self._cited: set[str] = set()
        self.html = _NEEDLESS_NUMBER.sub("", self._blocks(document.blocks))
        level = min((block.level for block in document.blocks if block.level), default=1)
        self.html += f"<h{level}>Footnotes</h{level}>" * bool(self._cited)
        for note in (note for note in document.notes if note.id in self._cited):
            self.html += self._blocks(note.blocks).replace(">", f">[^{self._notes[note.id]}]: ", 1)

    def _blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        if block.list:
            numbered = enumerate(block.list.items, block.list.start)
            items = "".join(self._item(item, number, block.list.marker) for number, item in numbered)
            return f"<ol>{items}</ol>".replace("<ol></ol>", "")
        if block.table:
            rows = ("".join(self._cell(slot.cell) for slot in row if slot.cell) for row in block.table.grid)
            return f"<table>{''.join(f'<tr data-line={self._slide}>{row}</tr>' for row in rows)}</table>"
        if block.blocks:
            return self._blocks(block.blocks)
        self._paragraphs += 1
        check_count(self._paragraphs)
        text = self._inlines(block.content or []) or escape(block.text or "")
        if text == NEW_SLIDE:
            self._slide += 1
            return f"<h2 class=slide>Slide {self._slide}</h2>"
        self.pictures += bool(re.fullmatch(r"(?:\s*<img[^>]*>)+\s*", text))
        tag = "pre" if block.kind == "code_block" else f"h{min(block.level, MINOR_LEVEL - 1)}" if block.level else "p"
        if BOLD in text:
            text = f"<b>{text.replace(BOLD, '')}</b>"
        if TITLE in text:
            tag, text = f"h{1 if self._slide else TITLE_LEVEL}", text.replace(TITLE, "")
        return f"<{tag} data-line={self._slide}>{text}</{tag}>"

    def _item(self, item: anydoc.ListItem, number: int, style: str) -> str:
        """Give an item's HTML. OpenDocument also makes items of numbered headings and skipped levels, which are not."""
        marker = item.marker_label or (BULLET if style == "bullet" else f"{numeral(number, style)}.")
        content, kind = self._blocks(item.blocks), item.blocks and item.blocks[0].kind
        if kind in ("heading", "list"):
            return f"</ol>{content.replace('>', f'>{escape(marker)} ', kind == 'heading')}<ol>"
        return f'<li data-marker="{escape(marker)}">{content}</li>'

    def _cell(self, cell: anydoc.Cell) -> str:
        pictures, content = self.pictures, self._blocks(cell.blocks)
        self.pictures = pictures
        return f"<td colspan={cell.col_span} rowspan={cell.row_span}>{content}</td>"

    def _inlines(self, inlines: Iterable[anydoc.Inline]) -> str:
        runs = groupby(inlines, key=lambda inline: bool(inline.style and inline.style.bold))
        texts = ((is_bold, joined(map(self._inline, run))) for is_bold, run in runs)
        return "".join(f"<b>{text}</b>" if is_bold else text for is_bold, text in texts)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                return self._inlines(inline.content or [])
            case "image":
                return f'<img alt="{escape(inline.alt)}">' if inline.alt else "<img>"
            case "note_ref" if inline.note_id in self._notes:
                self._cited.add(inline.note_id)
                return f"[^{self._notes[inline.note_id]}]"
            case "line_break":
                return "<br>"
            case "checkbox":
                return tick(bool(inline.checked))
        return escape((inline.text or "").replace("\n", " "))
