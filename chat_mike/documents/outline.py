"""This nests a document's blocks in sections, under its headings and an FAQ's questions."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from .blocks import BULLET, MINOR_LEVEL, TITLE_LEVEL, Block, Heading, Item, ItemList, Paragraph, Section
from .contents import without_contents
from .prose import SENTENCE_END, is_lead_in, is_question, tidy
from .questions import QUESTION_MARKER, with_questions

_ASIDE = re.compile(r"(?i)\W*(?:note|tip|hint|warning|caution|important|danger|example)")
_FIGURE = re.compile(r"[-+$£€ ]*+\d[-\d.,:/ %$£€]*")
_BOXES = ("☐", "☑", "☒")
_MAX_LABEL_WORDS = 3  # A longer lead-in is a sentence of its own.
_UNTELLING_NAMES = ("readme", "index")  # Such a file goes by its folder's name.


def outline(blocks: list[Block], name: str) -> list[Block]:
    """Nest a document under its own title, or else under `name`."""
    blocks = list(_with_checklists(without_contents(blocks)))
    match blocks:
        case [Heading(text, level) as first, Heading(level=below), *_] if level == below and not is_question(text):
            first.level = TITLE_LEVEL  # It heads nothing, so it names all.
    if not blocks or _names_itself(blocks, name):
        return _nest(blocks)
    return _nest([Heading(name, TITLE_LEVEL), *blocks])


def _with_checklists(blocks: list[Block]) -> Iterator[Block]:
    """Make one list of each run of paragraphs that open with a tick box."""
    for are_ticked, run in groupby(blocks, key=lambda each: isinstance(each, Paragraph) and each.text[:1] in _BOXES):
        parts = list(run)
        yield from [ItemList([Item(BULLET, [block]) for block in parts])] if are_ticked else parts


def _nest(blocks: list[Block]) -> list[Block]:
    """Replace each heading by a section that holds what stands under it."""
    top: list[Block] = []
    open_sections: list[tuple[int, list[Block]]] = []
    for block in with_questions(list(map(_as_label, blocks))):
        inside = [block] if isinstance(block, Section) else block.items if isinstance(block, ItemList) else []
        for part in inside:
            part.blocks[:] = _nest(part.blocks)
        while isinstance(block, Heading) and open_sections and open_sections[-1][0] >= block.level:
            open_sections.pop()
        siblings = open_sections[-1][1] if open_sections else top
        if isinstance(block, Heading):
            section = _section(block)
            siblings.append(section)
            open_sections.append((block.level, section.blocks))
        elif isinstance(block, Paragraph) and siblings and isinstance(label := siblings[-1], Paragraph):
            siblings[-1:] = _labelled(label, block)
        else:
            siblings.append(block)
    return top


def document_name(file: Path) -> str:
    """Give "Green tea" for green_tea.txt, and for green-tea/README.md."""
    folder = file.parent.name
    return humanised(folder if folder and file.stem.lower() in _UNTELLING_NAMES else file.stem)


def humanised(name: str) -> str:
    words = tidy(re.sub(r"[-_]", " ", name))
    return words[:1].upper() + words[1:]


def _names_itself(blocks: list[Block], name: str) -> bool:
    first = blocks[0]
    if not isinstance(first, Heading) or first.level > 1:
        return False
    peers = [block.text.lower() for block in blocks if isinstance(block, Heading) and block.level <= first.level]
    # A name such as "Tea and coffee" only lists the headings, and would put each subject into the other's title.
    words = re.findall(r"\w{4,}", name.lower())
    listed = {next((peer for peer in peers if word in peer), None) for word in words} - {None}
    return first.level == TITLE_LEVEL or len(peers) == 1 or len(listed) > 1


def _section(heading: Heading) -> Section:
    text = tidy(heading.text)
    if marker := QUESTION_MARKER.match(text):
        return Section("question", text[marker.end() :], [], heading.place, heading.link)
    return Section("heading", text, [], heading.place, heading.link)


def _as_label(block: Block) -> Block:
    """Turn a bold "Note" into a label, since it heads one paragraph and not all that follows."""
    if isinstance(block, Heading) and block.level == MINOR_LEVEL and _ASIDE.fullmatch(block.text):
        return Paragraph(f"{block.text}:", block.place)
    return block


def _labelled(above: Paragraph, paragraph: Paragraph) -> list[Block]:
    """Join a label such as "Warning:", or "Total" over a lone figure, to the paragraph below it."""
    label = above.text
    if _FIGURE.fullmatch(paragraph.text) and label[-1:].isalpha():
        label += ":"
    if is_lead_in(label) and len(label.split()) <= _MAX_LABEL_WORDS and not SENTENCE_END.search(label[:-1]):
        return [Paragraph(f"{label} {paragraph.text}", paragraph.place)]
    return [above, paragraph]
