import datasets
import pytest
from corpus_fixtures import write_wow
from datasets import Dataset, DatasetDict

from dataset_scripts import FEATURES, DataError, hub, load_conversations
from dataset_scripts.split_names import split_of_file
from training_mike.data import load_splits
from training_mike.settings import DataArguments

MINIMAL = {"knowledge": ["Kites fly."], "turns": [{"utterance": "Hi"}]}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parquet").mkdir()
    return tmp_path / "parquet"


@pytest.fixture
def load(tmp_path):
    return lambda name, **options: load_conversations(str(name), cache_dir=tmp_path / "cache", **options)


@pytest.mark.parametrize("file_name", ["{}.parquet", "data/{}-00000-of-00001.parquet"])
def test_a_converted_corpus_round_trips_through_parquet(load, folder, tmp_path, file_name):
    converted = load("wow", data_dir=write_wow(tmp_path / "wow"))
    (folder / "data").mkdir()
    for split, rows in converted.items():
        rows.to_parquet(folder / file_name.format(split))
    reloaded = load(folder)
    assert {split: rows.to_list() for split, rows in reloaded.items()} == {
        split: rows.to_list() for split, rows in converted.items()
    }
    assert reloaded["train"].features == FEATURES


@pytest.mark.parametrize(
    ("split", "stems"),
    [
        ("train", ["train", "Train", "train_0", "train2", "train-b", "train.00001", "training-00000-of-00002-9f3a"]),
        ("validation", ["valid", "dev", "val_1", "dev-00001-of-00002", "validation.part3", "valid_0001"]),
        ("test_seen", ["test_seen", "test-seen", "test_seen-00000-of-00001", "test_seen_2"]),
        ("test_2024", ["test_2024"]),
        ("validation_unseen", ["valid_unseen"]),
    ],
)
def test_a_files_name_gives_its_split(split, stems):
    assert {split_of_file(stem) for stem in stems} == {split}


def test_a_job_reads_every_shard_and_says_what_it_leaves_out(folder, caplog):
    for name in ["train_0", "train_1", "data/dev-00000-of-00001", "valid [b]", "test/0000", "test/0001", "notes"]:
        (folder / name).parent.mkdir(exist_ok=True)
        Dataset.from_list([MINIMAL | {"topic": name}]).to_parquet(folder / f"{name}.parquet")
    splits = load_splits(DataArguments(dataset_name=str(folder)))
    assert list(splits.train["topic"]) == ["train_0", "train_1"]
    assert sorted(splits.validation["topic"]) == ["data/dev-00000-of-00001", "valid [b]"]
    assert list(splits.tests["test"]["topic"]) == ["test/0000", "test/0001"]
    assert caplog.messages == ["Splits left out, as they are not named train, validation* or test*: notes."]


def test_the_cache_notices_a_rewritten_parquet_file(load, folder):
    for topic in "AB":
        Dataset.from_list([MINIMAL | {"topic": topic}]).to_parquet(folder / "train.parquet")
        assert load(folder)["train"][0]["topic"] == topic


def test_a_hub_dataset_gets_its_optional_keys_and_our_split_names(load, monkeypatch):
    hosted = {"owner/chats": DatasetDict(dev=Dataset.from_list([MINIMAL]))}
    monkeypatch.setattr(hub, "load_dataset", lambda name, **options: hosted[name])
    assert load("owner/chats")["validation"][0]["knowledge"] == [{"title": "", "text": "Kites fly.", "position": 0}]


def test_a_dataset_of_another_shape_is_refused(load, folder):
    Dataset.from_list([{"question": "Why?"}]).to_parquet(folder / "train.parquet")
    with pytest.raises(DataError, match=r'parquet, split train, row 0: turns is missing.*\["question"\]'):
        load(folder)


def test_an_empty_folder_a_damaged_file_and_a_lone_file_are_refused(load, folder):
    with pytest.raises(DataError, match="parquet: cannot be loaded"):
        load(folder)
    (folder / "train.parquet").write_text("not Parquet")
    with pytest.raises(DataError, match="parquet: cannot be loaded"):
        load(folder)
    with pytest.raises(DataError, match="a file, not a dataset"):
        load(folder / "train.parquet")


@pytest.mark.parametrize(("name", "cause"), [("woww", 'not "wow", "holle"'), ("owner/absent", "cannot be loaded")])
def test_an_unknown_name_is_refused(load, name, cause):
    with pytest.raises(DataError, match=f"{name}: {cause}"):
        load(name)
