"""What is shown with a picked piece, and what a selector reads of it."""

import json
import random

import pytest

from chat_mike.documents import as_piece, passage, read_file, selector_text
from chat_mike.documents.passages import MAX_PASSAGE_CHARACTERS

STEPS = "To pair it:\n1. Plug it in.\n2. Hold a button:\n   - blue\n   - red"
CODE = "Install it:\n```\npip install pump\n  --user\n```"
LONG_LIST = "These parts are sold:\n" + "\n".join(f"- Part {number} of the garden pump" for number in range(60))


@pytest.fixture
def pieces_of(tmp_path):
    def pieces_of(markdown):
        (tmp_path / "pump.md").write_text(markdown)
        return json.loads(json.dumps(read_file(tmp_path / "pump.md").pieces))

    return pieces_of


def find(pieces, words):
    return next(number for number, piece in enumerate(pieces) if words in piece["text"])


@pytest.mark.parametrize(
    ("markdown", "pick", "shown", "is_layout"),
    [
        ("It is red. It hums. It pumps.", "hums", "It hums.", False),
        ("It is red. Do not oil it. Instead, wipe it.", "oil", "Do not oil it. Instead, wipe it.", False),
        ("It is red. Do not oil it. Instead, wipe it.", "wipe", "Do not oil it. Instead, wipe it.", False),
        ("It is red. Is it loud? Hardly at all.", "loud", "Is it loud? Hardly at all.", False),
        ("Press Stop. This drains it.", "drains", "Press Stop. This drains it.", False),
        ("Press Stop. This drains it.", "Press", "Press Stop.", False),
        (f"It is new. {STEPS}\n\nDone.", "To pair", STEPS, True),
        (f"It is new. {STEPS}\n\nDone.", "red", STEPS, True),
        (f"{CODE}\nDone.", "Install", CODE, True),
        (f"{CODE}\nDone.", "pip", CODE, True),
        ("Write:\n````\n```\n````", "Write", "Write:\n````\n```\n````", True),
        (LONG_LIST, "Part 41", "These parts are sold:\n- Part 41 of the garden pump", True),
        ("## Care\n- Rinse it daily.\n- Store it dry.", "Store", "Care\n- Store it dry.", True),
        ("## Not allowed\n- Sea water\n- Petrol", "Sea", "Not allowed\n- Sea water\n- Petrol", True),
        ("It is strict.\n- Cut it.\n- Dry it.\n- See the manual", "Cut", "- Cut it.", True),
        ("# Banned items\n- Knives", "Knives", "Banned items\n- Knives", True),
        ("We take two cards.\n- Visa\n- Amex", "two", "We take two cards.\n- Visa\n- Amex", True),
        ("## Never\n### Outdoors\nLeave it on.", "Leave", "Never > Outdoors\nLeave it on.", True),
        ("## Who makes it?\nAnna does. She is in Ghent.", "Anna", "Anna does. She is in Ghent.", False),
        ("## Is it free?\nNo. It costs £3.", "costs", "Is it free?\nNo. It costs £3.", True),
        ("--fast\n: Doubles the flow.", "Doubles", "--fast\nDoubles the flow.", True),
        ("Size | Flow\n-|-\nS | 2\nL | 9", "9", "Size: L; Flow: 9", True),
    ],
)
def test_a_pick_is_shown_with_what_it_needs(pieces_of, markdown, pick, shown, is_layout):
    pieces = pieces_of(markdown)
    assert passage(pieces, find(pieces, pick))[1:] == (shown, is_layout)


def test_a_step_that_opens_with_code_keeps_its_number(pieces_of):
    pieces = pieces_of("To start it:\n1. Plug it in.\n2. ```\n   prime\n   ```\n3. ```\n   run\n   ```")
    assert [piece["prefix"] for piece in pieces[1:]] == ["\n1. ", "\n2. ", "\n3. "]
    assert passage(pieces, 0).text == "To start it:\n1. Plug it in.\n2.\n```\nprime\n```\n3.\n```\nrun\n```"


def test_a_long_list_is_begun_and_marked_as_going_on(pieces_of):
    numbers, text, _ = passage(pieces_of(LONG_LIST), 0)
    assert 10 < len(numbers) < 60
    assert text == "\n".join([*LONG_LIST.split("\n")[: len(numbers)], "…"])


def test_a_selector_reads_the_lead_ins_too(pieces_of):
    pieces = pieces_of(f"{STEPS}\n\nDone.")
    assert selector_text(pieces, find(pieces, "red")) == "To pair it: Hold a button: red"
    assert selector_text(pieces, find(pieces, "Done")) == "Done."


def test_a_piece_without_structure_stands_alone():
    assert passage([as_piece("Hot."), as_piece("Wet.")], 1) == ([1], "Wet.", False)


def test_in_any_document_a_passage_holds_its_pick_stays_in_its_section_and_is_short(pieces_of):
    parts = [STEPS, CODE, LONG_LIST, "## Why?", "### Not sold", "But no. This is it.", "See:", "a | b\n-|-\n1 | 2"]
    parts += ["It pumps water all day. " * 20, "```\n" + "pump()\n" * 200 + "```", "- **Is it?** Yes.\n- Fine"]
    pieces = pieces_of("\n\n".join(random.Random(0).choices(parts, k=300)))
    for pick, piece in enumerate(pieces):
        numbers, text, _ = passage(pieces, pick)
        assert pick in numbers
        assert numbers == sorted(set(numbers))
        assert {pieces[number]["title"] for number in numbers} == {piece["title"]}
        assert piece["text"] in text
        assert len(text) < 1.2 * MAX_PASSAGE_CHARACTERS
