"""A researcher's own selector and generator."""

import pytest
import tiny
import torch
from torch import nn
from transformers import AutoModel

from modeling_mike import GENERATORS, SELECTORS, Generator, InputError, Scores, Selector, predict
from modeling_mike.hub import model_card
from modeling_mike.loading import load_checkpoint


class Cosine(Selector):
    def __init__(self, config):
        super().__init__(config)
        self.query = nn.Linear(config.width, config.width)
        nn.init.eye_(self.query.weight)
        self.register_buffer("sharpness", torch.tensor(7.0), persistent=False)
        self.reader = AutoModel.from_pretrained(config.selector_settings["reader"])

    def forward(self, dialogue, picks, turns):
        scores = (self.query(dialogue.utterances[turns])[:, None] * dialogue.candidates(turns)).sum(-1)
        return Scores(dialogue.log_softmax(self.sharpness * scores, turns))


class Quoting(Generator):
    def __init__(self, config, encoder, pretrained):
        super().__init__()
        self.pretrained = pretrained
        self.gate = nn.Linear(1, 1)
        nn.init.constant_(self.gate.weight, 3.0)

    def generate(self, inputs, generation_config, **kwargs):
        asked = (messages[-1]["content"] for messages in inputs.messages)
        return [f"{question} {sentence.text}" for question, sentence in zip(asked, inputs.sentences, strict=True)]


@pytest.fixture
def parts(encoder, monkeypatch):
    monkeypatch.setitem(SELECTORS, "cosine", Cosine)
    monkeypatch.setattr(Cosine, "default_settings", {"reader": encoder})
    monkeypatch.setitem(GENERATORS, "quoting", Quoting)
    return tiny.build(encoder, selector_type="cosine", generator_type="quoting")


def test_they_keep_their_initialisation_through_saving(parts, encoder, conversations, tmp_path):
    for part in parts:
        part.save_pretrained(tmp_path)
    loaded = load_checkpoint(tmp_path)
    for model in (parts[0], loaded[0]):
        assert model.selector.query.weight.equal(torch.eye(model.config.width))
        assert (model.selector.sharpness, model.generator.gate.weight) == (7, 3)
        torch.testing.assert_close(model.selector.reader.state_dict(), AutoModel.from_pretrained(encoder).state_dict())
    assert predict(*loaded, conversations) == predict(*parts, conversations)


def test_a_pretrained_model_within_reloads_as_it_was_trained(parts, tmp_path):
    nn.init.ones_(parts[0].selector.reader.pooler.dense.weight)
    parts[0].save_pretrained(tmp_path)
    assert (AutoModel.from_pretrained(tmp_path).selector.reader.pooler.dense.weight == 1).all()


def test_they_read_the_text_as_it_was_written(parts, conversations):
    conversations[1]["turns"][0]["mood"] = "curious"
    written = parts[1](conversations[1]).written
    assert (written.turns[0]["mood"], written.replies[1]) == ("curious", "You are welcome.")
    assert predict(*parts, conversations[1:2], from_gold=True)[0]["response"] == "What is tea? Tea is made from leaves."


def test_loading_without_them_names_the_module_to_import(parts, tmp_path, monkeypatch):
    parts[0].save_pretrained(tmp_path)
    assert f"import {__name__}\n" in model_card(parts[0].config, "user/mike").text
    monkeypatch.delitem(SELECTORS, "cosine")
    with pytest.raises(InputError, match=f"Unknown selector 'cosine'.*`import {__name__}`"):
        AutoModel.from_pretrained(tmp_path)


def test_an_own_generator_receives_the_pretrained_model(parts, encoder, seq2seq):
    assert tiny.build(encoder, seq2seq, generator_type="quoting")[0].generator.pretrained.config.model_type == "t5"


def test_the_layers_over_earlier_picks_start_unalike(encoder):
    first, second = tiny.build(encoder, turn_layers=2)[0].selector.system.history.layers.layers
    assert not first.linear1.weight.equal(second.linear1.weight)


def test_a_selectors_settings_are_checked_and_saved(parts, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(Cosine, "default_settings", {"temperature": 1.0, "layers": 2, "reader": encoder})
    tiny.build(encoder, selector_type="cosine", selector_settings={"temperature": 3})[0].save_pretrained(tmp_path)
    monkeypatch.setattr(Cosine, "default_settings", {"temperature": 1.0, "layers": 5, "reader": encoder})
    saved = AutoModel.from_pretrained(tmp_path).config.selector_settings
    assert saved == {"temperature": 3, "layers": 2, "reader": encoder}
    for settings, message in [({"layer": 1}, "no setting 'layer'.*temperature, layers"), ({"layers": "a"}, "type int")]:
        with pytest.raises(InputError, match=message):
            tiny.build(encoder, selector_type="cosine", selector_settings=settings)
