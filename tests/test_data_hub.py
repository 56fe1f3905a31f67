import datasets
import pytest
from corpus_fixtures import write_wow
from datasets import Dataset, DatasetDict

from dataset_scripts import FEATURES, DataError, hub, load_conversations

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


def test_the_cache_notices_a_rewritten_parquet_file(load, folder):
    for topic in "AB":
        Dataset.from_list([MINIMAL | {"topic": topic}]).to_parquet(folder / "train.parquet")
        assert load(folder)["train"][0]["topic"] == topic


def test_a_hub_dataset_gets_its_optional_keys(load, monkeypatch):
    hosted = {"owner/chats": DatasetDict(test=Dataset.from_list([MINIMAL]))}
    monkeypatch.setattr(hub, "load_dataset", lambda name, **options: hosted[name])
    assert load("owner/chats")["test"][0]["knowledge"] == [{"title": "", "text": "Kites fly."}]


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
