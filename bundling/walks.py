"""Users who hand over the lead: through a manual's procedures, or just by asking for more.

What each message should get follows from the documents' structure, so these turns have initiative labels.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from chat_mike.answering.leading import place_of, step_turn
from chat_mike.answering.procedures import Place, Steps, is_called_steps, procedures_at, rows_about
from chat_mike.answering.ranking import Question, Turn, last_answered
from chat_mike.checking.labelling import Labeller
from chat_mike.documents.titles import SEPARATOR
from chat_mike.retrieval.index import Index
from modeling_mike.features_leading import Move

from .wordings import MOVES, Speaker

STEPS, HEADING_WORDS = range(2, 13), range(1, 11)
# How often each kind of message follows a step.
IN_A_WALK = {
    "next": 7,
    "done": 5,
    "acknowledges": 3,
    "done_echo": 1,
    "aside": 4,
    "again": 1,
    "this_step": 1,
    "back": 2,
    "numbered": 0.5,
    "trouble": 1,
    "more": 0.3,
}
AFTER_AN_ANSWER = {"more": 6, "next": 2, "acknowledges": 2, "more_about": 3, "trouble": 0.5}


class Said(NamedTuple):
    kind: str  # of wording
    message: str
    rows: Sequence[int] = ()  # that answer it, if it asks for something by name
    place: Place | None = None  # the step that it should get


def procedures(index: Index) -> dict[str, Steps]:
    """Return the procedures that a heading names beyond doubt, by that heading."""
    found = {steps[0][0]: steps for rows in index.sections.values() for steps in _of_section(index, rows)}
    names = {first: _name(index, steps) for first, steps in found.items()}
    uses = Counter(names.values())
    named = {name: found[first] for first, name in names.items() if uses[name] == 1}
    return {name: steps for name, steps in named.items() if len(steps) in STEPS and len(name.split()) in HEADING_WORDS}


def subjects(index: Index) -> dict[str, list[int]]:
    """Return each short heading that stands only once, with the rows that open its section."""
    uses = Counter(index.heading(rows[0]) for rows in index.sections.values())
    firsts = {index.heading(rows[0]): rows[0] for rows in index.sections.values()}
    plain = (
        name for name in firsts if uses[name] == 1 and 0 < len(name.split()) < 7 and name.replace(" ", "").isalpha()
    )
    return {name.lower(): sorted(index.shown_with(firsts[name]), key=lambda row: row != firsts[name]) for name in plain}


def walk(index: Index, task: str, steps: Steps, asides: dict[str, list[int]], speaker: Speaker) -> Iterator[Said]:
    """Ask to be led through the steps, with interruptions, until past the last."""
    place, task = Place(steps, 0), task[0].lower() + task[1:]
    own = rows_about(index, steps)
    asides = {name: rows for name, rows in asides.items() if rows[0] not in own}
    yield Said("stepwise", speaker.say("stepwise", task=task), own, place)
    while True:
        [kind], step = speaker.choices(list(IN_A_WALK), list(IN_A_WALK.values())), place.step
        if kind == "aside" and asides:
            subject = speaker.choice(list(asides))
            yield Said(kind, speaker.say(kind, subject=subject), asides[subject])
        if kind == "aside":
            kind = speaker.choice(["resume", "resume", "next"])
        wanted = {"again": step, "this_step": step, "back": max(step - 1, 0), "numbered": speaker.randrange(len(steps))}
        opening = " ".join(index.pieces[place.rows[0]]["text"].split()[:5])
        message = speaker.say(kind, step=opening, n=wanted["numbered"] + 1)
        if kind == "trouble":
            yield Said(kind, message)
            yield Said("this_step", speaker.say("this_step"), place=place)
        elif wanted.get(kind, step + 1) == len(steps):
            yield Said(kind, message)
            return
        else:
            yield Said(kind, message, place=(place := Place(steps, wanted.get(kind, step + 1))))


def all_at_once(index: Index, task: str, steps: Steps, speaker: Speaker) -> Iterator[Said]:
    """Ask for a whole procedure, and then for what follows it, or to take it slowly after all."""
    first = Place(steps, 0)
    yield Said(
        "whole", speaker.say("whole", task=task.lower()), first.rows, first if is_called_steps(index, steps) else None
    )
    kind = speaker.choice(["next", "done", "trouble", "acknowledges", "stepwise_this"])
    yield Said(kind, speaker.say(kind), place=first if kind == "stepwise_this" else None)


def browse(subjects: dict[str, list[int]], speaker: Speaker) -> Iterator[Said]:
    """Ask about a subject, and then for more, or about another. Now and then a user says "next" before anything."""
    names = speaker.sample(list(subjects), len(subjects))
    kinds = speaker.choices(list(AFTER_AN_ANSWER), list(AFTER_AN_ANSWER.values()), k=6)
    for kind in kinds[:1] if speaker.random() < 0.1 else ["more_about", *kinds]:
        if kind != "more_about":
            yield Said(kind, speaker.say(kind))
        elif names:
            yield Said(kind, speaker.say(kind, subject=names[-1]), subjects[names.pop()])


def labelled(script: Iterator[Said], labeller: Labeller) -> Iterator[tuple[Question, Sequence[int]]]:
    """Play a script with every reply right, and yield each turn with its gold."""
    history: list[Turn] = []
    for said in script:
        move = MOVES[said.kind]
        question = labeller.interpreter.question(said.message, history, "", move)
        gold = said.rows or (said.place.rows[:1] if said.place else _way_on(labeller.index, question, history))
        yield question, gold
        if said.place:
            history.append(step_turn(said.message, said.place))
        elif gold or move == Move.STUCK:
            history.append(labeller.showing(said.message, gold[:1], history))


def _way_on(index: Index, question: Question, history: Sequence[Turn]) -> list[int]:
    """ "More" goes on through the document and then back for what it skipped. "Next" stops with the section."""
    marks, last, place = question.signposts, last_answered(history), place_of(history)
    if not last or last.pick is None or question.move not in (Move.NEXT, Move.MORE, Move.ACKNOWLEDGES):
        return []
    if place and "step_after" in marks:
        return list(marks["step_after"])
    if question.move == Move.MORE:
        return list(marks["onward"] or marks["skipped"])
    return [row for row in marks["onward"] if question.move == Move.NEXT and row in index.section(last.pick)]


def _of_section(index: Index, rows: Sequence[int]) -> Iterator[Steps]:
    openings = [row for row in rows if index.pieces[row].get("prefix") == "\n1. "]
    yield from (steps for row in openings for steps in procedures_at(index, row)[:1])
    yield from (steps for steps in procedures_at(index, rows[0])[-1:] if is_called_steps(index, steps))


def _name(index: Index, steps: Steps) -> str:
    headings = index.pieces[steps[0][0]]["title"].split(SEPARATOR)
    is_inner = is_called_steps(index, steps) or headings[-1].startswith("To ")
    return headings[-2] if is_inner and len(headings) > 1 else headings[-1]
