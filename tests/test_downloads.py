"""A model is downloaded once, with its progress shown. After that, no start makes a request."""

import io
import shutil
from pathlib import Path

import pytest
import tiny
import tiny_writers
import torch
from huggingface_hub import constants
from huggingface_hub.utils import enable_progress_bars
from transformers import AutoConfig, pipeline

import run_mike
from chat_mike.assistant import load_encoder
from chat_mike.commands.cli import main
from modeling_mike import MikeProcessor
from modeling_mike.loading import load_pipeline
from modeling_mike.pretrained import find_revision
from modeling_mike.saved_files import save_bundle
from training_mike import MikeTrainingArguments


def requests_of_a_second(start, hub):
    start()
    assert hub.requests
    hub.requests.clear()
    find_revision.cache_clear()
    for marks in Path(constants.HF_HUB_CACHE).glob("*/.no_exist"):  # A mirror's answers leave none.
        shutil.rmtree(marks)
    start()
    return hub.requests


def test_training_asks_only_once_and_shows_the_download(
    hub, job_flags, encoder, seq2seq, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("TQDM_POSITION", "-1")  # shows the bars without a terminal
    enable_progress_bars()
    hub.add("user/encoder", encoder)
    hub.add("user/writer", seq2seq)
    flags = [*job_flags, "--encoder=user/encoder", "--generator=user/writer", "--max_steps=1", "--overwrite_output_dir"]
    assert requests_of_a_second(lambda: run_mike.main([*flags, f"--output_dir={tmp_path}/out"]), hub) == []
    shown = capsys.readouterr().err
    assert "model.safetensors" in shown and "Loading weights" not in shown


@pytest.mark.parametrize("kind", ["checkpoint", "bundle", "bundle from a mirror"])
def test_chat_asks_only_once(hub, encoder, tmp_path, monkeypatch, kind):
    hub.add("user/encoder", encoder)
    hub.add("user/reranker", tiny.save_readers(encoder)["reranker"])
    model, processor = tiny.build(encoder, selector_type="passages", generator_type="none", reranker="user/reranker")
    name, model.config.base_models = "user/mike", ["user/encoder"]
    if kind == "checkpoint":
        model.push_to_hub(name, processor)
    else:
        save_bundle(model, processor, name := tmp_path)
    if "mirror" in kind:
        for repository in hub.repositories.values():
            repository.commit(repository.commits.pop(repository.branches["main"]) | {"README.md": b"reworded"})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    find_revision.cache_clear()
    hub.requests.clear()

    def chat():
        monkeypatch.setattr("sys.stdin", io.StringIO("How long is the warranty?\n"))
        assert main(["chat", str(name), "--no_int8", "--knowledge", str(tiny.ROOT / "chat_mike/web/sample")]) == 0

    assert requests_of_a_second(chat, hub) == []


def test_a_writers_model_asks_only_once(hub, encoder, tmp_path):
    hub.add("user/judge", tiny_writers.save_entailment(tmp_path / "judge", encoder))
    assert requests_of_a_second(lambda: load_pipeline("text-classification", "user/judge")("Tea"), hub) == []


def test_a_half_downloaded_model_is_completed(hub, encoder):
    hub.add("user/encoder", encoder)
    AutoConfig.from_pretrained("user/encoder")
    assert MikeProcessor.from_parts("user/encoder").tokenizer.tokenize("tea") == ["tea"]


def test_apples_gpu_is_not_chosen_unasked(checkpoint, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr("transformers.pipelines.base.is_torch_mps_available", lambda: True)
    loaded = load_encoder(checkpoint, int8=False)
    chat = pipeline("knowledge-grounded-chat", model=loaded.model, processor=loaded.processor)
    assert (loaded.model.device.type, chat.device.type, MikeTrainingArguments("out").use_cpu) == ("cpu", "cpu", True)


def test_a_model_turns_off_cudnns_attention(encoder):
    torch.backends.cuda.enable_cudnn_sdp(True)
    tiny.build(encoder)
    assert not torch.backends.cuda.cudnn_sdp_enabled()
