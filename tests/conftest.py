import gc

import pytest
import tiny
import tiny_writers
from huggingface_hub import constants, hf_api
from loopback_hub import TOKEN, loopback_hub
from transformers.utils.hub import hf_api as transformers_api

from modeling_mike.pretrained import find_revision


def pytest_collection_finish():
    gc.freeze()  # Or every garbage collection would walk through all that the libraries made on import.


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps encoded documents out of the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIKE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("chat_mike.retrieval.indexing.QUIET_SECONDS", 0, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def tiny_entailment(tmp_path_factory, encoder):
    """Keeps the check on writers from downloading its model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIKE_ENTAILMENT_MODEL", tiny_writers.save_entailment(tmp_path_factory.mktemp("nli"), encoder))
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def seq2seq(tmp_path_factory):
    return tiny.save_seq2seq(tmp_path_factory.mktemp("seq2seq"))


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory, encoder, seq2seq):
    """The folder of a saved, untrained model."""
    folder = tmp_path_factory.mktemp("checkpoint")
    for part in tiny.build(encoder, seq2seq):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def conversations():
    return tiny.conversations()


@pytest.fixture(scope="session")
def data_file(tmp_path_factory):
    """Seven conversations, which no batch size divides."""
    repeated = [*tiny.conversations() * 3][:7]
    numbered = [{**conversation, "id": f"{conversation['id']}{n}"} for n, conversation in enumerate(repeated)]
    return tiny.write_jsonl(tmp_path_factory.mktemp("data") / "chats.jsonl", numbered)


@pytest.fixture(scope="session")
def job_flags(encoder, data_file):
    """A whole job of run_mike.py on tiny parts, all but its --output_dir."""
    data = [part for split in ("train", "validation", "test") for part in (f"--{split}_file", data_file)]
    small = "--num_train_epochs 2 --per_device_train_batch_size 2 --max_new_tokens 4 --bf16 false --disable_tqdm true"
    small += " --min_new_tokens 0 --warmup_steps 0"
    return ["--recipe", "mike-cpu", "--encoder", encoder, *data, *small.split()]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A loopback Hub, which this process's clients use, with an empty cache."""
    with loopback_hub() as hub:
        settings = {"ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_DISABLE_XET": True}
        settings["HUGGINGFACE_CO_URL_TEMPLATE"] = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in (settings | {"HF_HUB_OFFLINE": False}).items():
            monkeypatch.setattr(constants, name, value)
        for client in (hf_api.api, transformers_api()):
            monkeypatch.setattr(client, "endpoint", hub.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        find_revision.cache_clear()
        yield hub
