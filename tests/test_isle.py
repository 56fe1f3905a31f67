"""ISLe recovers an initiative that was planted in the data, without its labels."""

import planted
import pytest
import tiny
import torch

from modeling_mike.selection import InitiativeLogits
from training_mike.diagnostics import observe, summarise
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer

TRAINING = {"max_steps": 150, "per_device_train_batch_size": 16, "learning_rate": 5e-3, "logging_steps": 25}


def train(encoder, folder, ablation, seed=0):
    """The last training log, and the scores on new conversations."""
    model, processor = tiny.build(encoder, seed=seed, generator_type="none", ablation=ablation)
    args = MikeTrainingArguments(str(folder), save_strategy="no", bf16=False, disable_tqdm=True, **TRAINING)
    trainer = MikeTrainer(model, args, processor, planted.unlabelled(planted.conversations(800, seed)))
    trainer.train()
    return trainer.state.log_history[-2], trainer.evaluate(planted.conversations(100, "test"))


def test_isle_recovers_planted_initiative_and_the_selection_loss_alone_does_not(encoder, tmp_path):
    logs, with_isle = train(encoder, tmp_path, None)
    _, without = train(encoder, tmp_path, "no_isle")
    assert logs["teacher_accuracy"] > 60 > 40 > logs["teacher_accuracy_by_chance"]
    assert with_isle["eval_initiative_auc"] > 90
    assert with_isle["eval_initiative_macro_f1"] > 65 > 50 > without["eval_initiative_macro_f1"]


def test_the_teachers_accuracy_by_hand(encoder, conversations):
    batch = tiny.build(encoder)[1]([conversations[0], conversations[2]])
    batch.deleted[[1, 4]] = True  # The targets are then the second of three picks, and the first of two.
    gate = torch.tensor([0.2, 0.6]).logit()
    summary = summarise(observe(InitiativeLogits(gate, gate, torch.tensor([0.0, 1.0, 0.0, 2.0, 3.0])), batch))
    assert (summary["teacher_accuracy"], summary["teacher_accuracy_by_chance"]) == pytest.approx((50, 250 / 6))
    assert (summary["p_user_mean"], summary["p_user_std"]) == pytest.approx((0.4, 0.2))
