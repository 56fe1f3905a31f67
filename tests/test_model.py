import json
from collections import Counter

import pytest
import tiny
import torch
from picking import to_rounding
from transformers import AutoModel, AutoProcessor, BartConfig, BartForConditionalGeneration, DistilBertConfig

from modeling_mike import InputError, VectorCache, predict
from modeling_mike.batch import NO_KNOWLEDGE
from modeling_mike.encoder import chunks_by_length
from modeling_mike.loading import load_checkpoint


def rows_read(model):
    """A list that grows by every text that the encoder reads."""
    rows = []

    def record(module, args, kwargs):
        rows.extend(tuple(ids[mask].tolist()) for ids, mask in zip(*kwargs.values(), strict=True))

    model.encoder.model.register_forward_pre_hook(record, with_kwargs=True)
    return rows


def test_training_reads_each_distinct_text_once(encoder, conversations):
    model, processor = tiny.build(encoder)
    rows = rows_read(model)
    model.train()(processor(conversations * 2))
    assert len(rows) == len(set(rows)) == 13 + 9


def test_a_cache_spares_the_second_reading(encoder, conversations):
    model, processor = tiny.build(encoder, freeze_encoder=True, generator_type="none")
    rows, cache = rows_read(model), VectorCache()
    for _ in range(2):
        model.train()(processor(conversations), cache)
    assert len(rows) == 13 + 9


def test_a_full_cache_forgets_the_least_recently_used():
    cache = VectorCache(capacity=2)
    cache.store([((1,), 1), ((2,), 2)])
    cache.lookup([(1,)])
    cache.store([((3,), 3)])
    assert cache.lookup([(1,), (2,), (3,)]) == {(1,): 1, (3,): 3}


def test_chunks_are_sorted_by_length_within_a_budget():
    chunks = chunks_by_length([(1,), (1, 2, 3), (1,), (4, 5), (6,), (7,) * 9], budget=6)
    assert [list(map(len, chunk)) for chunk in chunks] == [[9], [3, 2], [1, 1]]


def test_twins_are_one_candidate_and_either_may_be_the_gold(encoder):
    _, processor = tiny.build(encoder)
    batch = processor({"knowledge": ["a", "b", "a"], "turns": [{"utterance": "", "candidates": [0, 1], "gold": [2]}]})
    assert batch.is_gold.tolist() == [[False, True, False]]


def test_a_gold_outside_the_pool_feeds_the_history_and_generator_only(encoder, conversations):
    model, processor = tiny.build(encoder)
    before = processor(conversations[0])
    conversations[0]["turns"][0]["candidates"] = [1, 2]
    after = processor(conversations[0])
    assert after.knowledge_indices[0].tolist()[:4] == [-1, 1, 2, -1]
    assert after.counts()["gold_turns"] == before.counts()["gold_turns"] - 1
    torch.testing.assert_close(model(after).losses["reply"].total, model(before).losses["reply"].total)
    torch.testing.assert_close(model.select(after).scores.log_probs[1:], model.select(before).scores.log_probs[1:])


def test_utterances_keep_their_end_and_sentences_their_start(encoder):
    _, processor = tiny.build(encoder)
    text = "tea " + "a " * 100 + "wood"
    utterance = processor.tokenizer.decode(processor.utterance_tokens(text, "Skiing")).split()
    sentence = processor.tokenizer.decode(processor.sentence_tokens("Ski", text)).split()
    assert (len(utterance), utterance[1], utterance[-2]) == (52, "skiing", "wood")
    assert (len(sentence), sentence[:4]) == (34, ["[CLS]", "ski", "[SEP]", "tea"])


def test_a_typed_special_token_is_text(encoder):
    _, processor = tiny.build(encoder)
    assert processor.utterance_tokens("a [SEP] b").count(processor.tokenizer.sep_token_id) == 1


def test_equal_scores_are_right_by_chance_only(encoder):
    model, processor = tiny.build(encoder, generator_type="none")
    for parameter in model.selector.parameters():
        torch.nn.init.zeros_(parameter)
    pools = [{"knowledge": [f"{n} {word}" for word in "abcd"], "turns": [{"utterance": ""}]} for n in range(200)]
    picks = Counter(prediction["selected"] for prediction in predict(model, processor, pools))
    assert max(picks[index] for index in range(4)) < 80


def test_no_knowledge_is_penalised_outside_training_only(encoder, conversations):
    (plain, processor), (wary, _) = (tiny.build(encoder, no_knowledge_penalty=penalty) for penalty in (0.0, 2.0))
    batch = processor(conversations)
    before, after = (model.select(batch).scores.user_log_probs[:, :2].diff() for model in (plain, wary))
    torch.testing.assert_close(after, before + 2)
    assert plain.train()(batch).losses["selection"] == wary.train()(batch).losses["selection"]


def test_a_repeat_penalty_moves_the_conversation_on(encoder):
    conversation = {"knowledge": ["a", "b", "c"], "turns": [{"utterance": "a"}] * 3}
    settings = {"ablation": "user_only", "generator_type": "none", "no_knowledge_penalty": 100.0}
    for penalty, distinct in ((0.0, 1), (50.0, 3)):
        predictions = predict(*tiny.build(encoder, repeat_penalty=penalty, **settings), [conversation], "predicted")
        assert len({prediction["selected"] for prediction in predictions}) == distinct


def test_plain_strings_and_an_empty_pool_get_replies(encoder):
    model, processor = tiny.build(encoder)
    plain, empty = ({"knowledge": pool, "turns": [{"utterance": "Hello"}]} for pool in (["a", "b", "c"], []))
    assert model.select(processor(empty)).picks.tolist() == [NO_KNOWLEDGE]
    assert all(prediction["response"] for prediction in predict(model, processor, [plain, empty]))


def test_a_conversation_can_be_longer_than_the_window(encoder, conversations):
    model, processor = tiny.build(encoder, history_window=2)
    long = {**conversations[2], "turns": conversations[2]["turns"] * 20}
    log_probs = model.select(processor(long)).scores.log_probs
    torch.testing.assert_close(log_probs[-3:], log_probs[3:6])


def test_too_many_candidates_are_refused(encoder):
    _, processor = tiny.build(encoder)
    with pytest.raises(InputError, match=r"'big' has 300,000 candidates"):
        processor({"id": "big", "knowledge": ["a"] * 1000, "turns": [{"utterance": ""}] * 300})


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ([], "'1' has no turns"),
        ([{"utterance": "", "gold": [-1]}], "'1', turn 0: `gold` has -1"),
        ([{"utterance": ""}, {"utterance": "", "candidates": [0, 2]}], "'1', turn 1: `candidates` has 2"),
    ],
)
def test_a_conversation_that_would_be_misread_is_refused(encoder, conversations, turns, cause):
    with pytest.raises(InputError, match=cause):
        tiny.build(encoder)[1]([conversations[0], {"knowledge": ["a", "b"], "turns": turns}])


def test_another_encoder_and_bart_survive_saving(encoder, conversations, tmp_path):
    tokenizer = tiny.build(encoder)[1].tokenizer
    tokenizer.eos_token, size = tokenizer.sep_token, len(tokenizer)
    distilbert = AutoModel.from_config(DistilBertConfig(vocab_size=size, dim=16, hidden_dim=16, n_layers=1, n_heads=2))
    layers = {
        f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    bart = BartForConditionalGeneration(BartConfig(vocab_size=size, d_model=16, **layers))
    for name, part in (("distilbert", distilbert), ("bart", bart)):
        part.save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
    for seq2seq in (None, str(tmp_path / "bart")):
        parts = tiny.build(str(tmp_path / "distilbert"), seq2seq)
        for part in parts:
            part.save_pretrained(tmp_path / "mike")
        loaded = AutoModel.from_pretrained(tmp_path / "mike"), AutoProcessor.from_pretrained(tmp_path / "mike")
        assert predict(*loaded, conversations) == to_rounding(predict(*parts, conversations))
        torch.testing.assert_close(loaded[0](loaded[1](conversations)).loss, parts[0](parts[1](conversations)).loss)


def test_an_untied_output_layer_survives_saving(encoder, seq2seq, tmp_path):
    model, processor = tiny.build(encoder, seq2seq)
    model.config.seq2seq_untied = True
    model = type(model)(model.config)
    torch.nn.init.constant_(model.generator.model.lm_head.weight, 0.5)
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    generator = load_checkpoint(tmp_path)[0].generator.model
    assert (generator.lm_head.weight == 0.5).all()
    assert generator.shared.weight.equal(model.generator.model.shared.weight)
    assert generator.encoder.embed_tokens.weight is generator.shared.weight
    assert not (generator.shared.weight == 0.5).any()


def test_a_newer_format_is_refused(checkpoint, tmp_path):
    with open(f"{checkpoint}/config.json") as file:
        config = json.load(file)
    assert config["format_version"] == 1
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(InputError, match=r"format version 2.*Upgrade"):
        AutoModel.from_pretrained(tmp_path)


def test_other_folders_are_not_checkpoints(encoder, tmp_path):
    with pytest.raises(InputError, match="not a MIKe checkpoint: it is a 'bert' model"):
        load_checkpoint(encoder)
    with pytest.raises(InputError, match="missing"):
        load_checkpoint(tmp_path / "missing")
