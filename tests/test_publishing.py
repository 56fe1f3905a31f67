"""`push_to_hub`, through the real client, against a loopback server."""

import json
import re
import runpy
import shutil
from tempfile import mkdtemp

import pytest
import tiny
from huggingface_hub import ModelCard, constants
from loopback_hub import TOKEN, Repository
from transformers import AutoModel, pipeline

import run_mike
from modeling_mike import InputError, MikeConfig
from modeling_mike.hub import model_card
from modeling_mike.pipeline_mike import PIPELINE_TASK
from modeling_mike.pretrained import find_revision, pin, pinned_revision
from training_mike.arguments import parse_arguments
from training_mike.building import build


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


def test_saving_with_push_to_hub_uploads_a_whole_checkpoint(hub, checkpoint, tmp_path):
    AutoModel.from_pretrained(checkpoint).save_pretrained(tmp_path / "copy", push_to_hub=True)
    assert {"selector_mike.py", "processor_config.json", "README.md"} <= hub.files("user/copy").keys()


def test_a_licence_can_be_given_when_a_finished_model_is_pushed(hub, checkpoint):
    run_mike.main(["--model_name_or_path", checkpoint, "--push_to_hub", "--hub_model_id=user/mike", "--license=mit"])
    assert ModelCard(hub.files("user/mike")["README.md"].decode()).data.license == "mit"


def test_a_job_loads_the_revision_that_its_flags_name(hub, encoder):
    for revision, window, tokens in [(None, 2, 20), ("v2", 3, 30)]:
        model, processor = tiny.build(encoder, history_window=window)
        processor.max_reply_tokens = tokens
        model.push_to_hub("user/mike", processor, token=TOKEN, revision=revision)
    pushing = "--push_to_hub --hub_revision v3"
    for flags, expected in [
        ("--hub_revision v2", (3, 30)),
        (pushing, (2, 20)),
        (f"{pushing} --model_revision v2", (3, 30)),
    ]:
        model, processor = build(
            parse_arguments(f"--model_name_or_path user/mike --test_file T --output_dir E {flags}".split())
        )
        assert (model.config.history_window, processor.max_reply_tokens) == expected


def test_the_card_states_licence_data_base_models_and_turns():
    score = {"data": "user/chats", "split": "test", "history": "gold", "metric": "f1", "value": 1.0, "turns": 345}
    card = model_card(MikeConfig(trained_on="user/chats", base_models=["a/b", "c/d"], scores=[score]), "user/mike")
    assert (card.data.license, card.data.datasets) == (None, ["user/chats"])
    assert "Licence: `not stated" in card.text
    assert card.data.to_dict()["base_model_relation"] == "finetune"
    assert "| 1.00 | 345 |" in card.text
    assert model_card(MikeConfig(trained_on="/home/me/chats.jsonl"), "user/mike").data.datasets is None


@pytest.mark.parametrize("data", ["My Data/test.jsonl", "wow-v1.2/test.jsonl", "données/été.jsonl", "数据", "a/b/c"])
def test_the_hub_takes_the_card_whatever_the_data_is_called(hub, data):
    score = {"data": data, "split": "test", "history": "gold", "metric": "f1", "value": 1.0}
    card = model_card(MikeConfig(trained_on=data, scores=[score]), "user/mike")
    card.validate()
    assert card.data.eval_results[0].dataset_name == data.rpartition("/")[2]
    card.data.eval_results[0].dataset_type = f"{data}?"
    with pytest.raises(ValueError, match="required pattern"):
        card.validate()


def test_saving_adds_a_card_but_replaces_no_readme(encoder, tmp_path):
    model, _ = tiny.build(encoder, data_credits=["QuAC, CC BY-SA 4.0"])
    model.save_pretrained(tmp_path)
    assert all(part in (tmp_path / "README.md").read_text() for part in ("QuAC, CC BY-SA 4.0", "transformers>=5.24"))
    (tmp_path / "README.md").write_text("Mine")
    model.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine"


def test_a_trained_model_names_no_folder_and_only_the_licence_given(job_flags, encoder, seq2seq, data_file, tmp_path):
    (tmp_path / "alice").mkdir()
    data = shutil.copy(data_file, tmp_path / "alice" / "train")
    flags = [*job_flags, f"--train_file={data}", f"--test_file={data}", "--max_steps=1", "--save_strategy=no"]
    run_mike.main([*flags, f"--generator={seq2seq}", "--license=mit", f"--output_dir={tmp_path}/alice/first"])
    run_mike.main([*flags, f"--model_name_or_path={tmp_path}/alice/first", f"--output_dir={tmp_path}/alice/second"])
    for name, licence in (("first", "mit"), ("second", None)):
        folder = tmp_path / "alice" / name
        published = {folder / "README.md", *folder.rglob("*config.json")}
        assert [path for path in published if re.search("alice|pytest-", path.read_text())] == []
        assert ModelCard.load(folder / "README.md").data.license == licence
        assert (folder / "model.safetensors").stat().st_mode == (folder / "config.json").stat().st_mode


@pytest.mark.parametrize(
    ("selector", "title", "files"),
    [("mike", "MIKe", ["selector_mike"]), ("mike_plus", "MIKe+", ["features_plus", "selector_mike", "selector_plus"])],
)
def test_a_checkpoint_carries_and_names_only_its_own_selector(encoder, tmp_path, selector, title, files):
    tiny.build(encoder, selector_type=selector)[0].save_pretrained(tmp_path)
    assert sorted(path.stem for path in tmp_path.glob("*.py") if re.match("selector|feat|rerank", path.name)) == files
    assert f"\n# {title}: " in (tmp_path / "README.md").read_text()


def test_the_code_names_the_transformers_that_it_needs(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda package: "5.20.0")
    monkeypatch.delattr("transformers.configuration_utils.SubConfigSpec")
    with pytest.raises(ImportError, match=r'pip install -U "transformers>=5\.24"'):
        runpy.run_path(str(tiny.ROOT / "modeling_mike" / "configuration_mike.py"), run_name="modeling_mike.again")


def test_a_pinned_part_outlasts_a_change_upstream(hub, tmp_path, monkeypatch):
    repository = hub.repositories["model", "user/part"] = Repository()
    files = {"config.json": b"{}", "model.safetensors": b"old"}
    repository.commit(files)
    config, first = MikeConfig(), repository.branches["main"]

    def after(changes):
        """The revision that a user with an empty cache would load."""
        monkeypatch.setattr(constants, "HF_HUB_CACHE", mkdtemp(dir=tmp_path))
        find_revision.cache_clear()
        if changes:
            repository.commit(files | changes)
        pin(config, ["user/part"])
        return pinned_revision(config, "user/part")

    assert after({}) == after({"model.safetensors": b"new"}) == first
    del repository.commits[first]  # as on a mirror
    assert after({"README.md": b"reworded"}) is None
    with pytest.raises(InputError, match="user/part: has changed"):
        after({"model.safetensors": b"new"})
