"""The speed benchmark's baseline must compute what we do, or the ratios mean nothing."""

import importlib

import pytest
import tiny
import torch

from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer


@pytest.fixture
def plain_pass(monkeypatch):
    monkeypatch.syspath_prepend(tiny.ROOT / "benchmarks")
    return importlib.import_module("plain_baseline").PlainPass


@torch.no_grad()
def test_it_picks_and_writes_the_same(plain_pass, encoder, conversations):
    model, processor = tiny.build(encoder, score_scale=100.0)
    batch = processor(conversations)
    plain = plain_pass(model, batch, 16)
    assert plain.select().equal(model.select(batch).picks)
    ours = model.generate(batch, batch.gold, eos_token_id=-1)
    assert plain.generate(batch.gold)[:, : ours.shape[1]].equal(ours)


def test_it_has_the_same_loss(plain_pass, encoder, conversations, tmp_path):
    model, processor = tiny.build(encoder)
    batch = processor(conversations)
    batch.deleted[1] = True
    trainer = MikeTrainer(model, MikeTrainingArguments(str(tmp_path), use_cpu=True, bf16=False), processor)
    ours = trainer.compute_loss(model, {"batch": batch, "filler": False})
    torch.testing.assert_close(plain_pass(model, batch, 16).loss(), ours)
