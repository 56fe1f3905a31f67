"""Walks, and "tell me more". The model is a fake that follows the signposts; test_bundled.py has the real one."""

import pytest
import talking
import tiny

from chat_mike import Assistant
from chat_mike.answering import history, replies
from chat_mike.answering.procedures import named_step
from chat_mike.answering.ranking import Ranker, Ranking, Scored

CASES = tiny.ROOT / "tests" / "cases"
MANUAL = """# Backups

## Restoring

Warning: this wipes the disk. Copy your files first.

To restore a backup:

1. Open the app.
2. Choose a source:
   1. Pick a disk.
   2. Pick a date.
3. Run this:

   ```
   restore --all
   ```

It takes an hour.

4. Click Save.

Caution: do not unplug it.

Your files are back.

## Erasing

1. Open the app.
2. Choose Erase.
3. Confirm.
4. Click Save.

## Warranty

The warranty lasts three years.

## Troubleshooting

If restoring fails, try another cable.
"""


@pytest.fixture(scope="module")
def empty(encoder):
    return Assistant(model=talking.thresholded(encoder))


@pytest.fixture
def talk(empty, monkeypatch, tmp_path):
    talk = talking.talk_to(empty, monkeypatch)
    talk.read = lambda text: ((tmp_path / "manual.md").write_text(text), talk.over(tmp_path / "manual.md"))
    talk.text = lambda *said: talk.say(*said)["generated_text"]
    talk.read(MANUAL)
    return talk


def start(talk):
    return talk.say("Walk me through restoring", {"Pick a date": 0.4, "wipes": 0.3})


def test_each_step_comes_alone_with_its_sub_steps_code_and_warnings(talk):
    steps = [start(talk), talk.say("ok"), talk.say("great"), talk.say("next")]
    assert [(each["status"], each["step"]) for each in steps] == [
        ("answered", {"number": n, "of": 4}) for n in (1, 2, 3, 4)
    ]
    labels, texts = zip(*(each["generated_text"].split("\n\n", 1) for each in steps), strict=True)
    assert labels == tuple(f"Step {number} of 4: Backups > Restoring" for number in (1, 2, 3, 4))
    assert texts == (
        "Warning: this wipes the disk. Copy your files first.\n\nTo restore a backup:\nOpen the app.",
        "Choose a source:\n   1. Pick a disk.\n   2. Pick a date.",
        "Run this:\n```\nrestore --all\n```\nIt takes an hour.",
        "Click Save.\n\nCaution: do not unplug it.",
    )
    assert not any(map(replies.answering_sentences, steps))


def test_a_walk_stops_at_its_end_and_can_still_go_back(talk):
    start(talk)
    assert talk.say("skip to step 4")["step"]["number"] == 4
    for _ in range(2):
        reply = talk.say("next")
        assert (reply["generated_text"], reply["sources"], reply["step"]) == (replies.LAST_STEP, [], None)
    assert talk.text("back").startswith("Step 3 of 4")


def test_the_gate_can_end_a_walk_at_what_looks_like_a_question(talk, monkeypatch):
    start(talk), talk.say("skip to step 4")
    monkeypatch.setattr(Ranker, "__call__", lambda *_: Ranking([Scored(None, 1, 1, 1)], p_user=0.1))
    assert talk.text("And what then?") == replies.LAST_STEP


def test_side_questions_do_not_move_the_place_even_if_they_show_another_list(talk):
    start(talk)
    for _ in range(3):
        assert talk.say("How long is the warranty?", {"three years": 0.99})["step"] == {"number": 1, "of": 4}
        assert "Confirm" in talk.text("How do I erase?", {"Choose Erase": 0.99})
    talk.say("Thanks!")
    assert talk.text("next").startswith("Step 2 of 4: Backups > Restoring")


def test_again_this_step_and_back(talk):
    first, second = start(talk)["generated_text"], talk.text("next")
    assert talk.text("again") == second
    aside = talk.text("How long is the warranty?", {"three years": 0.99})
    assert [talk.text(said) for said in ("again", "where was I", "back", "back", "next")] == [
        aside,
        second,
        first,
        first,
        second,
    ]


def test_a_number_says_which_step_to_go_back_to(talk):
    start(talk), talk.say("skip to 4")
    assert talk.text("back to the second step").startswith("Step 2 of 4")


def test_starting_another_procedure_moves_the_place_though_its_first_step_is_the_same(talk):
    start(talk)
    talk.say("Walk me through erasing", {"Choose Erase": 0.9})
    talk.messages[-1]["content"] += "\n\nSource: Backups > Erasing (manual.md, line 29)"
    assert talk.text("next").endswith("Choose Erase.")


def test_a_client_may_send_only_the_last_reply(talk):
    start(talk), talk.say("next")
    del talk.messages[:2]
    assert talk.text("next").startswith("Step 3 of 4")


def test_stopping_closes_the_walk(talk):
    start(talk)
    assert [(each["status"], each["step"]) for each in (talk.say("stop"), talk.say("ok"))] == [("social", None)] * 2


def test_how_do_i_gets_the_whole_list_and_that_was_all(talk):
    reply = talk.say("How do I erase?", {"Choose Erase": 0.99})
    assert ("1. Open the app" in reply["generated_text"], "4. Click" in reply["generated_text"], reply["step"]) == (
        True,
        True,
        None,
    )
    assert [talk.text("next"), talk.text("ok")] == [replies.LAST_STEP, replies.READY]
    assert talk.text("skip to the start").startswith("Step 1 of 4: Backups > Erasing")


def test_a_list_too_long_for_one_reply_comes_a_step_at_a_time(talk):
    talk.read("# Shelf\n\n" + "".join(f"{n}. Fit part P{n}, {'slowly and ' * 12}with care.\n" for n in range(1, 10)))
    assert talk.say("How do I build it?", {"P1,": 0.9})["step"] == {"number": 1, "of": 9}


def test_headings_that_are_steps_are_walked_from_the_first(talk):
    talk.over(CASES / "leading" / "printer.md")
    reply = talk.say("How do I connect it?", {"office network": 0.4, "status sheet": 0.3})
    assert reply["generated_text"].startswith("Step 1 of 4: Connecting to the network > Find the address\n\nPrint")
    assert talk.text("ok").endswith("Type the address into a browser.")


@pytest.mark.parametrize(("message", "text"), [("Next?", "Boil it."), ("Tell me more.", "Any water will do.")])
def test_next_goes_to_the_next_numbered_heading_and_more_stays(talk, message, text):
    steps = [("1. Fill", "Fill it."), ("1. Fill", "Any water will do."), ("2. Boil", "Boil it.")]
    talk.over([{"title": f"Tea > {heading}", "text": said} for heading, said in steps])
    assert talk.text("How do I start?", {"Fill it": 0.99}) == "Fill it."
    assert talk.say(message)["passages"] == [text]


def test_a_failure_gets_troubleshooting_or_none_but_never_the_same_steps(talk):
    start(talk)
    assert talk.text("It failed", {"another cable": 0.9}) == "If restoring fails, try another cable."
    for chances in ({}, {"wipes": 0.99}):
        reply = talk.say("It failed", chances)
        assert (reply["status"], reply["generated_text"]) == ("not_covered", replies.NO_TROUBLESHOOTING)
    assert talk.text("next").startswith("Step 2")


def test_tell_me_more_goes_on_past_small_talk_and_then_back_until_all_was_shown(talk):
    talk.over(CASES / "answers" / "curie-and-amazon.md")
    talk.say("Who discovered radium?", {"radium": 0.99})
    assert "Nobel" in talk.text("Tell me more.")
    talk.say("Thanks!")
    assert "1934" in talk.text("Tell me more")
    went_back = [talk.text("Tell me more.") for _ in range(3)]
    assert [word in text for word, text in zip(("physicist", "Warsaw", "Paris"), went_back, strict=True)] == [True] * 3
    for _ in range(2):
        reply = talk.say("Tell me more.")
        assert (reply["status"], reply["sources"]) == ("not_covered", [])
        assert 'all that the document says about "Marie Curie"' in reply["generated_text"]


def test_tell_me_more_goes_on_after_all_that_was_shown(talk):
    talk.over(CASES / "answers" / "pumpctl.md")
    talk.say("How do I set up a new pump?", {"Plug the pump": 0.99})
    assert talk.text("Tell me more.") == "Allowed\n- Rain water\n- Tap water"


def test_going_back_brings_what_a_sentence_leans_on(talk):
    talk.read("# IT\n\nThe password is on the wall. It changes every quarter.\n\nLaptops last four years.")
    talk.say("Where is the password?", {"wall": 0.99}), talk.say("And laptops?", {"Laptops": 0.99})
    assert talk.text("Tell me more") == "The password is on the wall. It changes every quarter."


def test_a_reply_is_traced_only_once(talk, monkeypatch):
    traced, recover = [], history._recovered
    monkeypatch.setattr(history, "_recovered", lambda *given: traced.append(given) or recover(*given))
    start(talk), talk.say("next"), talk.say("next"), talk.say("next")
    assert len(traced) == 3


@pytest.mark.parametrize(
    ("message", "step"), [("go to Step 12", 11), ("the third one", 2), ("step two please", 1), ("#4", 3), ("slowly", 0)]
)
def test_a_step_is_named_by_its_number(message, step):
    assert named_step(message) == step
