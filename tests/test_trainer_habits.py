"""What a user of `Trainer` does by habit works, or is refused by name."""

import math

import datasets
import pytest
import tiny
import torch
from transformers import TrainerCallback

from common_mike import UserError
from modeling_mike import InputError
from modeling_mike.loading import load_checkpoint
from training_mike.inference import Inference
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer


@pytest.fixture
def make(tmp_path, encoder, conversations):
    def make(parts=None, data=conversations, validation=conversations, options=None, **settings):
        model, processor = parts or tiny.build(encoder)
        settings = {"save_strategy": "no", "disable_tqdm": True, "bf16": False, "max_steps": 2} | settings
        args = MikeTrainingArguments(str(tmp_path), **settings)
        return MikeTrainer(model, args, processor, data, validation, **options or {})

    return make


def moved_by(trainer):
    before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
    trainer.train()
    return {name for name, weight in trainer.model.named_parameters() if not weight.equal(before[name])}


def logged(trainer, key):
    return [logs[key] for logs in trainer.state.log_history if key in logs]


def test_generator_epochs_trains_in_stages_and_frozen_weights_stay_frozen(make, encoder):
    model, processor = tiny.build(encoder)
    for part in (model.encoder.model.embeddings, model.selector.user, next(model.generator.parameters())):
        part.requires_grad_(False)
    frozen = {name for name, weight in model.named_parameters() if not weight.requires_grad}
    trainer = make((model, processor), generator_epochs=1, logging_steps=1)
    moved = moved_by(trainer)
    assert {name.partition(".")[0] for name in moved} == {"encoder", "selector", "generator"}
    assert not moved & frozen
    assert frozen == {name for name, weight in model.named_parameters() if not weight.requires_grad}
    assert logged(trainer, "selection_loss") and not logged(trainer, "reply_loss")


def test_a_subclass_and_its_callbacks_serve_both_stages(make):
    began = []

    class Mine(MikeTrainer):
        def compute_loss(self, *arguments, **options):
            began.append(self.stage)
            return super().compute_loss(*arguments, **options)

    class Note(TrainerCallback):
        def on_train_begin(self, *arguments, **kwargs):
            began.append("begin")

    plain = make(generator_epochs=1, max_steps=1)
    Mine(plain.model, plain.whole_args, plain.processor, plain.train_dataset, callbacks=[Note]).train()
    assert began == ["begin", "selector", "begin", "generator"]


def test_the_trainer_alone_spares_a_users_checkpoint_folder(make, tmp_path):
    (tmp_path / "checkpoint-1").mkdir()
    with pytest.raises(InputError, match="checkpoint-1: was not written by MIKe"):
        make(save_strategy="epoch").train(resume_from_checkpoint=True)
    assert list(tmp_path.iterdir()) == [tmp_path / "checkpoint-1"]


def test_isle_is_logged_each_epoch_of_a_short_run(make):
    trainer = make(max_steps=-1, num_train_epochs=2, per_device_train_batch_size=2)
    trainer.train()
    assert len(logged(trainer, "teacher_accuracy")) == 2


def test_only_the_encoders_last_layers_learn_when_asked(make):
    moved = {name for name in moved_by(make(trained_encoder_layers=1)) if name.startswith("encoder.")}
    assert moved and all(".layer.0." in name for name in moved)


def test_lora_trains_saves_and_reloads(make, encoder, conversations, tmp_path):
    peft = pytest.importorskip("peft")
    model, processor = tiny.build(encoder)
    config = peft.LoraConfig(target_modules=["query", "value"], modules_to_save=["selector"])
    best = {"save_strategy": "epoch", "eval_strategy": "epoch", "load_best_model_at_end": True}
    trainer = make((peft.get_peft_model(model, config), processor), learning_rate=1e-2, **best)
    moved = {(name.split(".")[2], "lora_" in name) for name in moved_by(trainer)}
    assert moved == {("encoder", True), ("selector", False), ("generator", False)}
    trainer.save_model()
    reloaded = peft.PeftModel.from_pretrained(tiny.build(encoder, seed=1)[0], tmp_path).merge_and_unload()
    batch = processor(conversations)
    torch.testing.assert_close(reloaded.eval().select(batch).scores, trainer.model.eval().select(batch).scores)
    torch.testing.assert_close(reloaded(batch).losses["reply"].total, trainer.model(batch).losses["reply"].total)
    assert reloaded.generate(batch).equal(trainer.model.generate(batch))

    model = tiny.build(encoder)[0]
    model.encoder.model = peft.get_peft_model(model.encoder.model, peft.LoraConfig())
    with pytest.raises(InputError, match="wrap the whole model"):
        make((model, processor))


def test_several_evaluation_sets_compute_metrics_and_predict(make, conversations):
    def replies(prediction):
        records, turns = prediction
        return {"replies": sum(r["response"] is not None for r, _ in zip(records, turns, strict=True))}

    sets = {"long": conversations[:1], "short": conversations[1:2]}
    trainer = make(validation=sets, options={"compute_metrics": replies})
    scores = trainer.evaluate()
    assert (scores["eval_long_replies"], scores["eval_short_replies"]) == (4, 2)
    assert scores["eval_recall_at_1"] == (scores["eval_long_recall_at_1"] + scores["eval_short_recall_at_1"]) / 2
    with torch.no_grad():
        assert scores["eval_long_loss"] == pytest.approx(trainer.model(trainer.processor(sets["long"])).loss.item())
    predictions, turns, metrics = trainer.predict(conversations)
    assert (len(predictions), len(turns), metrics["test_replies"], "test_f1" in metrics) == (9, 9, 9, True)


def test_predict_scores_as_a_job_does(make, conversations):
    metrics = make(from_gold=True).predict(conversations).metrics
    assert (metrics["test_perplexity"] > 1, "test_grounding" in metrics) == (True, False)


def test_a_data_collator_takes_the_processors_place_and_isle_goes_on(make, encoder):
    model, processor = tiny.build(encoder)
    seen = []
    trainer = make(
        (model, processor), options={"data_collator": lambda c: seen.extend(c) or processor(c)}, logging_steps=2
    )
    trainer.train()
    assert {conversation["id"] for conversation in seen} == {"skiing", "tea", "bees"}
    assert logged(trainer, "locating_loss")[0] > 0
    with pytest.raises(InputError, match="data_collator must return"):
        make(options={"data_collator": list}).train()


def test_a_stream_trains_as_a_list_does(make, conversations):
    stream = datasets.IterableDataset.from_generator(lambda: iter(conversations))
    trainers = [make(data=data, max_steps=3, logging_steps=1) for data in (conversations, stream)]
    for trainer in trainers:
        trainer.train()
    assert logged(trainers[1], "selection_loss") == pytest.approx(logged(trainers[0], "selection_loss"), rel=1e-4)


def test_workers_that_outlive_an_epoch_draw_what_the_trainer_alone_does(make):
    settings = {"max_steps": 6, "logging_steps": 1, "per_device_train_batch_size": 2}
    trainers = [make(**settings), make(**settings, dataloader_num_workers=1, dataloader_persistent_workers=True)]
    for trainer in trainers:
        trainer.train()
    assert logged(trainers[1], "loss") == logged(trainers[0], "loss")


def test_a_bad_conversation_in_a_list_is_named(make, conversations):
    conversations[1]["turns"][0]["gold"] = [99]
    with pytest.raises(Exception, match=r"conversation 1: .*gold has 99"):
        make()


@pytest.mark.parametrize(("metric", "stages"), [("recall_at_1", 1), ("loss", 1), ("f1", 2), ("perplexity", 2)])
def test_any_metric_can_choose_the_checkpoint_and_steer_the_rate(make, metric, stages):
    trainer = make(
        metric_for_best_model=metric,
        lr_scheduler_type="reduce_lr_on_plateau",
        **dict.fromkeys(["eval_strategy", "save_strategy"], "epoch"),
        **dict.fromkeys(["eval_on_start", "load_best_model_at_end"], True),
        **dict.fromkeys(["generator_epochs", "max_steps"], 1),
    )
    trainer.train()
    assert len(logged(trainer, "eval_loss")) == 2
    assert (len(trainer.best_scores), math.isfinite(trainer.best_scores[metric])) == (stages, True)
    assert trainer.lr_scheduler.mode == ("min" if metric == "loss" else "max")
    assert trainer.whole_args.greater_is_better == (metric in ("recall_at_1", "f1"))


@pytest.mark.parametrize("frozen", [False, True])
def test_neftune_reaches_each_pretrained_part_that_learns(make, encoder, seq2seq, frozen):
    losses = []
    for alpha in (None, 5.0):
        trainer = make(tiny.build(encoder, seq2seq, freeze_encoder=frozen), neftune_noise_alpha=alpha, logging_steps=1)
        trainer.train()
        losses.append([logged(trainer, f"{part}_loss")[0] for part in ("selection", "reply")])
    assert [plain != noisy for plain, noisy in zip(*losses, strict=True)] == [not frozen, True]


@pytest.mark.parametrize("selector", ["skt", "tmemnet"])
def test_the_generators_stage_keeps_a_rivals_own_picks(make, encoder, conversations, monkeypatch, selector):
    model, processor = tiny.build(encoder, selector_type=selector)
    from_gold, reply_inputs = [], model.reply_inputs

    def record(batch, turns, picks, states):
        from_gold.append(picks.equal(batch.gold[turns]))
        return reply_inputs(batch, turns, picks, states)

    monkeypatch.setattr(model, "reply_inputs", record)
    moved = moved_by(make((model, processor), options={"stage": "generator"}))
    assert {name.partition(".")[0] for name in moved} == {"generator"}
    assert from_gold == [selector == "tmemnet"] * 2


def test_half_precision_evaluation_leaves_trainings_vectors_alone(make, encoder, conversations):
    trainer = make(tiny.build(encoder, freeze_encoder=True), bf16_full_eval=True)
    Inference(trainer.model, trainer.processor, trainer.args, trainer.vectors).predictions(
        conversations, generate=False
    )
    assert not trainer.vectors.lookup(trainer.processor(conversations).sentences)


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_the_launchers_precision_wins_over_our_default(monkeypatch, precision):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", precision)
    monkeypatch.setattr("training_mike.settings.has_fast_bf16", lambda device: True)
    assert MikeTrainingArguments("out").mixed_precision == precision


@pytest.mark.parametrize(
    ("name", "value"), [("label_smoothing_factor", 0.1), ("deepspeed", "z.json"), ("report_to", "swanlab")]
)
def test_flags_that_cannot_work_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"--{name} "):
        MikeTrainingArguments("out", **{name: value})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optim": "galore_adamw"}, "--optim .*galore_torch"),
        ({"adam_beta1": 2.0}, "--optim .*beta"),
        ({"lr_scheduler_type": "cosine_with_min_lr"}, "--lr_scheduler_kwargs .*min_lr"),
    ],
)
def test_an_optimizer_or_schedule_that_cannot_be_built_is_refused_by_name(make, settings, message):
    with pytest.raises(UserError, match=message):
        make(**settings).train()


def test_a_flag_without_effect_says_so(caplog):
    MikeTrainingArguments("out", eval_accumulation_steps=2)
    assert [record.message.partition(":")[0] for record in caplog.records] == [
        "--eval_accumulation_steps has no effect"
    ]


def test_no_checkpoint_before_the_selectors_last_stage_is_the_best(make, encoder):
    parts = tiny.build(encoder, selector_type="passages", selector_settings={"reranker_share": 0.5})
    often = {"save_strategy": "epoch", "eval_strategy": "epoch", "load_best_model_at_end": True}
    trainer = make(parts, max_steps=4, learning_rate=0.0, **often)
    trainer.train()
    assert trainer.state.best_global_step == 3


@pytest.mark.parametrize("declines", [False, True])
def test_a_trained_model_learns_when_to_decline_only_from_data_that_declines(make, encoder, tmp_path, declines):
    for part in tiny.build(encoder, selector_type="passages", selector_settings={"reranker_share": 0.0}):
        part.save_pretrained(tmp_path / "trained")
    data = [tiny.conversations()[declines]]
    moved = moved_by(make(load_checkpoint(tmp_path / "trained"), data, max_steps=1))
    assert [any(job in name for name in moved) for job in ("ranking", "answering")] == [True, declines]


def test_what_is_cut_is_named_with_its_flag(make, encoder, seq2seq, conversations, caplog):
    make(tiny.build(encoder, seq2seq))
    assert not caplog.records
    conversations[1]["knowledge"][0]["text"] = "tea " * 200
    make(tiny.build(encoder, seq2seq))
    assert [record.message for record in caplog.records] == [
        "8% of the sentences are cut at 34 tokens. To read more of them, raise --max_sentence_tokens.",
        "11% of the generator's prompts are cut at 96 tokens. To read more of them, raise --max_prompt_tokens.",
    ]
