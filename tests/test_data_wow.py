import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from corpus_fixtures import apprentice, passage, wizard, wow_dialog, write_json, write_wow
from transformers import AutoModel, AutoProcessor

import run_mike
from dataset_scripts import DataError, load_conversations
from modeling_mike import predict
from training_mike.data import load_splits
from training_mike.settings import DataArguments

LONG_CANDIDATE = Path(__file__).parent / "cases/data/long-candidate-wow"
OFFICIAL_SAMPLE = Path(__file__).parents[2] / "shared/data/formats/wow_official_sample.json"


@pytest.fixture
def folder(tmp_path):
    return write_wow(tmp_path / "wow")


@pytest.fixture
def load(tmp_path):
    return partial(load_conversations, "wow", cache_dir=tmp_path / "cache")


@pytest.fixture
def convert(folder, load):
    def convert(*entries):
        write_json(folder / "train.json", [wow_dialog("Kite") | {"dialog": entries}])
        return load(data_dir=folder)["train"][0]

    return convert


def sentences(conversation, turn, key):
    chosen = (conversation["knowledge"][index] for index in conversation["turns"][turn][key])
    return [(sentence["title"], sentence["text"]) for sentence in chosen]


def titled(*titles):
    return [(title, text) for title in titles for text in passage(title)]


def test_all_five_splits_load(folder, load):
    assert {split: list(rows["topic"]) for split, rows in load(data_dir=folder).items()} == {
        "train": ["Kite", "Canoe", "Lantern", "Drum"],
        "validation_seen": ["Kite", "Canoe"],
        "validation_unseen": ["Sled", "Loom"],
        "test_seen": ["Lantern", "Drum"],
        "test_unseen": ["Bell", "Raft"],
    }


def test_pools_keep_retrieval_order_and_get_a_turns_own_passages_only_on_the_next(convert):
    conversation = convert(
        apprentice("Hi", "Toy"),
        wizard("Hello", "Toy", passage("Toy")[1], "Marker"),
        apprentice("More", "Rope"),
        wizard("Yes", None, None, "Knot"),
    )
    assert sentences(conversation, 0, "candidates") == titled("Kite", "Toy")
    assert sentences(conversation, 1, "candidates") == titled("Kite", "Rope", "Marker")
    assert [turn["gold"] for turn in conversation["turns"]] == [[3], []]


def test_a_title_counts_once_and_so_does_a_sentence_within_it(convert):
    repeats = {"retrieved_passages": [{"Kite": ["Another version."]}, {"Toy": ["Same.", "Same."]}]}
    conversation = convert(apprentice("Hi") | repeats, wizard("Hello", "no_passages_used", "no_passages_used"))
    assert sentences(conversation, 0, "candidates") == [*titled("Kite"), ("Toy", "Same.")]
    assert conversation["turns"][0]["gold"] == []


@pytest.mark.parametrize(("checked_title", "gold"), [("B", [3, 2]), ("Wrong", [2, 3]), (None, [2, 3])])
def test_the_gold_is_found_by_its_text(convert, checked_title, gold):
    twins = {"retrieved_passages": [{"A": ["Same."]}, {"B": ["Same."]}]}
    assert convert(apprentice("Hi") | twins, wizard("Hello", checked_title, "Same."))["turns"][0]["gold"] == gold


@pytest.mark.parametrize("gold", [passage("Rope")[1], "In no passage."])
def test_a_gold_outside_its_pool_stays_outside(convert, gold):
    conversation = convert(wizard("Hello", "Rope", gold), apprentice("Hi", "Rope"), wizard("Yes", None, None))
    assert sentences(conversation, 0, "gold") == [("Rope", gold)]
    assert sentences(conversation, 0, "candidates") == titled("Kite")
    assert conversation["turns"][1]["candidates"] == [0, 1, 2, 3]


def test_only_dialogs_that_the_wizard_opens_lose_their_last_turn(folder, load):
    kept, dropped = (load(data_dir=folder, drop_last_wizard_turn=drop)["train"]["turns"] for drop in (False, True))
    assert kept[1][0]["utterance"] == ""
    assert (dropped[0], dropped[1]) == (kept[0], kept[1][:-1])


def test_the_cache_notices_an_edit_under_data_dir(convert):
    assert [convert(wizard(reply, None, None))["turns"][0]["response"] for reply in "AB"] == ["A", "B"]


def test_a_byte_order_mark_changes_nothing(folder, load):
    clean = load(data_dir=folder)["train"].to_list()
    (folder / "train.json").write_text((folder / "train.json").read_text(), encoding="utf-8-sig")
    assert load(data_dir=folder)["train"].to_list() == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([wow_dialog("Kite")] * 2)[:-9], "train.json, entry 2: invalid JSON"),
        ("[]", "train.json: expected a JSON list"),
        (json.dumps(wow_dialog("Kite")), "train.json: expected a JSON list"),
        ('[{"chat": []}]', "train.json, entry 1: chosen_topic is missing"),
        (json.dumps([wow_dialog("Kite") | {"dialog": [{"speaker": "Bot"}]}]), r"entry 1: dialog\[0\].speaker must be"),
        (json.dumps([wow_dialog("Kite") | {"dialog": []}]), "train.json: no conversation has a wizard's turn"),
    ],
    ids=["cut short", "empty", "not a list", "another corpus", "unknown speaker", "no turns"],
)
def test_a_bad_file_is_named_with_its_cause(folder, load, content, message):
    (folder / "train.json").write_text(content)
    with pytest.raises(DataError, match=message):
        load(data_dir=folder)


def test_a_missing_file_is_named(folder, load):
    (folder / "test_topic_split.json").unlink()
    with pytest.raises(DataError, match=r"found no test_topic_split\.json"):
        load(data_dir=folder)


def test_official_files_are_read_alone_or_several_to_a_split(folder, load):
    splits = load({"test_seen": folder / "test_random_split.json"})
    assert list(splits) == ["test_seen"]
    assert splits["test_seen"].to_list() == load(data_dir=folder)["test_seen"].to_list()
    both = load({"test": ["test_random_split.json", "test_topic_split.json"]}, data_dir=folder)["test"]
    assert list(both["id"]) == [f"wow-test-{number}" for number in range(4)]


def test_a_job_reads_one_official_file(folder):
    splits = load_splits(DataArguments(dataset_name="wow", test_file=str(folder / "test_topic_split.json")))
    assert list(splits.tests["test"]["topic"]) == ["Bell", "Raft"]
    assert splits.names == {"test": "wow/test_topic_split.json"}


def test_the_wow_recipe_trains_scores_and_reloads_despite_a_long_candidate(encoder, tmp_path, caplog):
    small = "--num_train_epochs 1 --max_new_tokens 4 --bf16 false --disable_tqdm true"
    paths = ["--data_dir", str(LONG_CANDIDATE), "--encoder", encoder, "--output_dir", str(tmp_path)]
    run_mike.main(["--recipe", "wow", *paths, *small.split()])
    [warning] = [message for message in caplog.messages if "Candidates cut" in message]
    assert "1 in train" in warning

    results = json.loads((tmp_path / "all_results.json").read_text())
    for split in ("test_seen", "test_unseen"):
        assert results[f"{split}_turns_scored"] > 0
        assert 0 <= results[f"{split}_recall_at_1"] <= 100

    model, processor = AutoModel.from_pretrained(tmp_path), AutoProcessor.from_pretrained(tmp_path)
    untrained = AutoModel.from_pretrained(encoder).get_input_embeddings().weight
    assert not model.encoder.model.get_input_embeddings().weight.equal(untrained)
    test = load_conversations("wow", data_dir=LONG_CANDIDATE, drop_last_wizard_turn=True)["test_seen"].to_list()
    written = map(json.loads, (tmp_path / "predictions_test_seen.jsonl").read_text().splitlines())
    reloaded = predict(model, processor, test)
    assert [(p["selected"], p["response"]) for p in reloaded] == [(p["selected"], p["response"]) for p in written]


@pytest.mark.skipif(not OFFICIAL_SAMPLE.exists(), reason="needs real dialogs in the official layout")
def test_real_dialogs_convert(folder, load):
    shutil.copyfile(OFFICIAL_SAMPLE, folder / "train.json")
    rows = load(data_dir=folder)["train"]
    assert [len(turn["candidates"]) for turn in rows[0]["turns"]] == [7, 48, 56, 54, 75]
    assert [len(turns) for turns in rows["turns"]] == [5, 4, 5, 5, 5]
    assert all(set(turn["gold"]) <= set(turn["candidates"]) for turns in rows["turns"] for turn in turns)
