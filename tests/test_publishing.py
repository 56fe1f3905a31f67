"""`push_to_hub`, through the real client, against a loopback server."""

import json
import os
import subprocess
import sys
from functools import partial

import pytest
import tiny
from huggingface_hub import HfApi, ModelCard, constants
from loopback_hub import TOKEN, loopback_hub
from transformers import pipeline

from modeling_mike import MikeConfig
from modeling_mike.model_card import model_card
from modeling_mike.pipeline_mike import PIPELINE_TASK

LOADER = """
import sys
from training_mike.arguments import parse_arguments
from training_mike.building import build

for flags in sys.argv[1:]:
    job = f"--model_name_or_path user/mike --test_file T --output_dir E {flags}"
    model, processor = build(parse_arguments(job.split()))
    print(model.config.history_window, processor.max_reply_tokens)
"""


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


def test_a_job_loads_the_revision_that_its_flags_name(hub, encoder, tmp_path):
    for revision, window, tokens in [(None, 2, 20), ("v2", 3, 30)]:
        model, processor = tiny.build(encoder, history_window=window)
        processor.max_reply_tokens = tokens
        model.push_to_hub("user/mike", processor, token=TOKEN, revision=revision)
    pushing = "--push_to_hub --hub_revision v3"
    command = [sys.executable, "-c", LOADER, "--hub_revision v2", pushing, f"{pushing} --model_revision v2"]
    loaded = subprocess.check_output(command, env=os.environ | hub.environment(tmp_path), cwd=tiny.ROOT, text=True)
    assert loaded.splitlines() == ["3 30", "2 20", "3 30"]


def test_the_card_states_licence_data_base_models_and_turns():
    score = {"data": "user/chats", "split": "test", "history": "gold", "metric": "f1", "value": 1.0, "turns": 345}
    card = model_card(MikeConfig(trained_on="user/chats", base_models=["a/b", "c/d"], scores=[score]), "user/mike")
    assert (card.data.license, card.data.datasets) == ("apache-2.0", ["user/chats"])
    assert card.data.to_dict()["base_model_relation"] == "finetune"
    assert "| 1.00 | 345 |" in card.text
    assert model_card(MikeConfig(trained_on="/home/me/chats.jsonl"), "user/mike").data.datasets is None
