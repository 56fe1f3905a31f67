"""What the assistant shows when the selector's probability is spread."""

from types import SimpleNamespace

import pytest
import tiny

from chat_mike import Assistant
from modeling_mike import KnowledgeGroundedChatPipeline

KETTLE = ["It is steel.", "It holds a litre.", "It boils fast.", "It has a lid.", "It is light.", "It is blue."]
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
        ({1: 0.9, 2: 0.05}, [1]),
        ({1: 0.5, 2: 0.3}, [1, 2]),
        ({2: 0.5, 0: 0.3}, [0, 1, 2]),
        ({1: 0.5, 5: 0.4}, [1]),  # too far
        ({5: 0.5, 6: 0.4}, [5]),  # under another title
        ({1: 0.2, 2: 0.15}, [1, 2]),
        ({1: 0.2, 5: 0.15}, []),  # a guess
    ],
)
def test_likely_neighbours_are_shown_and_a_guess_is_not(assistant, script, chances, shown):
    script.chances = chances
    reply = assistant.reply([user("How fast does the kettle boil?")])
    assert [source["text"] for source in reply["sources"]] == [KETTLE[row] for row in shown]
    assert reply["status"] == ("answered" if shown else "not_covered")


@pytest.mark.parametrize("carries_knowledge", [False, True])
def test_more_goes_on_after_all_that_was_shown(assistant, script, carries_knowledge):
    script.chances = {1: 0.5, 2: 0.3}
    messages = [user("How fast does the kettle boil?")]
    first = assistant.reply(messages)
    knowledge = {"knowledge": first["knowledge"]} if carries_knowledge else {}
    messages += [{"role": "assistant", "content": first["generated_text"], **knowledge}, user("Tell me more.")]
    assert assistant.reply(messages)["generated_text"] == KETTLE[3]
