import math
from functools import partial
from pathlib import Path

import pytest
from corpus_fixtures import holle_chat, write_holle, write_json

from dataset_scripts import DataError, load_conversations
from dataset_scripts.holle import count_entries, read_alternatives
from dataset_scripts.span_matching import match_span, normalise

REAL_MULTI_REFERENCES = Path(__file__).parents[2] / "shared/data/formats/holle_multi_reference_test.json"
CHAT = holle_chat("Copper Owl")
MULTI = "multi_reference_test.json"


@pytest.fixture
def folder(tmp_path):
    return write_holle(tmp_path / "holle")


@pytest.fixture
def load(folder, tmp_path):
    return partial(load_conversations, "holle", data_dir=folder, cache_dir=tmp_path / "cache")


@pytest.fixture
def convert(folder, load):
    def convert(**changes):
        write_json(folder / "train_data.json", [CHAT | changes])
        return load()["train"][0]

    return convert


def golds(conversation):
    return [turn["gold"] for turn in conversation["turns"]]


def test_the_pool_is_plot_review_comments_and_facts_without_repeats(load):
    splits = load()
    assert splits.num_rows == {"train": 4, "validation": 2, "test": 2, "test_multi": 2}
    conversation = splits["test"][0]
    assert [sentence["text"] for sentence in conversation["knowledge"]] == [
        *("Dr. Vale moves to the coast.", "She finds a map in the cellar."),
        *("The cast is fine.", "The music is warm.", "The ending drags."),
        "I loved the storm scene. So loud!",
        *("$4,200", "Follow the tide.", "Low Water"),
    ]
    assert {sentence["title"] for sentence in conversation["knowledge"]} == {conversation["topic"]} == {"Copper Owl"}
    assert golds(conversation) == [[1], [], [3, 4]]
    assert all(turn["candidates"] is None and not turn["references"] for turn in conversation["turns"])


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ("OWL sings", ([0], "contains the span")),
        ("ends. The tram is late! The owl sings at dusk", ([1, 0], "inside the span")),
        ("tram is", ([1], "overlaps the span")),
        ("a full tram today", ([2], "overlaps the span")),
        ("ram", ([2], "overlaps the reply")),
        ("", ([2], "overlaps the reply")),
    ],
)
def test_span_matching(span, expected):
    sentences = ["The owl sings, at dusk.", "The tram is late.", "Today the tram is very full.", "..."]
    assert match_span(span, "Very full!", dict(enumerate(map(normalise, sentences)))) == expected


def test_the_gold_is_sought_only_in_the_labelled_source_and_fallbacks_are_counted(convert, caplog):
    assert golds(convert(labels=[4, 2, 4, 4, 4, 1, 4]))[0] == [2]
    assert "'overlaps the span': 1" in caplog.text


def test_a_turn_whose_source_is_empty_is_unlabelled(convert):
    documents = {"plot": CHAT["documents"]["plot"], "fact_table": {"box_office": math.nan, "awards": [1998]}}
    conversation = convert(documents=documents)
    assert golds(conversation) == [[1], [], None]
    assert [sentence["text"] for sentence in conversation["knowledge"][2:]] == ["1998"]


def test_further_references_add_replies_and_golds(load):
    conversation = load()["test_multi"][1]
    assert golds(conversation) == [[1, 5], [], [3, 4, 6]]
    references = [turn["references"] for turn in conversation["turns"]]
    assert references == [["I loved the storm scene."], [], ["It made 4200 dollars."]]


def test_references_go_to_the_turn_with_the_original_reply_whatever_their_number(folder, load, caplog):
    load()  # The edit below must not be hidden by the cache.
    entries = {
        "ts_0_0": {"responses": ["Unrelated."], "spans": [""]},
        "ts_0_2": {"responses": ["Other.", CHAT["chat"][5]], "spans": ["", CHAT["spans"][5]]},
    }
    write_json(folder / MULTI, entries)
    assert [turn["references"] for turn in load()["test_multi"][0]["turns"]] == [[], [], ["Other."]]
    assert "1 of 2 entries match no reply" in caplog.text


@pytest.mark.parametrize("given", [".", "main_data"])
def test_the_download_is_read_as_it_comes(load, tmp_path, given):
    main_data = write_holle(tmp_path / "download/main_data")
    (tmp_path / "download/experiment_data").mkdir()
    (main_data / MULTI).rename(tmp_path / "download/experiment_data" / MULTI)
    splits = load(data_dir=tmp_path / "download" / given)
    assert splits["test_multi"][0]["turns"][0]["references"] == ["I loved the storm scene."]


def test_one_file_is_read_alone(folder, load):
    files = {"test_multi": "test_data.json"}
    assert load(files)["test_multi"].to_list() == load()["test_multi"].to_list()
    (folder / MULTI).unlink()
    with pytest.raises(DataError, match=f"{MULTI} is neither"):
        load(files)


def test_without_the_multi_reference_file_the_other_splits_load(folder, load, caplog):
    (folder / MULTI).unlink()
    assert list(load()) == ["train", "validation", "test"]
    assert "no test_multi split" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("train_data.json", [{"query": "Hi", "response": "Hello", "oracle": ""}], "entry 1: .*raw_data.*main_data"),
        ("train_data.json", [{"chat": [], "query": "Hi"}], "entry 1: it has no labels.*raw_data.*main_data"),
        ("train_data.json", {"ts_0_0": {"query": "Hi"}}, "raw_data.*main_data"),
        ("train_data.json", [], "expected a JSON list"),
        ("dev_data.json", [CHAT, CHAT | {"labels": [4]}], "entry 2: chat has 7 utterances, but 1 labels"),
        ("dev_data.json", [CHAT | {"labels": [5] * 7}], r"labels\[1\] must be from 0 to 4"),
        (MULTI, {"first": {}}, 'the key "first" is not of the form'),
        (MULTI, {"ts_0_0": {"responses": ["A"], "spans": []}}, "ts_0_0 has 1 responses but 0 spans"),
        (MULTI, {"ts_0_0": {"responses": ["A"], "spans": ["A"]}}, "1 of 1 entries match no reply"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(folder, load, name, content, cause):
    write_json(folder / name, content)
    with pytest.raises(DataError, match=f"{name}.*{cause}"):
        load()


def test_a_missing_corpus_says_where_to_get_it(load, tmp_path):
    with pytest.raises(DataError, match=r"needs data_dir.*github"):
        load(data_dir=None)
    with pytest.raises(DataError, match=r"found no dev_data\.json.*github"):
        load(data_dir=tmp_path)


@pytest.mark.skipif(not REAL_MULTI_REFERENCES.exists(), reason="needs Holl-E's multi-reference file")
def test_the_real_multi_reference_file_is_read():
    alternatives = read_alternatives(REAL_MULTI_REFERENCES)
    assert (len(alternatives), count_entries(alternatives)) == (913, 4_318)


@pytest.mark.parametrize("key", ["plot", "review", "comments", "fact_table"])
@pytest.mark.parametrize("number", [1, math.nan])
def test_a_number_stands_for_a_missing_document(convert, key, number):
    others = {name: document for name, document in CHAT["documents"].items() if name != key}
    assert convert(documents=others | {key: number}) == convert(documents=others)
