"""What each release stored still opens. `released/` is never edited."""

import io
import json
from pathlib import Path

import pytest
import tiny
import torch
from transformers import AutoModel, AutoProcessor

from chat_mike.checking import read_questions
from chat_mike.commands.cli import main
from dataset_scripts import load_conversations
from modeling_mike import predict

RELEASED = Path(__file__).parent / "released"
CHECKPOINTS = sorted(config.parent for config in RELEASED.glob("*/*/config.json"))
LOG = RELEASED / "72a6621/log.jsonl"


def name_of(path):
    return f"{path.parent.name}/{path.name}"


def load(checkpoint):
    return AutoModel.from_pretrained(checkpoint), AutoProcessor.from_pretrained(checkpoint)


@pytest.mark.parametrize("checkpoint", CHECKPOINTS, ids=name_of)
def test_a_checkpoint_gives_its_predictions(checkpoint):
    conversations = [json.loads(line) for line in checkpoint.with_name("conversations.jsonl").read_text().splitlines()]
    parts, predictions = load(checkpoint), json.loads(checkpoint.with_name("predictions.json").read_text())
    for history, expected in predictions[checkpoint.name].items():
        for made, stored in zip(predict(*parts, conversations, history), expected, strict=True):
            assert {key: made[key] for key in stored} == pytest.approx(stored, abs=1e-5)


@pytest.mark.parametrize("checkpoint", CHECKPOINTS, ids=name_of)
def test_a_checkpoint_opens_whole(checkpoint):
    _, report = AutoModel.from_pretrained(checkpoint, output_loading_info=True)
    assert not any(report.values())


@pytest.mark.parametrize(
    ("model", "index", "shown"),
    [
        (RELEASED / "39d99a0/mike_plus", "39d99a0/kettle", "kettle.md"),
        ("bundled", "1aee7b4/sample", "two years"),
        ("bundled", "72a6621/sample", "two years"),
    ],
)
def test_an_index_opens_as_knowledge(monkeypatch, capsys, model, index, shown):
    monkeypatch.setattr("sys.stdin", io.StringIO("How long is the warranty?\n"))
    assert main(["chat", str(model), "--knowledge", f"{RELEASED / index}.index.safetensors"]) == 0
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize("file", sorted({*RELEASED.glob("*/*.jsonl")} - {LOG}), ids=name_of)
def test_a_conversation_file_loads(file, tmp_path):
    stored = [json.loads(line) for line in file.read_text().splitlines()]
    loaded = load_conversations("conversations", {"test": str(file)}, cache_dir=str(tmp_path))["test"]

    def content(conversation):
        texts = [sentence if isinstance(sentence, str) else sentence["text"] for sentence in conversation["knowledge"]]
        return texts, [(turn["utterance"], turn["gold"]) for turn in conversation["turns"]]

    assert list(map(content, loaded)) == list(map(content, stored))
    assert len(predict(*load(RELEASED / "39d99a0/mike_plus"), list(loaded))) == sum(len(c["turns"]) for c in stored)


def test_a_log_opens_as_questions():
    stored = [
        turn["say"] for each in map(json.loads, LOG.read_text().splitlines()) for turn in each.get("turns", [each])
    ]
    assert [turn["say"] for each in read_questions(LOG) for turn in each["turns"]] == stored


def test_an_input_that_a_checkpoint_lacks_gets_weights_of_zero(encoder, tmp_path):
    model, _ = tiny.build(encoder, selector_type="mike_plus")
    network = model.selector.teacher.relations
    stored = network.hidden.weight.clone()
    for layer in (network.direct, network.hidden):
        layer.weight = torch.nn.Parameter(layer.weight[:, 1:].clone())
    model.config.selector_inputs["teacher.relations"] = " ".join(network.names[1:])
    for number in "12":
        model.save_pretrained(tmp_path / number)
        model = AutoModel.from_pretrained(tmp_path / number)
        weight = model.selector.teacher.relations.hidden.weight
        assert weight[:, 1:].equal(stored[:, 1:]) and not weight[:, 0].any()


def test_a_model_built_from_an_older_configuration_saves_and_opens(encoder, tmp_path):
    config = tiny.build(encoder, selector_type="mike_plus")[0].config
    config.selector_inputs["teacher.relations"] = config.selector_inputs["teacher.relations"].partition(" ")[2]
    model = AutoModel.from_config(config)
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path).state_dict(), model.state_dict())
