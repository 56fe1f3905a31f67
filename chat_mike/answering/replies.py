"""What an assistant returns, and its own words for when it has no passage to show."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from modeling_mike.pipeline_mike import Candidate

from ..documents.titles import SEPARATOR
from .intents import Intent

Status = Literal["answered", "unsure", "not_covered", "social"]


class Step(TypedDict):
    number: int  # from 1
    of: int


class Reply(TypedDict):
    status: Status
    generated_text: str
    knowledge: dict[str, Any] | None  # the piece that answers best, or comes closest
    sources: list[dict[str, Any]]  # every piece that the reply draws on
    citations: list[dict[str, Any]]  # the best piece of each passage that it shows
    passages: list[str]  # those passages, in the documents' own words
    step: Step | None  # where the user stands in a walk through a procedure, if one is open
    p_user: float | None
    candidates: list[Candidate]  # the pick first; empty where the selector was not asked
    writer: str | None  # whose words an answer has: "quotation", "generator", "chat model" or "endpoint"
    unchecked: bool  # A writer's words, with the check turned off.
    notice: str | None  # why a judge or a writer had no say


@dataclass
class Stream:
    """A reply's text, a word at a time. The whole was checked before its first word is given."""

    reply: Reply

    def __iter__(self) -> Iterator[str]:
        return iter(re.findall(r"\S+\s*|\s+", self.reply["generated_text"]))


NEAREST_SUBJECTS = 3
SUBJECTS_LISTED = 12
HEADINGS_LISTED = 36  # shared among the subjects

NOTHING_FOUND = "I found nothing on that in the documents."
NOT_SURE = "I'm not sure. This is the closest that I found:"
NO_TROUBLESHOOTING = "I found no troubleshooting for this in the documents. Say what you see, and I will look again."
LAST_STEP = "That was the last step."
READY = "All right. What would you like to know?"
ENDED = "That is all that the document says"
NO_DOCUMENTS = "I have no documents to answer from yet."
INTRODUCTION = "I answer questions from your documents, and say so when I find no answer."
SMALL_TALK = {
    Intent.GREETING: "Hello! Ask me anything about your documents.",
    Intent.THANKS: "You're welcome! Ask away if there is anything else.",
    Intent.PRAISE: "Glad to hear it. What else would you like to know?",
    Intent.FAREWELL: "Goodbye! Come back with more questions any time.",
    Intent.COMPLAINT: "Sorry about that. Try asking in other words, and name the thing that you mean.",
}
WITHDRAWAL = re.compile(r"\s*(?:Note: [^\n]* no longer in force\.\s*)*")
STEP_LABEL = re.compile(r"Step (\d{1,3}) of (\d{1,3})\b")


def citation(source: Mapping[str, Any]) -> str:
    """For example "Kettle > Care (kettle.md, line 12)"."""
    places = [source["source"], *(f"{unit} {source[unit]}" for unit in ("page", "line") if unit in source)]
    where = ", ".join(filter(None, places))
    return f"{source['title']} ({where})" if source["title"] and where else source["title"] or where


def answering_sentences(reply: Reply) -> list[str]:
    """Return what a front should mark: the pick in each passage that has more than that. A step counts whole."""
    is_picked = reply["candidates"] and not STEP_LABEL.match(WITHDRAWAL.sub("", reply["generated_text"], count=1))
    pairs = zip(reply["citations"], reply["passages"], strict=True) if is_picked else ()
    return [piece["text"] for piece, passage in pairs if piece["text"] != passage]


def nothing_found(titles: Iterable[str]) -> str:
    """`titles` are those of the nearest pieces, the nearest first."""
    short_titles = (_shortened(title) for title in titles if title)
    nearest = [f'"{title}"' for title in list(dict.fromkeys(short_titles))[:NEAREST_SUBJECTS]]
    if not nearest:
        return NOTHING_FOUND
    lead = "The nearest subject is" if len(nearest) == 1 else "The nearest subjects are"
    return f"{NOTHING_FOUND} {lead} {_listed(nearest, NEAREST_SUBJECTS)}."


def nothing_on(questions: Sequence[str]) -> str:
    """For those of a message's questions that got no passage."""
    return " ".join(f'I found nothing on "{question}".' for question in questions)


def step_label(number: int, count: int, title: str) -> str:
    """Name a step. A heading such as "To share a file" only repeats the one above it."""
    *outer, heading = _shortened(title).split(SEPARATOR)
    heading = "" if outer and heading.startswith("To ") else re.sub(rf"(?i)^(step )?{number}\b\W*", "", heading)
    named = SEPARATOR.join(filter(None, [*outer, heading]))
    return f"Step {number} of {count}{': ' * bool(named)}{named}"


def withdrawn(source: str) -> str:
    return f"Note: {source} says that it is no longer in force."


def under(heading: str) -> str:
    return f'That stands under "{heading}".'


def showing(corrected: Iterable[tuple[str, str]]) -> str:
    return " ".join(f'Showing "{mended}", not "{typed}".' for typed, mended in corrected)


def no_such_file(name: str) -> str:
    return f'I found no file named "{name}" among the documents.'


def hedge(passages: Sequence[tuple[Mapping[str, Any], str]]) -> str:
    """An unsure reply, from each passage's best piece and its text."""
    parts = [NOT_SURE]
    for number, (piece, text) in enumerate(passages, start=1):
        parts.append(f"[{number}] {citation({**piece, 'title': _shortened(piece['title'])})}\n{text}")
    return "\n\n".join(parts)


def hedged_parts(text: str) -> list[str]:
    """The passages of an unsure reply, each followed by its citation. None for any other reply."""
    parts = re.split(r"\n\n\[\d\] ", text)[1:] if text.startswith(NOT_SURE) else []
    return ["\n".join(reversed(part.split("\n", 1))) for part in parts]


def contents(headings: Sequence[str]) -> str:
    return f"It has parts on {_listed(headings, HEADINGS_LISTED)}." if headings else ""


def ending(subject: str) -> str:
    return f'{ENDED} about "{_shortened(subject)}".' if subject else f"{ENDED}."


def introduction(subjects: Mapping[str, Sequence[str]]) -> str:
    """`subjects` has each document's main headings."""
    if not subjects:
        return INTRODUCTION
    if len(subjects) > SUBJECTS_LISTED or not any(subjects.values()):
        return f"{INTRODUCTION} You can ask about {_listed(list(subjects), SUBJECTS_LISTED)}."
    room = HEADINGS_LISTED // len(subjects)
    lines = (f"- {name}: {_listed(parts, room)}" if parts else f"- {name}" for name, parts in subjects.items())
    return "\n".join([f"{INTRODUCTION} You can ask about:", *lines])


def is_decline(text: str) -> bool:
    return text.lstrip().startswith((NOTHING_FOUND, NO_TROUBLESHOOTING))


def is_small_talk(text: str) -> bool:
    """Whether an earlier reply was one that leaves the conversation where it stood."""
    return text.lstrip().startswith((*SMALL_TALK.values(), READY, INTRODUCTION, ENDED, LAST_STEP, NO_DOCUMENTS))


def ends_walk(text: str) -> bool:
    return text.lstrip().startswith((LAST_STEP, READY, SMALL_TALK[Intent.FAREWELL]))


def _shortened(title: str) -> str:
    return SEPARATOR.join(title.split(SEPARATOR)[-2:])


def _listed(names: Sequence[str], limit: int) -> str:
    *others, last = [*names[:limit], f"{len(names) - limit:,} more"] if len(names) > limit else names
    return f"{', '.join(others)} and {last}" if others else last
