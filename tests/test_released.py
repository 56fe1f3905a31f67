"""What each release offered and stored still works. Only released names are used, and `released/` is never edited."""

import inspect
import io
import json
import pkgutil
import re
import runpy
import sys
from pathlib import Path

import pytest
from transformers import AutoModel, AutoProcessor

from dataset_scripts import load_conversations
from modeling_mike import predict

RELEASE = Path(__file__).parent / "released" / "39d99a0"
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
PREDICTIONS = json.loads((RELEASE / "predictions.json").read_text())


def run(monkeypatch, command, *arguments):
    """As `python -m ...` would, but in this process."""
    _, module, *words = command.split()
    monkeypatch.setattr(sys, "argv", [module, *words, *map(str, arguments)])
    try:
        runpy.run_module(module, run_name="__main__")
    except SystemExit as end:
        assert not end.code


def load(name):
    return AutoModel.from_pretrained(RELEASE / name), AutoProcessor.from_pretrained(RELEASE / name)


@pytest.mark.parametrize("name", INTERFACE["names"])
def test_a_name_exists_and_takes_its_arguments(name):
    found, released = pkgutil.resolve_name(name), INTERFACE["names"][name]
    if not released:
        return
    parameters = inspect.signature(found).parameters
    assert [argument for argument in parameters if argument in released] == released
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    added = [parameter for argument, parameter in parameters.items() if argument not in released]
    assert not [new.name for new in added if new.default is new.empty and new.kind not in variadic]


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_a_command_offers_its_flags(command, monkeypatch, capsys):
    run(monkeypatch, command, "--help")
    assert not set(INTERFACE["flags"][command]) - set(re.findall(r"--\w+", capsys.readouterr().out))


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_checkpoint_gives_its_predictions(name):
    conversations = [json.loads(line) for line in (RELEASE / "conversations.jsonl").read_text().splitlines()]
    parts = load(name)
    for history, expected in PREDICTIONS[name].items():
        for made, stored in zip(predict(*parts, conversations, history), expected, strict=True):
            assert {key: made[key] for key in stored} == pytest.approx(stored, abs=1e-5)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_checkpoint_opens_whole(name):
    _, report = AutoModel.from_pretrained(RELEASE / name, output_loading_info=True)
    assert not any(report.values())


def test_an_index_opens_as_knowledge(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("How long is the warranty?\n"))
    run(monkeypatch, "-m chat_mike chat", RELEASE / "mike_plus", "--knowledge", RELEASE / "kettle.index.safetensors")
    assert "kettle.md" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["saved-chat.jsonl", "conversations.jsonl"])
def test_a_conversation_file_loads(name, tmp_path):
    stored = [json.loads(line) for line in (RELEASE / name).read_text().splitlines()]
    loaded = load_conversations("conversations", {"test": str(RELEASE / name)}, cache_dir=str(tmp_path))["test"]

    def content(conversation):
        texts = [sentence if isinstance(sentence, str) else sentence["text"] for sentence in conversation["knowledge"]]
        return texts, [(turn["utterance"], turn["gold"]) for turn in conversation["turns"]]

    assert list(map(content, loaded)) == list(map(content, stored))
    assert len(predict(*load("mike_plus"), list(loaded))) == sum(len(c["turns"]) for c in stored)
