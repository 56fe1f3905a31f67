"""CookDial and FloDial, as their authors lay them out."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from corpus_fixtures import write_cookdial, write_flodial

from dataset_scripts import DataError, load_conversations
from dataset_scripts.cookdial import CookDial
from dataset_scripts.flodial import FloDialSmall

SHARED = Path(__file__).parents[2] / "shared/data"


def labels(conversation):
    """The two conversions differ on whether four farewells used no knowledge or are unlabelled."""
    texts = [sentence["text"].split() for sentence in conversation["knowledge"]]
    return [([texts[i] for i in t.get("gold") or []], t.get("initiative")) for t in conversation["turns"]]


def test_cookdial_takes_golds_from_the_agents_acts_and_initiative_from_the_users_intents(tmp_path):
    [conversation] = load_conversations("cookdial", data_dir=write_cookdial(tmp_path), cache_dir=tmp_path)["train"]
    assert [sentence["text"] for sentence in conversation["knowledge"]] == ["3 eggs", "Beat the eggs.", "Fry them."]
    assert [turn["gold"] for turn in conversation["turns"]] == [[1], [0, 1], [1], [2], [], None, []]
    assert [turn["initiative"] for turn in conversation["turns"]] == [None, "user", None, "system", None, None, None]


def test_in_flodial_the_user_leads_at_a_new_faq_and_the_system_at_a_node(tmp_path):
    [conversation] = load_conversations("flodial-small", data_dir=write_flodial(tmp_path), cache_dir=tmp_path)["train"]
    assert conversation["knowledge"][2] == {"title": "dead lamp", "text": "Where is the plug? Behind.", "position": 2}
    assert [turn["gold"] for turn in conversation["turns"]] == [[0], [2], [1], [3], [3], []]
    assert [turn["initiative"] for turn in conversation["turns"]] == [None, "user", "system", None, None, None]


def test_data_dir_is_the_repository_its_parent_or_its_archive(tmp_path):
    folder = write_cookdial(tmp_path / "parent/CookDial")
    (folder / "data/dialog/._000.1.json").write_bytes(b"\0macOS")
    copies = [folder, folder.parent, shutil.make_archive(tmp_path / "archive", "zip", folder.parent)]
    for number, copy in enumerate(copies):
        assert len(load_conversations("cookdial", data_dir=copy, cache_dir=tmp_path / str(number))["train"]) == 1
    with pytest.raises(DataError, match=r"parent: expected .*FloDial.* found no dialogs/test_dialogs\.json"):
        load_conversations("flodial-small", data_dir=folder.parent, cache_dir=tmp_path)


def test_a_fault_is_named_with_its_file_and_place(tmp_path):
    dialogs = write_flodial(tmp_path) / "dialogs/test_dialogs.json"
    dialogs.write_text(dialogs.read_text().replace("chart-4", "chart-5"))
    with pytest.raises(DataError, match=r'test_dialogs\.json: 7\.utterences\[5\]\.grounded_doc_id is "chart-5"'):
        load_conversations("flodial-small", data_dir=tmp_path, cache_dir=tmp_path)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the corpora")
@pytest.mark.parametrize(("name", "builder"), [("cookdial", CookDial), ("flodial", FloDialSmall)])
def test_the_real_files_have_their_checksum_and_agree_with_an_independent_conversion(tmp_path, name, builder):
    corpus = builder(SHARED / f"originals/{name}.zip", tmp_path)
    assert corpus.checksum(corpus.copy) == builder.SHA256
    for split, rows in corpus.load().items():
        with gzip.open(SHARED / name / f"{split}.jsonl.gz") as lines:
            expected = {row["id"]: labels(row) for row in map(json.loads, lines)}
        assert {row["id"]: labels(row) for row in rows if row["id"] in expected} == expected
