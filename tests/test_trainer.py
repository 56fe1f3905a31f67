import math

import pytest
import tiny
import torch
from tiny import held_by

from modeling_mike import predict
from modeling_mike.isle import isle_losses
from modeling_mike.selection import InitiativeLogits
from training_mike.collator import MikeCollator
from training_mike.inference import batches
from training_mike.sampling import Example
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer
from training_mike.vectors import FrozenVectors


@pytest.fixture
def train(tmp_path, conversations):
    def train(model, processor, stage="joint", **settings):
        settings = {"save_strategy": "no", "disable_tqdm": True, "bf16": False, "max_steps": 2} | settings
        trainer = MikeTrainer(
            model, MikeTrainingArguments(str(tmp_path), **settings), processor, conversations, None, stage
        )
        trainer.train()
        return trainer

    return train


def collator_for(encoder, subjects=(), **settings):
    return MikeCollator(tiny.build(encoder)[1], MikeTrainingArguments("out", seed=0, **settings), subjects=subjects)


def test_eq_10_and_12_by_hand(encoder, conversations):
    model, processor = tiny.build(encoder, initiative_weight=1.0)
    batch = processor(conversations[0])
    batch.deleted[1] = True
    student, teacher, on_gaps = map(torch.tensor, ([0.5, 0.2, 0.9, 0.5], [0.5, 0.6, 0.8, 0.5], [0.1, 0.7, 0.4]))
    logits = InitiativeLogits(student.logit(), teacher.logit(), on_gaps.logit())
    counts, losses = batch.counts(), isle_losses(logits, batch, model.config)
    assert losses["locating"].mean(counts).item() == pytest.approx(-math.log(0.9 * 0.7 * 0.6) / 3)
    assert losses["pseudo_label"].mean(counts).item() == pytest.approx((0.4**2 + 0.1**2) / 4)
    assert losses["initiative_label"].mean(counts).item() == pytest.approx(-math.log(0.8 * 0.9 * 0.5) / 3)


def test_the_students_loss_sends_no_gradient_into_the_teacher(encoder, conversations):
    model, processor = tiny.build(encoder)
    model.train()(processor(conversations)).losses["pseudo_label"].total.backward()
    assert model.selector.student.head.weight.grad.any()
    assert all(weight.grad is None for weight in model.selector.teacher.parameters())


def test_eq_14_is_logged_in_parts(train, encoder):
    logs = train(*tiny.build(encoder), logging_steps=2, isle_weight=0.25).state.log_history[0]
    isle = logs["locating_loss"] + logs["pseudo_label_loss"]
    assert isle > 0
    assert logs["loss"] == pytest.approx(logs["selection_loss"] + logs["reply_loss"] + 0.25 * isle, rel=1e-5)


@pytest.mark.parametrize(
    ("stage", "frozen", "learning"),
    [
        ("joint", False, {"encoder", "selector", "generator"}),
        ("joint", True, {"selector", "generator"}),
        ("selector", False, {"encoder", "selector"}),
        ("generator", False, {"generator"}),
    ],
)
def test_each_stage_moves_its_own_weights(train, encoder, stage, frozen, learning):
    model, processor = tiny.build(encoder, freeze_encoder=frozen)
    before = {name: weight.clone() for name, weight in model.named_parameters()}
    train(model, processor, stage)
    moved = {name for name, weight in model.named_parameters() if not weight.cpu().equal(before[name])}
    assert {name.partition(".")[0] for name in moved} == learning


@pytest.mark.parametrize("pretrained", [False, True])
def test_a_tiny_model_overfits_picks_and_replies(train, encoder, seq2seq, conversations, pretrained):
    model, processor = tiny.build(encoder, seq2seq if pretrained else None, score_scale=10.0)
    train(model, processor, max_steps=100, learning_rate=3e-3, generator_learning_rate=1e-2, max_grad_norm=1.0)
    predictions = predict(model.eval(), processor, conversations, max_new_tokens=12)
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    assert [p["selected"] for p in predictions] == [turn["gold"][0] if turn["gold"] else None for turn in turns]
    assert [p["response"].replace(" ", "") for p in predictions] == [
        t["response"].lower().replace(" ", "") for t in turns
    ]


@pytest.mark.parametrize(
    "settings",
    [{"activation_checkpointing": True}, {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 3}],
)
def test_saving_memory_leaves_the_weights_the_same(train, encoder, settings):
    plain, saving = (train(*tiny.build(encoder), optim="sgd", learning_rate=1.0, **s).model for s in ({}, settings))
    assert saving.encoder.model.is_activation_checkpointing == ("activation_checkpointing" in settings)
    torch.testing.assert_close(saving.state_dict(), plain.state_dict())


@pytest.mark.parametrize("pretrained", [False, True])
def test_bf16_stays_close_to_fp32(train, encoder, seq2seq, pretrained):
    parts = encoder, seq2seq if pretrained else None
    full, half = (train(*tiny.build(*parts), bf16=bf16).state.log_history[-1]["train_loss"] for bf16 in (False, True))
    assert half != full
    assert half == pytest.approx(full, rel=0.02)


def test_initiative_labels_teach_the_gate_when_asked(train, encoder, conversations):
    model, processor = tiny.build(encoder, generator_type="none")
    train(model, processor, max_steps=40, learning_rate=3e-3, initiative_weight=5.0)
    batch = processor(conversations).to(model.device)
    labelled = batch.initiative >= 0
    assert model.eval().select(batch).scores.p_user[labelled].round().tolist() == batch.initiative[labelled].tolist()


def test_pools_are_resampled_each_epoch_in_order_around_the_gold(encoder):
    collator = collator_for(encoder, train_pool_size=8)
    turns = [{"utterance": "", "gold": [17]}, {"utterance": "", "gold": [0], "candidates": list(range(1, 50))}]
    conversation = {"id": "c", "knowledge": [str(n) for n in range(50)], "turns": turns}
    pools = [collator([Example(epoch, conversation)])["batch"].knowledge_indices.tolist() for epoch in (0, 0, 1, 2)]
    assert pools[0] == pools[1] != pools[2] != pools[3]
    for first, second in pools:
        assert (len(first), first, second) == (8, sorted(first), sorted(second))
        assert 17 in first
        assert 0 not in second


def test_isle_deletes_one_pick_and_never_the_last(encoder, conversations):
    collator = collator_for(encoder)
    single = {**conversations[1], "turns": conversations[1]["turns"][:1]}
    deleted = [collator([Example(e, conversations[0]), Example(e, single)])["batch"].deleted for e in range(30)]
    assert {tuple(turns.nonzero().flatten().tolist()) for turns in deleted} == {(0,), (1,), (2,)}


def test_titles_topics_and_ungrounded_replies_are_dropped(encoder, conversations):
    collator = collator_for(encoder, title_dropout=0.5, topic_dropout=0.5, min_grounding=0.5)
    conversations[0]["turns"][1]["response"] = "My uncle won three medals."
    drawn = [collator([Example(epoch, conversations[0])])["batch"] for epoch in range(30)]
    assert len({(int(batch.documents.max()), batch.utterances[0]) for batch in drawn}) == 4
    assert [bool(target) for target in drawn[0].targets] == [True, False, True, True]


def test_a_change_of_subject_offers_both_pools(encoder, conversations):
    skiing, tea, bees = conversations
    collator = collator_for(encoder, subjects=conversations, subject_change_rate=1.0)
    batch = collator([Example(0, skiing)])["batch"]
    assert batch.knowledge_indices[3:5].tolist() == [[-1, 0, 1, 2, 3, 4, -1, -1, -1], [-1, *range(8)]]
    assert batch.sentences[batch.gold[4]] == collator.processor.sentence_tokens(**tea["knowledge"][0])
    assert collator([Example(0, bees)])["batch"].counts()["turns"] == 3  # no other conversation is untitled


def test_vectors_on_disk_serve_only_the_same_encoder(encoder, conversations, tmp_path):
    model, processor = tiny.build(encoder, freeze_encoder=True)
    filled = FrozenVectors(model, processor, tmp_path)
    filled.fill(conversations)
    torch.testing.assert_close(held_by(FrozenVectors(model, processor, tmp_path)), held_by(filled), rtol=0, atol=0)
    torch.nn.init.zeros_(next(model.encoder.parameters()))
    assert not held_by(FrozenVectors(model, processor, tmp_path))


def test_a_huge_pool_is_predicted_apart():
    small, huge = ({"knowledge": [""] * size, "turns": [{}] * 10} for size in (5, 15_000))
    assert [len(batch) for batch in batches([small, small, small, huge, small], 2)] == [2, 1, 1, 1]
