"""Conversations in which someone is led through a recipe, a step at a time, made from `procedures.yaml`.

People who ask about manuals seldom hand over the lead, so the system selector and the gate would have few turns to
learn from without these.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import yaml

from modeling_mike.english import content_words, stems

Json = dict[str, Any]

TEMPLATES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
PER_RECIPE = 3  # conversations
INTERRUPTED_SHARE = 0.4  # of the steps


def procedures(name: str, knowledge: Sequence[Json]) -> Iterator[Json]:
    """Each title is a recipe. Its steps end in a full stop, and its ingredients do not."""
    random = Random(name)
    for title in dict.fromkeys(sentence["title"] for sentence in knowledge):
        own = {row: sentence["text"] for row, sentence in enumerate(knowledge) if sentence["title"] == title}
        for number in range(PER_RECIPE):
            topic = title if number else None
            turns = [
                {"utterance": said, "gold": gold, "response": own[gold[0]] if gold else None}
                for said, gold in walk_through(own, "it" if topic else title.lower(), random)
            ]
            yield {"id": f"{name}-{title}-{number}", "topic": topic, "knowledge": list(knowledge), "turns": turns}


def walk_through(recipe: dict[int, str], dish: str, random: Random) -> Iterator[tuple[str, list[int]]]:
    steps = [row for row, text in recipe.items() if text.endswith(".")]
    ingredients = {row: content_words(text.partition(",")[0])[-1] for row, text in recipe.items() if row not in steps}

    def say(*kinds: str, thing: str = "") -> str:
        return " ".join(filter(None, (random.choice(TEMPLATES[kind]) for kind in kinds))).format(thing=thing)

    yield say("start", thing=dish), steps[:1]
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        used = [row for row, thing in ingredients.items() if stems(thing) & stems(recipe[step])]
        while random.random() < INTERRUPTED_SHARE:
            questions = [(say("ok", "again"), [step]), (say("ok", "unanswered"), [])]
            questions += [(say("ok", "amount", thing=ingredients[row]), [row]) for row in used[:3]]
            questions += [(say("ok", kind), [step]) for kind in ("minutes", "degrees") if kind in recipe[step]]
            yield random.choice(questions + questions[:1])
        if following is None:
            yield say("end"), []
        elif waited := re.search(r"\d+ minutes", recipe[step]):
            yield say("ok", "waited", "next", thing=waited[0]), [following]
        else:
            done = "done_with" if used and random.random() < 1 / 2 else "done"
            yield say("ok", done, "next", thing=ingredients[used[-1]] if used else ""), [following]
