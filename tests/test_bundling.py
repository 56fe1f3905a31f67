import json
from collections import Counter

from bundling.lookalikes import lookalikes
from bundling.manuals import SPLITS, mallard_as_html
from bundling.mixture import HERE, TIDY, TYPED


def turns_of(file):
    return [turn for line in file.read_text("utf-8").splitlines() for turn in json.loads(line)["turns"]]


def test_every_file_of_questions_has_its_documents_in_just_one_split():
    names = [
        *(name for split in SPLITS.values() for name in split),
        *(each.name for each in (HERE / "written").iterdir()),
    ]
    assert sorted(names) == sorted({file.stem for folder in (TYPED, TIDY) for file in folder.iterdir()})


def test_the_real_manuals_have_thousands_of_turns_of_every_kind():
    kinds = Counter(turn["kind"] for name in SPLITS["train"] for turn in turns_of(TYPED / f"{name}.jsonl"))
    assert kinds.total() > 4000
    assert min(kinds[kind] for kind in ("typo", "correction", "two_questions", "near_miss", "more", "problem")) > 30


def test_gnome_help_becomes_html_without_its_credits():
    page = '<page xmlns="http://projectmallard.org/1.0/"><info><name>Ann</name></info><title>Print</title>'
    page += "<steps><item><p>Press <gui>OK</gui>.</p></item></steps></page>"
    html = b"<html><h1>Print</h1><ol><li><p>Press <span>OK</span>.</p></li></ol></html>"
    assert mallard_as_html(page.encode()).replace(b' xmlns="http://projectmallard.org/1.0/"', b"") == html


def test_lookalikes_are_repeatable_and_a_pronoun_keeps_its_subject():
    conversations = list(lookalikes(0))
    assert conversations == list(lookalikes(0))
    kinds = Counter(turn["kind"] for each in conversations for turn in each["turns"])
    assert kinds.keys() == {"plain", "pronoun", "elliptical", "again", "near_miss"}
    for each in conversations:
        for before, turn in zip(each["turns"], each["turns"][1:], strict=False):
            if turn["kind"] == "pronoun" and before["gold"]:
                assert len({each["knowledge"][row]["title"] for row in before["gold"] + turn["gold"]}) == 1
