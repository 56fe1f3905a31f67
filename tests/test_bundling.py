from collections import Counter

from bundling.scripts import read_script

from bundling.lookalikes import lookalikes
from bundling.mixture import WRITTEN


def test_every_written_quote_is_still_found_in_its_documents():
    turns = [turn for folder in WRITTEN.iterdir() for each in read_script(folder) for turn in each["turns"]]
    answerable = [turn for turn in turns if turn["kind"] in ("direct", "follow-up", "ellipsis")]
    assert answerable
    assert [turn["utterance"] for turn in answerable if not turn["gold"]] == []


def test_lookalikes_are_repeatable_and_a_pronoun_keeps_its_subject():
    conversations = list(lookalikes())
    assert conversations == list(lookalikes())
    kinds = Counter(turn["kind"] for each in conversations for turn in each["turns"])
    assert kinds.keys() == {"direct", "follow-up", "ellipsis", "unanswered"}
    for each in conversations:
        for before, turn in zip(each["turns"], each["turns"][1:], strict=False):
            if turn["kind"] == "follow-up" and before["gold"]:
                assert len({each["knowledge"][row]["title"] for row in before["gold"] + turn["gold"]}) == 1
