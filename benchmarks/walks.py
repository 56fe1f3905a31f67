"""Lead a scripted user through the procedures of manuals that the model never saw, with the gate and without it.

    PYTHONPATH=. python benchmarks/walks.py --split test

The user's wordings are kept from training too. A turn is right if it shows the wanted step, or ends the walk when no
step is left. A walk is finished if all its turns are right. Side questions are played and not scored.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from bundling import walks
from bundling.manuals import SPLITS, fetch
from bundling.wordings import Speaker
from chat_mike import Assistant
from chat_mike.answering.replies import LAST_STEP

MOST_PROCEDURES = 20  # in one manual
SCRIPTS = 3  # for each procedure. With one, the luck of the wordings moves a score by ten points.


def play(assistant: Assistant, script: Iterator[walks.Said]) -> Iterator[tuple[walks.Said, bool]]:
    messages = []
    for said in script:
        messages.append({"role": "user", "content": said.message})
        reply = assistant.reply(messages)
        messages.append({"role": "assistant", "content": reply["generated_text"]})
        if said.place:
            is_the_step = reply["step"] == {"number": said.place.step + 1, "of": len(said.place.steps)}
            yield said, is_the_step and reply["knowledge"] == assistant.index.cited(said.place.rows[0])
        elif said.kind not in ("aside", "trouble"):
            yield said, reply["generated_text"] == LAST_STEP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--split", choices=["validation", "test"], required=True)
    parser.add_argument("--downloads", type=Path, default=Path("build-bundled/manuals"))
    args = parser.parse_args()

    empty = Assistant()
    manuals = {name: empty.extended(fetch(name, each, args.downloads)) for name, each in SPLITS[args.split].items()}
    for system in ("with the gate", "with both selectors weighed alike"):
        played = []
        for name, assistant in manuals.items():
            index, found = assistant.index, list(walks.procedures(assistant.index).items())
            for task, steps in Random(name).sample(found, min(MOST_PROCEDURES, len(found))):
                user = walks.subjects(index), Speaker(task, args.split)
                played += [list(play(assistant, walks.walk(index, task, steps, *user))) for _ in range(SCRIPTS)]
        turns = [is_right for walk in played for _, is_right in walk]
        finished = sum(all(is_right for _, is_right in walk) for walk in played)
        first_faults = Counter(next((said.kind for said, is_right in walk if not is_right), None) for walk in played)
        print(f"{system}: {sum(turns) / len(turns):.1%} of {len(turns)} turns right,", end=" ")
        print(f"{finished / len(played):.1%} of {len(played)} walks finished. First faults: {dict(first_faults)}")
        empty.model.selector.register_module("student", None)


if __name__ == "__main__":
    main()
