"""Conversations over subjects and codes that differ in little but their names, made from `lookalikes.yaml`.

A reranker prefers a sentence in the question's words, whoever it is about. Here the subject's own sentence often has
other words, or is missing, while a sibling's fits well: ordinary documents have too few such turns to learn from.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import yaml

from .stored import Json

PER_FAMILY, PER_TABLE = 14, 6  # conversations
TURNS = 5
SWITCHES = ("And {it}?", "What about {it}?", "no, I meant {it}", "sorry i mean {it}")
STATED_SHARE = 0.75  # of a subject's facts, and of the codes that are asked about


def lookalikes(seed: int) -> Iterator[Json]:
    templates = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    random = Random(seed)
    made = [about_siblings(family, random) for family in templates["families"] for _ in range(PER_FAMILY)]
    made += [about_codes(table, random) for table in templates["tables"] for _ in range(PER_TABLE)]
    return (conversation | {"id": f"lookalikes-{seed}-{number}"} for number, conversation in enumerate(made))


def about_siblings(family: Json, random: Random) -> Json:
    """A subject is named, and then asked about by pronoun, until the user turns to a sibling, which may be absent."""
    (stranger, *subjects), facts = random.sample(family["subjects"], random.randint(2, 5)), family["facts"]
    outer_heading, verb = random.choice(["", "", "Guide > "]), family.get("verb", "is")
    knowledge: dict[tuple[str, int | None], Json] = {}
    for subject in subjects:
        title = outer_heading + capitalized(subject.removeprefix("the "))
        knowledge[subject, None] = {
            "title": title,
            "text": capitalized(f"{subject} {verb} {random.choice(family['is'])}."),
        }
        for fact in random.sample(range(len(facts)), round(STATED_SHARE * len(facts))):
            knowledge[subject, fact] = {"title": title, "text": filled(random.choice(facts[fact]["says"]), random)}

    subject = random.choice([*subjects, stranger])
    turns = [turn(knowledge, "plain", f"Tell me about {subject}.", (subject, None))] if random.random() < 0.5 else []
    for fact in random.sample(range(len(facts)), TURNS - 1):
        kind, it = ("pronoun", family.get("pronoun", "it")) if turns else ("plain", subject)
        turns.append(turn(knowledge, kind, random.choice(facts[fact]["asks"]).format(it=it), (subject, fact)))
        sibling = random.choice([*subjects, stranger])
        if sibling != subject and random.random() < 0.4:
            subject = sibling
            switch = random.choice([*SWITCHES, *facts[fact]["asks"]]).format(it=subject)
            turns.append(turn(knowledge, "elliptical", switch, (subject, fact)))
        elif random.random() < 0.1:
            turns.append(
                turn(knowledge, "again", random.choice(facts[fact]["asks"]).format(it=subject), (subject, fact))
            )
    return {"knowledge": list(knowledge.values()), "turns": turns}


def about_codes(table: Json, random: Random) -> Json:
    keys = sorted({filled(table["key"], random) for _ in range(random.randint(15, 80))})
    listed = [key for key in keys if random.random() < STATED_SHARE]
    knowledge = {key: {"title": table["title"], "text": filled(table["row"], random).format(key=key)} for key in listed}
    questions = {key: random.choice(table["asks"]).format(key=key) for key in random.sample(keys, TURNS)}
    turns = [turn(knowledge, "plain", question, key) for key, question in questions.items()]
    return {"knowledge": list(knowledge.values()), "turns": turns}


def turn(knowledge: dict[Any, Json], kind: str, utterance: str, key: object) -> Json:
    if key not in knowledge:
        return {"utterance": utterance, "gold": [], "kind": "near_miss"}
    gold = list(knowledge).index(key)
    return {"utterance": utterance, "response": knowledge[key]["text"], "gold": [gold], "kind": kind}


def filled(template: str, random: Random) -> str:
    return re.sub("#", lambda _: str(random.randint(1, 9)), template)


def capitalized(text: str) -> str:
    return text[0].upper() + text[1:]
