"""`push_to_hub`, through the real client, against a loopback server."""

import json
from functools import partial

import pytest
import tiny
from huggingface_hub import HfApi, ModelCard, constants
from loopback_hub import TOKEN, loopback_hub
from transformers import pipeline

from modeling_mike import MikeConfig
from modeling_mike.model_card import model_card
from modeling_mike.pipeline_mike import PIPELINE_TASK


@pytest.fixture
def hub(monkeypatch):
    with loopback_hub() as hub:
        monkeypatch.setattr("modeling_mike.publishing.HfApi", partial(HfApi, endpoint=hub.url))
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield hub


def test_a_pushed_pipeline_has_a_card_and_honours_its_options(hub, encoder):
    model, processor = tiny.build(encoder)
    chat = pipeline(PIPELINE_TASK, model=model, processor=processor, device="cpu")
    chat.push_to_hub("user/mike", token=TOKEN)
    main = hub.files("user/mike")
    chat.push_to_hub("user/mike", token=TOKEN, revision="v2", tags=["skiing"], max_shard_size="100KB")
    files = hub.files("user/mike", revision="v2")

    assert hub.files("user/mike") == main
    assert "model.safetensors" in main.keys() - files.keys()
    assert len(set(json.loads(files["model.safetensors.index.json"])["weight_map"].values()) & files.keys()) > 1
    card = ModelCard(files["README.md"].decode())
    assert {"skiing", "mike"} <= set(card.data.tags)
    assert "model='user/mike'" in card.text


def test_the_card_states_licence_data_base_models_and_turns():
    score = {"data": "user/chats", "split": "test", "history": "gold", "metric": "f1", "value": 1.0, "turns": 345}
    card = model_card(MikeConfig(trained_on="user/chats", base_models=["a/b", "c/d"], scores=[score]), "user/mike")
    assert (card.data.license, card.data.datasets) == ("apache-2.0", ["user/chats"])
    assert card.data.to_dict()["base_model_relation"] == "finetune"
    assert "| 1.00 | 345 |" in card.text
    assert model_card(MikeConfig(trained_on="/home/me/chats.jsonl"), "user/mike").data.datasets is None
