"""What the assistant shows when the selector's probability is spread."""

from types import SimpleNamespace

import pytest
import tiny

from chat_mike import Assistant
from modeling_mike import KnowledgeGroundedChatPipeline

FACTS = ["is steel", "holds a litre", "boils fast", "has a lid", "is light", "is blue"]
KETTLE = [f"It {fact}, like every other kettle that we have made since the firm was founded in 1921." for fact in FACTS]
PIECES = [*({"title": "Kettle", "text": text} for text in KETTLE), {"title": "Toaster", "text": "It has two slots."}]


@pytest.fixture(scope="module")
def assistant(encoder):
    model, processor = tiny.build(encoder, selector_type="reading", generator_type="none")
    return Assistant(PIECES, KnowledgeGroundedChatPipeline(model=model, processor=processor))


@pytest.fixture
def script(assistant, monkeypatch):
    """Its `chances` stand in for the model's, by row."""
    script, real = SimpleNamespace(chances={}), KnowledgeGroundedChatPipeline.postprocess

    def postprocess(chat, answers):
        [output] = real(chat, answers)
        for candidate in output["candidates"]:
            candidate["score"] = script.chances.get((candidate["knowledge"] or {}).get("row"), 0)
        output["candidates"].sort(key=lambda candidate: -candidate["score"])
        return [output]

    monkeypatch.setattr(KnowledgeGroundedChatPipeline, "postprocess", postprocess)
    return script


def user(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize(
    ("chances", "shown"),
    [
        ({1: 0.98, 2: 0.01}, [1]),
        ({1: 0.7, 2: 0.3}, [1, 2]),
        ({5: 0.7, 3: 0.3}, [3, 4, 5]),
        ({1: 0.51, 6: 0.49}, [1, 2]),  # In doubt, the answer may well come next.
        ({5: 0.6, 6: 0.4}, [5]),  # under another title
        ({5: 0.3, 4: 0.25, None: 0.45}, [4, 5]),
        ({5: 0.45, None: 0.55}, []),
        ({5: 0.45, 6: 0.33, None: 0.22}, []),  # a guess
    ],
)
def test_likely_neighbours_are_shown_and_a_guess_is_not(assistant, script, chances, shown):
    script.chances = chances
    reply = assistant.reply([user("How fast does the kettle boil?")])
    assert [source["text"] for source in reply["sources"]] == [KETTLE[row] for row in shown]
    assert reply["status"] == ("answered" if shown else "not_covered")


@pytest.mark.parametrize("carries_knowledge", [False, True])
def test_more_goes_on_after_all_that_was_shown(assistant, script, carries_knowledge):
    script.chances = {1: 0.7, 2: 0.3}
    messages = [user("How fast does the kettle boil?")]
    first = assistant.reply(messages)
    knowledge = {"knowledge": first["knowledge"]} if carries_knowledge else {}
    messages += [{"role": "assistant", "content": first["generated_text"], **knowledge}, user("Tell me more.")]
    assert assistant.reply(messages)["generated_text"] == KETTLE[3]


def test_doubt_shows_no_more_than_a_passage(assistant, script):
    many = assistant.extended(
        [{"title": "Urn", "text": f"Urn {number} " + "is very " * 30 + "big."} for number in range(9)]
    )
    script.chances = {len(PIECES): 0.36} | {len(PIECES) + number: 0.08 for number in range(1, 9)}
    assert len(many.reply([user("How big is the urn?")])["sources"]) == 3
