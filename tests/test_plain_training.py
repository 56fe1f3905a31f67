"""The model trains as any other does: in a plain loop, and in the stock `Trainer`."""

import datasets
import pytest
import tiny
import torch
from transformers import Trainer, TrainingArguments

from modeling_mike.isle import draw_deletions
from modeling_mike.loading import load_checkpoint


@pytest.mark.parametrize("training", [False, True])
def test_the_loss_teaches_every_part(encoder, conversations, training):
    model, processor = tiny.build(encoder)
    model.train(training)(**processor(conversations, return_tensors="pt")).loss.backward()
    assert model.selector.teacher.head.weight.grad.any()
    unused = [name for name, weight in model.named_parameters() if weight.grad is None]
    assert unused == ["generator.decoder.transformer.embeddings.word_embeddings.weight"]  # It reads the encoder's.


def test_the_model_deletes_any_pick_but_the_last(encoder, conversations):
    batch = tiny.build(encoder)[1](
        [conversations[0], {"knowledge": [], "turns": [{"utterance": ""}]}, conversations[1]]
    )
    drawn = {tuple(batch.turns[draw_deletions(batch, at_random=True)].tolist()) for _ in range(50)}
    assert drawn == {(0, 5), (1, 5), (2, 5)}


def test_the_stock_trainer_trains_evaluates_and_saves(encoder, seq2seq, conversations, tmp_path):
    model, processor = tiny.build(encoder, seq2seq)
    teacher, data = model.selector.teacher.head.weight.clone(), datasets.Dataset.from_list(conversations[:2])
    args = TrainingArguments(tmp_path, remove_unused_columns=False, use_cpu=True, max_steps=5, learning_rate=1e-2)
    trainer = Trainer(model, args, processor, data, data, processing_class=processor)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before
    assert not model.selector.teacher.head.weight.equal(teacher)
    loaded, processor = load_checkpoint(tmp_path / "checkpoint-5")
    torch.testing.assert_close(loaded(processor(conversations)).loss, model(processor(conversations)).loss)
