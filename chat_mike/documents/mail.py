"""A reply may correct an earlier mail, so nothing of that mail is shown without the reply."""

import re
import textwrap
from collections import defaultdict
from datetime import timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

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
_SENT = r"(?:Date|Sent|Gesendet) ?: "
_FORWARDED = r"(?i:-+ ?(?:original message|forwarded message|ursprüngliche nachricht) ?-+|begin forwarded message:)"
_PRINTED = r".{0,80}@\S+\s.{6,30}\d{4} at \d\d?:\d\d(?:\s?[AP]M)?(?:$|\s+To: )"  # As Gmail heads each mail.
_HEADER = re.compile(rf"{_FORWARDED}|{_PRINTED}|{_FROM}|{_SENT}|(?:To|An|Cc|Subject|Betreff): |From \S+@")
_SUBJECT = re.compile(r"(?:Subject|Betreff):((?i:\s*(?:re|aw|fwd?|wg):)*)([^\n\u2028]*)")
_DATE = re.compile(
    rf"(?:{_SENT}|^On |@\S{{1,99}} )([^:\n]{{0,30}}?\d{{4}}[-\d]*(?:,?(?: at)? \d\d?:\d\d(?:\s?[AP]M)?)?)"
)
QUOTATION_START = re.compile(rf"{_FORWARDED}|On .{{3,200}}(?: wrote:|@\S+>)$")
_LONGEST_REPLIES = 600  # Characters, of all the later mails together.
_IN_REPLY = "\nIn reply to this earlier mail:\n"


class _Mail(NamedTuple):
    section: Section
    date: str = ""
    subject: str = ""
    is_reply: bool = False


def with_replies(blocks: list[Block], later: str = "") -> list[Block]:
    """Name each mail by what was said in reply. A reader gives a marked quotation as a "reply" section with no name."""
    mails = _mails(blocks)
    if len(mails) == 1 and not any(map(_is_quotation, blocks)):
        return blocks
    for thread in _threads(mails):
        said = later
        for section, *_ in thread:
            section.name, said = said, _with_reply(said, section.blocks)
            for quoted in (block for block in section.blocks if isinstance(block, Section) and _is_quotation(block)):
                quoted.name, quoted.blocks = said, with_replies(quoted.blocks, said)
    return [block for section, *_ in mails for block in (section.blocks if section.name == later else [section])]


def is_attribution(blocks: list[Block]) -> bool:
    return bool(_ATTRIBUTION.match(tidy(" ".join(texts_of(blocks)))))


def _mails(blocks: list[Block]) -> list[_Mail]:
    """Part the blocks at each mail's header. A lone header that does not open with its sender is a memo's."""
    mails = [_Mail(Section("reply", "", []))]
    runs = [list(run) for _, run in groupby(blocks, key=_is_header)]
    headers = ["\n".join(texts_of(run)) if _is_header(run[0]) else "" for run in runs]
    is_thread = sum(bool(_SUBJECT.search(header)) for header in headers) > 1
    for header, (run, following) in zip(headers, pairwise([*runs, []]), strict=True):
        subject, date = _SUBJECT.search(header), _DATE.search(header)
        has_fields = subject and re.search(_SENT, header) and (re.search if is_thread else re.match)(_FROM, header)
        is_unmarked = "@" in header and is_attribution(run[-1:]) and not any(map(_is_quotation, following[:1]))
        if has_fields or is_unmarked or re.match(f"{_FORWARDED}|{_PRINTED}", header):
            replies, name = subject.groups() if subject else ("", "")
            mails.append(_Mail(Section("reply", "", []), date[1] if date else "", tidy(name), bool(replies)))
        mails[-1].section.blocks.extend(run)
    return mails


def _threads(mails: list[_Mail]) -> list[list[_Mail]]:
    """Put the newest mail first. Mails that come oldest first may be a whole folder's, so subjects are kept apart."""
    opening, *headed = mails
    if len(headed) < 2 or not _is_earlier(headed[0], headed[-1]):
        return [mails]
    threads = defaultdict(list)
    for mail in reversed(headed):
        threads[mail.subject].append(mail)
    return [[opening], *threads.values()]


def _is_earlier(first: _Mail, last: _Mail) -> bool:
    """Compare two mails by their "Re:", or their dates. "01/03" is read in the way that brings the two nearer."""
    if first.subject == last.subject and first.is_reply != last.is_reply:
        return last.is_reply
    try:
        spans = [parse(last.date, dayfirst=way) - parse(first.date, dayfirst=way) for way in (False, True)]
    except (ValueError, OverflowError, TypeError):
        return False
    return min(spans, key=abs) > timedelta()


def _with_reply(later: str, mail: list[Block]) -> str:
    """Add a mail's own words to those of the later mails, as far as there is room."""
    own = [block for block in mail if not (isinstance(block, Heading) or _is_quotation(block) or _is_header(block))]
    if CUT_SHORT.strip() in later or not (said := tidy(" ".join(texts_of(own)))):
        return later
    if (room := _LONGEST_REPLIES - len(later)) < len(CUT_SHORT):
        return later + CUT_SHORT.strip() + _IN_REPLY
    return later + textwrap.shorten(said[: 2 * room], room, placeholder=CUT_SHORT) + _IN_REPLY


def _is_header(block: Block) -> bool:
    return isinstance(block, Paragraph) and bool(_HEADER.match(block.text) or _ATTRIBUTION.match(block.text))


def _is_quotation(block: Block) -> bool:
    return isinstance(block, Section) and block.role == "reply"
