"""What a Hugging Face user does by habit: other precisions, generation settings, threads and damaged files."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
import torch
from transformers import AutoModel, AutoProcessor, GenerationConfig, pipeline

from modeling_mike import InputError, VectorCache, predict
from modeling_mike.loading import load_checkpoint
from modeling_mike.pipeline_mike import PIPELINE_TASK

KNOWLEDGE = tiny.conversations()[0]["knowledge"]


@pytest.fixture(scope="module")
def chat(checkpoint):
    model, processor = load_checkpoint(checkpoint)
    return pipeline(PIPELINE_TASK, model=model, processor=processor, device="cpu")


def ask(text):
    earlier = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": f"Skis {text}", "knowledge": None}]
    return {"messages": [*earlier, {"role": "user", "content": text}], "knowledge": KNOWLEDGE}


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("selector", ["mike", "mike_plus"])
def test_half_precision_gives_nearly_the_same_scores(encoder, seq2seq, conversations, tmp_path, selector, dtype):
    model, processor = tiny.build(
        encoder, seq2seq if selector == "mike_plus" else None, selector_type=selector, pooling="unit"
    )
    model.save_pretrained(tmp_path)
    batch, cache = processor(conversations), VectorCache()
    expected = model.select(batch, vector_cache=cache).scores.log_probs.exp()
    loaded = AutoModel.from_pretrained(tmp_path, dtype=dtype, device_map="cpu")
    assert {weight.dtype for weight in loaded.encoder.parameters()} == {dtype}
    assert {weight.dtype for weight in loaded.selector.parameters()} == {torch.float32}
    for half in (loaded, model.to(dtype)):
        for vectors in (None, cache):
            scores = half.select(batch, vector_cache=vectors).scores
            torch.testing.assert_close(scores.log_probs.float().exp(), expected, atol=0.03, rtol=0)
        assert len(predict(half, processor, conversations[1:2], "predicted", max_new_tokens=2)) == 2
        assert half(batch).loss.isfinite()


def test_the_pretrained_parts_own_rules_apply(checkpoint):
    model = AutoModel.from_pretrained(checkpoint, dtype=torch.float16)
    assert {"BertLayer", "T5Block", "MixedInitiativeSelector"} <= model._no_split_modules
    kept = {name.split(".")[-2] for name, weight in model.generator.named_parameters() if weight.dtype == torch.float32}
    assert kept == {"wo"}


def test_an_encoder_with_frozen_embeddings_still_learns(encoder, conversations):
    model, processor = tiny.build(encoder)
    model.encoder.model.embeddings.requires_grad_(False)
    model.train()(processor(conversations)).loss.backward()
    assert all(weight.grad is not None for weight in model.encoder.model.encoder.parameters())


@pytest.mark.parametrize("pretrained", [False, True])
def test_a_users_generation_config_keeps_the_special_tokens(encoder, seq2seq, conversations, pretrained):
    model, processor = tiny.build(encoder, seq2seq if pretrained else None)
    batch, end = processor(conversations[1]), model.generation_config.eos_token_id
    ending_at_once = {"sequence_bias": [[[end], 1000.0]], "max_new_tokens": 5}
    expected, own = model.generate(batch, **ending_at_once), GenerationConfig(**ending_at_once)
    assert expected.shape[1] == 2
    assert model.generate(batch, generation_config=own).equal(expected)
    assert model.generate(batch, generation_config=GenerationConfig(max_length=4, min_length=4)).shape[1] == 4
    assert own.eos_token_id is None
    model.generation_config = own
    assert model.generate(batch).equal(expected)


def test_the_pipeline_takes_generation_settings_in_every_usual_form(chat):
    question, short = ask("Is it old?"), {"max_new_tokens": 2, "suppress_tokens": [0, 1, 2]}
    expected = chat(question, **short)
    assert expected != chat(question, **short | {"max_new_tokens": 4})
    assert chat(question, generate_kwargs=short) == expected
    assert chat(question, generation_config=GenerationConfig(**short)) == expected
    assert chat(question, **short, return_dict_in_generate=True) == expected
    assert pipeline(PIPELINE_TASK, chat.model, processor=chat.processor, generate_kwargs=short)(question) == expected


def test_the_pipeline_ignores_a_system_message(chat):
    question = ask("Is it old?")
    instructed = [{"role": "system", "content": "Be brief."}, *question["messages"]]
    assert chat(question | {"messages": instructed}) == chat(question)


def test_workers_give_the_same_answers(chat):
    questions = [ask(text) for text in ("tea", "wood", "steel")]
    chat(questions, generate=False)  # fills the cache, whose vectors both runs then share
    assert chat(questions, num_workers=1, batch_size=2) == chat(questions, batch_size=2)


def test_threads_do_not_disturb_each_others_tokens(checkpoint):
    shared, alone = (AutoProcessor.from_pretrained(checkpoint, max_reply_tokens=4) for _ in range(2))
    turns = [{"utterance": f"tea {number} " * 20, "response": f"wood {number} " * 20} for number in range(300)]

    def tokens(processor, turn):
        batch = processor({"knowledge": [], "turns": [turn]})
        return batch.prompts, batch.targets

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as threads:
            made = list(threads.map(tokens, [shared] * len(turns), turns))
    finally:
        sys.setswitchinterval(interval)
    assert made == [tokens(alone, turn) for turn in turns]
    assert {len(target) for _, (target,) in made} == {4}


@pytest.mark.parametrize("content", [None, "", '{"cut": ', "[1]"])
@pytest.mark.parametrize(
    "name",
    ["generation_config.json", "generator_tokenizer/tokenizer.json", "generator_tokenizer/tokenizer_config.json"],
)
def test_a_damaged_file_fails_at_loading_by_name(checkpoint, tmp_path, name, content):
    folder = shutil.copytree(checkpoint, tmp_path / "model")
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_text(content)
    with pytest.raises(InputError, match=".*".join(name.split("/"))) as refusal:
        load_checkpoint(folder)
    assert str(refusal.value).startswith(f"{folder}: {name[:9]}")


@pytest.mark.parametrize("history", ["gold", "generated"])
def test_a_ranking_holds_each_candidate_once_with_the_pick_first(chat, conversations, history):
    predictions = predict(chat.model, chat.processor, conversations[:2], history, max_new_tokens=1)
    pools = [turn.get("candidates", range(len(c["knowledge"]))) for c in conversations[:2] for turn in c["turns"]]
    for prediction, pool in zip(predictions, pools, strict=True):
        assert sorted(prediction["ranking"], key=str) == [*pool, None]
        assert prediction["ranking"][0] == prediction["selected"]
    log_probs = chat.model.select(chat.processor(conversations[0])).scores.log_probs[0]
    assert predictions[0]["ranking"] == [place - 1 if place else None for place in log_probs.argsort(descending=True)]
