"""A reply may correct the mail that it quotes, so nothing of that mail is shown without the reply."""

import re
import textwrap
from collections import defaultdict
from datetime import timedelta
from itertools import zip_longest

from dateutil.parser import parse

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
_PRINTED = r".{0,80}@\S+\s(?P<date>.{6,30}\d{4} at \d\d?:\d\d(?:\s?[AP]M)?)"  # As Gmail heads each mail.
_HEADER = re.compile(rf"{_FORWARDED}|{_FROM}|{_PRINTED}|(?:To|Cc|Date|Sent|Subject): ")
# Outlook marks no quotation: all that follows these lines is another mail.
_NEXT_MAIL = re.compile(
    rf"(?s){_FORWARDED}|{_PRINTED}(?:\s+To: |$)|{_FROM}(?=.{{1,300}}\s(?:Sent|Date|Gesendet) ?: (?P<sent>[^\n\u2028]*))"
    r".{1,900}\s(?:Subject|Betreff):(?P<re>(?i:\s*(?:re|aw|fwd?|wg):)*)(?P<subject>[^\n\u2028]*)"
)
QUOTATION_START = re.compile(rf"{_FORWARDED}|On .{{3,200}}(?: wrote:|@\S+>)$")
_LONGEST_REPLIES = 600  # Characters, of all the later mails together.
_IN_REPLY = "\nIn reply to this earlier mail:\n"


def with_replies(blocks: list[Block], later: str = "") -> list[Block]:
    """Name each mail by what was said in reply. A reader gives a marked quotation as a "reply" section with no name."""
    mails = [Section("reply", "", [])]
    for block, following in zip_longest(blocks, blocks[1:]):
        text = block.text if isinstance(block, Paragraph) else ""
        if _NEXT_MAIL.match(text) or ("@" in text and _ATTRIBUTION.match(text) and not _is_quotation(following)):
            mails.append(Section("reply", "", []))
        mails[-1].blocks.append(block)
    if len(mails) == 1 and not any(map(_is_quotation, blocks)):
        return blocks
    for thread in _threads(mails):
        said = later
        for mail in thread:
            mail.name, said = said, _with_reply(said, mail.blocks)
            for quotation in (block for block in mail.blocks if isinstance(block, Section) and _is_quotation(block)):
                quotation.name, quotation.blocks = said, with_replies(quotation.blocks, said)
    return [block for mail in mails for block in ([mail] if mail.name not in ("", later) else mail.blocks)]


def _threads(mails: list[Section]) -> list[list[Section]]:
    """Put the newest mail first. Mails that come oldest first may be a whole folder's, so subjects are kept apart."""
    headers = [found for mail in mails[1:] if (found := _NEXT_MAIL.match(next(texts_of(mail.blocks))))]
    if not (len(headers) == len(mails) - 1 > 1 and _is_earlier(headers[0], headers[-1])):
        return [mails]
    threads = defaultdict(list)
    for mail, header in zip(reversed(mails), reversed(headers), strict=False):
        threads[tidy(header["subject"] or "")].append(mail)
    return [mails[:1], *threads.values()]


def _is_earlier(first: re.Match[str], last: re.Match[str]) -> bool:
    """Compare two mails by their "Re:", or their dates. "01/03" is read in the way that brings the two nearer."""
    if tidy(first["subject"] or "") == tidy(last["subject"] or "") and bool(first["re"]) != bool(last["re"]):
        return not first["re"]
    try:
        dates = [header["sent"] or header["date"] or "" for header in (first, last)]
        readings = ([parse(date, dayfirst=way, ignoretz=True) for date in dates] for way in (False, True))
        return min((end - start for start, end in readings), key=abs) > timedelta()
    except (ValueError, OverflowError):
        return False


def _with_reply(later: str, mail: list[Block]) -> str:
    """Add a mail's own words to those of the later mails, as far as there is room."""
    own = (block for block in mail if not (isinstance(block, Heading) or _is_quotation(block)))
    said = tidy(" ".join(text for text in texts_of(list(own)) if not (_HEADER.match(text) or _ATTRIBUTION.match(text))))
    if not said or CUT_SHORT.strip() in later:
        return later
    room = max(_LONGEST_REPLIES - len(later.replace(_IN_REPLY, "")), len(CUT_SHORT))
    return later + textwrap.shorten(said[: 2 * room], room, placeholder=CUT_SHORT) + _IN_REPLY


def is_attribution(blocks: list[Block]) -> bool:
    return bool(_ATTRIBUTION.match(tidy(" ".join(texts_of(blocks)))))


def _is_quotation(block: Block | None) -> bool:
    return isinstance(block, Section) and block.role == "reply"
