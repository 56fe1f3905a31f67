"""A reply may correct the mail that it quotes, so nothing of that mail is shown without the reply."""

import re
import textwrap

from .blocks import Block, Heading, Paragraph, Section, texts_of
from .gaps import CUT_SHORT
from .prose import tidy

# The line above a quotation, which mail programs word in the writer's language.
_ATTRIBUTION = re.compile(
    r"(?s)(?:On|Am|Le|El|Il|Op) .{3,200}?\s(?:wrote|a écrit ?|escribió|ha scritto|(?:schrieb|schreef)\s.{1,120}):$"
    r"|.{1,80}@.{1,80} (?:wrote|writes):$"
)
_FROM = r"(?:From|Von|De|Van) ?: "
_FORWARDED = r"(?i:-+ ?(?:original message|forwarded message|ursprüngliche nachricht) ?-+|begin forwarded message:)"
_HEADER = re.compile(rf"{_FORWARDED}|{_FROM}|(?:To|Cc|Date|Sent|Subject): ")
# Outlook marks no quotation: all that follows these lines is the earlier mail.
_EARLIER = re.compile(
    rf"(?s){_FORWARDED}|{_FROM}(?=.{{1,300}}\s(?:Sent|Date|Gesendet) ?: ).{{1,900}}\s(?:Subject|Betreff):"
)
QUOTATION_START = re.compile(rf"{_FORWARDED}|On .{{3,200}}(?: wrote:|@\S+>)$")
_LONGEST_REPLIES = 600  # Characters, of all the later mails together.


def with_replies(blocks: list[Block], room: int = _LONGEST_REPLIES) -> list[Block]:
    """Name each quotation by what was said in reply. A reader gives a marked one as a "reply" section with no name."""
    own: list[Block] = []
    for number, block in enumerate(blocks):
        text = block.text if isinstance(block, Paragraph) else ""
        is_marked = any(map(_is_quotation, blocks[number + 1 : number + 2]))
        if own and room > 0 and (_EARLIER.match(text) or ("@" in text and _ATTRIBUTION.match(text) and not is_marked)):
            blocks = [*blocks[:number], Section("reply", "", blocks[number:])]
            break
        if not (isinstance(block, Heading) or _is_quotation(block) or _HEADER.match(text) or _ATTRIBUTION.match(text)):
            own.append(block)
    quotations = [block for block in blocks if isinstance(block, Section) and _is_quotation(block)]
    said = tidy(" ".join(texts_of(own))) if quotations and room > 0 else ""
    shown = textwrap.shorten(said[: 2 * room], max(room, len(CUT_SHORT)), placeholder=CUT_SHORT)
    for quotation in quotations:
        quotation.name = shown and f"{shown}\nIn reply to this earlier mail:\n"
        quotation.blocks = with_replies(quotation.blocks, room - len(said))
    return blocks


def is_attribution(blocks: list[Block]) -> bool:
    return bool(_ATTRIBUTION.match(tidy(" ".join(texts_of(blocks)))))


def _is_quotation(block: Block) -> bool:
    return isinstance(block, Section) and block.role == "reply"
