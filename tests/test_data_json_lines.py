import bz2
import gzip
import json
import lzma
import os
from pathlib import Path

import pytest

from dataset_scripts import DataError, load_conversations, read_json_lines, validation
from dataset_scripts.conversation import count_golds_outside_pools
from dataset_scripts.json_files import MAX_LINE_BYTES
from modeling_mike import pipeline_mike, processing_mike
from modeling_mike.batch import read_entries
from training_mike.data import load_splits
from training_mike.settings import DataArguments

CASES = Path(__file__).parent / "cases/data"
MINIMAL = {"knowledge": ["Kites fly."], "turns": [{"utterance": "Hi"}]}
FULL = {
    "id": "c1",
    "topic": "Café",
    "knowledge": [
        {"title": "Tea", "text": "Tea is a leaf.", "position": 7},
        {"title": "", "text": "Milk is white.", "position": 0},
    ],
    "turns": [
        {
            "utterance": "",
            "response": "Tea?",
            "candidates": [1, 0],
            "gold": [0],
            "references": ["Some tea?"],
            "initiative": "system",
            "kind": "opening",
        },
        {
            "utterance": "No.",
            "response": "",
            "candidates": [],
            "gold": [],
            "references": [],
            "initiative": None,
            "kind": None,
        },
    ],
}
CLEAN = f"{json.dumps(FULL, ensure_ascii=False)}\n{json.dumps(MINIMAL)}\n".encode()


@pytest.fixture
def load(tmp_path):
    def load(content, name="chats.jsonl"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return load_conversations("conversations", tmp_path / name, cache_dir=tmp_path / "cache")["train"].to_list()

    return load


def with_turn(**fields):
    return MINIMAL | {"turns": [{"utterance": "Hi", **fields}]}


def test_every_row_has_every_key(load):
    unlabelled = dict.fromkeys(["response", "candidates", "gold", "initiative", "kind"])
    assert load(CLEAN) == [
        FULL,
        {
            "id": "conversation-2",
            "topic": "",
            "knowledge": [{"title": "", "text": "Kites fly.", "position": 0}],
            "turns": [{"utterance": "Hi", "references": [], **unlabelled}],
        },
    ]


def test_accents_stored_apart_from_their_letters_are_composed(load):
    assert load(CLEAN.replace("é".encode(), "e\u0301".encode()))[0] == FULL


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.jsonl", b"\xef\xbb\xbf" + CLEAN),
        ("crlf.jsonl", CLEAN.replace(b"\n", b"\r\n")),
        ("blank lines [1].jsonl", b"\n" + CLEAN.replace(b"\n", b"\n  \n")),
        ("unterminated.jsonl", CLEAN.rstrip()),
        ("chats.jsonl.gz", gzip.compress(CLEAN)),
        ("chats.jsonl.bz2", bz2.compress(CLEAN)),
        ("chats.jsonl.xz", lzma.compress(CLEAN)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them_give_the_clean_result(load, name, content):
    assert load(content, name) == load(CLEAN)


def test_nulls_and_extra_keys_are_as_if_absent(load):
    noisy = with_turn(gold=None, references=None, response_id=4) | {"topic": None, "id": None, "idx": 1}
    assert load(noisy) == load(MINIMAL)


def test_a_lookalike_key_beside_the_real_one_is_an_extra_key(load):
    assert load(with_turn(gold=[0], golds="notes"))[0]["turns"][0]["gold"] == [0]


def test_an_integer_id_becomes_a_string(load):
    assert load(MINIMAL | {"id": 0})[0]["id"] == "0"


def test_a_whole_number_may_have_a_point(load):
    assert load(with_turn(gold=[0.0]) | {"knowledge": [{"text": "Kites fly.", "position": 0.0}]}) == load(
        with_turn(gold=[0])
    )


def test_an_index_counts_once(load):
    assert load(with_turn(candidates=[0, 0]))[0]["turns"][0]["candidates"] == [0]


def test_loading_changes_no_sentences_position(load):
    placed = [{"title": "A", "text": "Far.", "position": 40}]
    knowledge = [*({"title": title, "text": text} for title, text in ["A1", "B1", "A1", "A2"]), *placed, "Bare."]
    loaded = load(MINIMAL | {"knowledge": knowledge})[0]["knowledge"]
    assert [sentence["position"] for sentence in loaded] == [0, 0, 0, 1, 40, 0]
    assert read_entries(loaded) == read_entries(knowledge)


def test_long_candidates_are_cut_with_one_warning_at_every_load(load, caplog):
    knowledge = ["a" * 20_001, "b" * 20_000, {"title": "c" * 30_000, "text": "d" * 30_000}]
    for _ in ("converted", "cached"):
        caplog.clear()
        [row] = load(MINIMAL | {"knowledge": knowledge})
        assert [(len(s["title"]), len(s["text"])) for s in row["knowledge"]] == [
            (0, 20_000),
            (0, 20_000),
            (20_000,) * 2,
        ]
        assert caplog.messages == [
            'Candidates cut to their first 20,000 characters: 2 in train (first in the conversation "conversation-1").'
        ]


def test_golds_outside_their_pools_are_reported(load, caplog):
    load(CLEAN)
    assert not caplog.messages
    load((CASES / "absent-gold.jsonl").read_bytes())
    [warning] = caplog.messages
    assert "gold is outside their pool, which count as misses: 1 in train" in warning


@pytest.mark.parametrize(
    ("candidates", "gold", "count"),
    [([1], [0], 1), ([], [0], 1), ([2], [0], 0), ([1], [0, 1], 0), (None, [0], 0), ([1], [], 0), ([1], None, 0)],
)
def test_a_gold_is_inside_its_pool_if_a_twin_or_another_gold_is(candidates, gold, count):
    conversation = with_turn(candidates=candidates, gold=gold) | {"knowledge": ["Twin.", "Other.", {"text": "Twin."}]}
    assert count_golds_outside_pools(validation.parse_conversation(conversation, "c")) == count


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("id.jsonl", (CASES / "escape_id.jsonl").read_bytes(), r'"a\u001b[31mred"'),
        ("key.jsonl", b'{"\\n\\u009b2J": 1, "\\n\\u009b2J": 2}', r'"\n\x9b2J"'),
        ("value.jsonl", with_turn(gold="\u202eevil"), r'"\u202eevil"'),
        ("name\x1b]0;.jsonl", b"[", r"name\x1b]0;.jsonl"),
    ],
    ids=["id", "key", "value", "file name"],
)
def test_errors_spell_out_escape_codes(load, name, content, shown):
    with pytest.raises(DataError) as error:
        load(content, name)
    assert shown in str(error.value)
    assert str(error.value).isprintable()


def test_warnings_spell_out_escape_codes(load, caplog):
    load(with_turn(candidates=[], gold=[0]) | {"id": "é\x1b[2J\x9b\x85"})
    [warning] = caplog.messages
    assert r'"é\u001b[2J\x9b\x85"' in warning


def test_a_job_refuses_more_candidates_than_the_model_takes_by_their_line(tmp_path):
    (tmp_path / "big.jsonl").write_text(json.dumps({"knowledge": ["a"] * 201, "turns": MINIMAL["turns"] * 1_000}))
    with pytest.raises(DataError, match=r"big\.jsonl, line 1: .* 201,000 candidates .* limit is 200,000"):
        load_splits(DataArguments(test_file=str(tmp_path / "big.jsonl")))


def test_files_and_the_pipeline_have_the_same_limits():
    assert validation.MAX_TEXT_CHARACTERS == pipeline_mike.MAX_CHARACTERS
    assert validation.MAX_CANDIDATES == processing_mike.MAX_CANDIDATES
    for name in ("MAX_TURNS", "MAX_SENTENCES", "MAX_POSITION"):
        assert getattr(validation, name) == getattr(pipeline_mike, name)


BAD_LINES = [
    (b'{"turns": [', "invalid JSON at column 12"),
    (b'{"topic": "caf\xe9"}', "byte 15 is not valid UTF-8"),
    (b'{"id": 1, "id": 2}', 'the key "id" appears twice'),
    (b"[" * 100_000, "nested too deeply"),
    (b" " * (MAX_LINE_BYTES + 1), "longer than the limit of 16 MiB"),
    ([MINIMAL], "the entry must be an object"),
    ({"knowledge": []}, "turns is missing"),
    ({"turns": MINIMAL["turns"]}, "knowledge is missing"),
    (MINIMAL | {"turns": []}, "turns is empty"),
    (MINIMAL | {"turns": ["Hi"]}, 'turns[0] must be an object, not "Hi"'),
    (MINIMAL | {"turns": [{"response": "Hi"}]}, "turns[0].utterance is missing"),
    (MINIMAL | {"knowledge": [7]}, "knowledge[0] must be a string or an object"),
    (MINIMAL | {"knowledge": [{"titel": "A", "text": "B"}]}, '"knowledge[0].titel"; did you mean "title"?'),
    (MINIMAL | {"knowledge": [{"text": "A", "position": -1}]}, "knowledge[0].position must count sentences from 0"),
    (MINIMAL | {"knowledge": [{"text": "A", "position": "2"}]}, "knowledge[0].position must be an integer"),
    (with_turn(kind=["a"]), "turns[0].kind must be a string"),
    (MINIMAL | {"Topic": "Kites"}, 'did you mean "topic"?'),
    (MINIMAL | {"id": "conversation-1"}, "chats.jsonl, line 1"),
    (with_turn(golds=[0]), 'did you mean "gold"?'),
    (with_turn(gold=0), "turns[0].gold must be a list, not 0"),
    (with_turn(gold=[0.5]), "turns[0].gold[0] must be an integer, not 0.5"),
    (with_turn(gold=[True]), "turns[0].gold[0] must be an integer, not true"),
    (with_turn(gold=[1]), "turns[0].gold has 1, which is out of range: knowledge indices run from 0 to 0"),
    (with_turn(candidates=[-1]), "turns[0].candidates has -1, which is out of range"),
    (with_turn(references="Hello"), "turns[0].references must be a list"),
    (with_turn(initiative="bot"), 'turns[0].initiative must be "user" or "system", not "bot"'),
    (with_turn(response="\ud83d"), "turns[0].response has half of a surrogate pair"),
    (with_turn(response="a" * 20_001), "turns[0].response has 20,001 characters; the limit is 20,000"),
    (MINIMAL | {"turns": MINIMAL["turns"] * 1_001}, "turns has 1,001 entries; the limit is 1,000"),
    ({"knowledge": ["a"] * 201, "turns": MINIMAL["turns"] * 1_000}, "has 201,000 candidates"),
    (MINIMAL | {"knowledge": ["a"] * 20_001}, "knowledge has 20,001 sentences; the limit is 20,000"),
]


@pytest.mark.parametrize(("line", "cause"), BAD_LINES, ids=[cause for _, cause in BAD_LINES])
def test_a_bad_line_is_named_with_its_cause(load, tmp_path, line, cause):
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    with pytest.raises(DataError) as error:
        load(json.dumps(MINIMAL).encode() + b"\n\n" + line + b"\n")
    assert str(error.value).startswith(f"{tmp_path / 'chats.jsonl'}, line 3: ")
    assert cause in str(error.value)


def test_a_conversation_at_every_limit_loads(load):
    turns = with_turn(candidates=list(range(200)))["turns"]
    [row] = load({"topic": "a" * 20_000, "knowledge": ["a"] * 20_000, "turns": turns * 1_000})
    assert (len(row["topic"]), len(row["knowledge"]), len(row["turns"])) == (20_000, 20_000, 1_000)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.jsonl", b"\n", "has no conversations"),
        ("cut.jsonl.gz", gzip.compress(CLEAN)[:-20], "cannot be read"),
        ("plain.jsonl.gz", CLEAN, "cannot be read"),
        ("plain.jsonl.xz", CLEAN, "cannot be read"),
        ("utf16.jsonl", CLEAN.decode().encode("utf-16"), "save the file as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(load, name, content, cause):
    with pytest.raises(DataError, match=f"{name}.*{cause}"):
        load(content, name)


@pytest.mark.parametrize(
    ("data_files", "cause"),
    [
        (None, "needs data_files"),
        ("absent.jsonl", "absent.jsonl: no such file"),
        (".", "not a regular file"),
        ({"test": []}, 'no file was given for the split "test"'),
        ({"test-seen": "a.jsonl"}, "cannot name a split"),
    ],
)
def test_bad_data_files_are_refused(tmp_path, data_files, cause):
    with pytest.raises(DataError, match=cause):
        load_conversations("conversations", data_files, cache_dir=tmp_path)


def test_a_split_can_have_several_files_under_data_dir(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(CLEAN)
    (tmp_path / "b.jsonl").write_text(json.dumps(MINIMAL))
    files = {"train": ["a.jsonl", "b.jsonl"], "test": "b.jsonl"}
    splits = load_conversations("conversations", files, data_dir=tmp_path, cache_dir=tmp_path / "cache")
    assert {name: list(rows["id"]) for name, rows in splits.items()} == {
        "train": ["c1", "conversation-2", "conversation-3"],
        "test": ["conversation-1"],
    }


def test_the_cache_follows_content_alone(tmp_path):
    path = tmp_path / "chats.jsonl"

    def save_and_load(topic):
        path.write_text(json.dumps(MINIMAL | {"topic": topic}))
        os.utime(path, (0, 0))
        return load_conversations("conversations", path, cache_dir=tmp_path / "cache")["train"]

    first, edited, restored = map(save_and_load, "ABA")
    assert edited[0]["topic"] == "B"
    assert restored.cache_files == first.cache_files


def test_read_json_lines_counts_blank_lines_and_splits_only_at_newlines(tmp_path):
    (tmp_path / "values.jsonl").write_text('\nnull\n\n"a\u2028b"\n', encoding="utf-8")
    assert list(read_json_lines(tmp_path / "values.jsonl")) == [(2, None), (4, "a\u2028b")]


def test_read_json_lines_names_a_missing_file(tmp_path):
    with pytest.raises(DataError, match=r"absent\.jsonl: cannot be read \(No such file"):
        list(read_json_lines(tmp_path / "absent.jsonl"))
