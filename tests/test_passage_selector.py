"""What is particular to the passage selector, on a tiny reranker. test_selector_contract.py has the rest."""

import copy

import pytest
import tiny
import torch
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from modeling_mike import InputError, MikeModel
from modeling_mike.batch import Entry
from modeling_mike.features_leading import Move
from modeling_mike.features_passages import PASSAGES_READ, READ_WHEN_STEERED, group_passages
from modeling_mike.int8 import use_int8
from modeling_mike.reranker import EARLIER_UTTERANCE, SUBJECT, TEXT_TOKENS, Reading

SETTINGS = {"selector_type": "passages", "generator_type": "none", "freeze_encoder": True, "pooling": "unit"}
TEA = Reading("Is it old?", ("What is tea?",), "Tea", "Tea", ("Tea is old.", "Bees dance."))


@pytest.fixture(scope="module")
def built(encoder):
    """With adapters that are not zero."""
    model, processor = tiny.build(encoder, **SETTINGS)
    for weight in model.selector.reranker.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    return model, processor


def manual(*turns):
    knowledge = [{"title": f"Part {n // 3}", "text": f"Error e{n} is old."} for n in range(60)]
    return {"knowledge": knowledge, "turns": [{"utterance": said, "gold": gold} for said, gold in turns]}


def read(built, conversation):
    model, processor = built
    batch = processor(conversation)
    return model.selector.read(model.encode(batch, None)[0], batch.gold.clamp(min=0), batch.turns)[:2]


def test_passages_are_runs_under_one_title():
    places = [("A", 1, 300), ("B", 0, 5), ("A", 0, 300), ("A", 2, 300), ("A", 9, 5), ("", 0, 5), ("", 0, 6)]
    pool = [Entry(title, "x" * length, position) for title, position, length in places]
    assert sorted(group_passages(pool)) == [[1], [2, 0], [3], [4], [5], [6]]


def test_few_passages_are_read_and_among_them_the_last_picks_and_the_next(built):
    pools, scored = read(built, manual(("What is error e14?", [14]), ("Is error e47 old?", [47])))
    assert (scored.is_read & pools.is_opener).sum(1).tolist() == [PASSAGES_READ] * 2
    assert {12, 13, 14, 15, 16, 17} <= {place - 1 for place in scored.is_read[1].nonzero().flatten().tolist()}


def test_a_message_that_only_steers_has_few_passages_read(built, monkeypatch):
    moves = torch.eye(len(Move))[[list(Move).index(move) for move in (Move.ASKS, Move.NEXT)]]
    monkeypatch.setattr(built[0].selector, "moves", lambda utterances: moves)
    pools, scored = read(built, manual(("What is error e13?", [13]), ("Go on.", [14])))
    assert (scored.is_read & pools.is_opener).sum(1).tolist() == [PASSAGES_READ, READ_WHEN_STEERED]
    assert scored.is_read[1, 1 + 14]


def test_a_reply_tells_more_than_its_pick_and_a_decline_does_not_undo_that(built):
    steps = ["a b c", "d e f", "g h i", "j k l"]
    turns = [
        {"utterance": "Go on.", "gold": [0], "response": "a b c d e f"},
        {"utterance": "Why?", "gold": [], "response": steps[3]},
        {"utterance": "Go on.", "response": steps[2]},
    ]
    pools, _ = read(built, {"knowledge": [{"title": "Steps", "text": text} for text in steps], "turns": turns})
    assert pools.situation.progress.is_next[-1, 1:].tolist() == [False, True, False, False]
    assert pools.answers.last.furthest.is_next[-1, 1:].tolist() == [False, False, True, False]
    assert not pools.answers.any.share[0].any()


def test_a_missing_code_is_noticed(built):
    _, scored = read(built, {"knowledge": ["Error e1 is old.", "Error e2 is old."], "turns": [{"utterance": "Is e2?"}]})
    assert scored.coverage.codes_missing_in_sentence[0, 1:].tolist() == [1, 0]


def test_the_reranker_reads_the_conversation_and_every_sentence(built):
    reranker = built[0].selector.reranker
    assert {EARLIER_UTTERANCE, SUBJECT} < set(reranker.encode(TEA).roles)
    with_history, alone = reranker.scores([TEA, TEA._replace(earlier=(), subject="")])
    assert (len(alone), alone != with_history) == (3, True)
    start, middle, end = reranker.encode(TEA._replace(sentences=("tea " * 999, "Bees dance."))).bounds
    assert (end - middle, end - start) == (3, TEXT_TOKENS)


def test_merged_adapters_score_as_attached_ones_do(built, monkeypatch):
    monkeypatch.setattr("modeling_mike.reranker.has_fast_bf16", lambda device: False)
    reranker = copy.deepcopy(built[0].selector.reranker)
    attached = reranker.eval()(reranker.chunks([reranker.encode(TEA)]))
    expected = torch.cat([attached.passages, attached.sentences[0]])
    torch.testing.assert_close(torch.tensor(reranker.scores([TEA])[0]), expected, atol=1e-4, rtol=1e-4)


def test_a_reading_is_remembered_until_the_adapters_change(built, monkeypatch):
    reranker = copy.deepcopy(built[0].selector.reranker)
    [first] = reranker.scores([TEA])
    assert reranker.scores([TEA])[0] is first
    with torch.no_grad():
        reranker.passage_head.bias += 1
    assert reranker.scores([TEA])[0][0] == pytest.approx(first[0] + 1)


@pytest.mark.parametrize(("progress", "learns"), [(0.0, {"reranker"}), (0.5, {"user", "system", "student", "teacher"})])
def test_the_reranker_learns_first_and_then_the_selectors(built, conversations, progress, learns):
    model, processor = copy.deepcopy(built[0]).train(), built[1]
    model(processor(conversations), progress=progress).loss.backward()
    moved = (
        name for name, weight in model.selector.named_parameters() if weight.grad is not None and weight.grad.any()
    )
    assert {name.partition(".")[0] for name in moved} == learns


def test_int8_is_close(built, conversations):
    model, processor = copy.deepcopy(built[0]), built[1]
    use_int8(model, processor)
    quick, exact = (each.select(processor(conversations)).scores.log_probs.exp() for each in (model, built[0]))
    assert 0 < (quick - exact).abs().max() < 0.05


@pytest.mark.parametrize("kind", ["modernbert", "distilbert", "roberta"])
@pytest.mark.parametrize("auto_class", [AutoModel, AutoModelForSequenceClassification])
def test_any_encoder_or_cross_encoder_can_be_the_reranker(encoder, conversations, tmp_path, kind, auto_class):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    tokens = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    shape = AutoConfig.for_model(kind, vocab_size=len(tokenizer), num_labels=1, **sizes, **tokens)
    for part in (auto_class.from_config(shape), tokenizer):
        part.save_pretrained(tmp_path / "reranker")
    model, processor = tiny.build(encoder, **SETTINGS, reranker=str(tmp_path / "reranker"))
    before, optimizer = model.selector.reranker.scores([TEA]), torch.optim.Adam(model.selector.parameters(), 0.01)
    for _ in range(2):
        model.train()(processor(conversations), progress=0.0).loss.backward()
        optimizer.step()
    assert model.selector.reranker.adapters[0].up.weight.any()
    model.eval().save_pretrained(tmp_path / "saved")
    reloaded = MikeModel.from_pretrained(tmp_path / "saved")
    after, again = (torch.tensor(each.selector.reranker.scores([TEA])) for each in (model, reloaded))
    assert not torch.allclose(after, torch.tensor(before))
    torch.testing.assert_close(again, after)


def test_a_message_can_ask_for_a_step_by_its_place(encoder):
    model, processor = tiny.build(encoder, **SETTINGS, selector_settings={"reads_moves": True})
    torch.nn.init.constant_(model.selector.reranker.move_head.bias[list(Move).index(Move.BACK)], 9)
    conversation = manual(("How?", [4]), ("Is it old?", None))
    conversation["turns"][1]["signposts"] = {"step_before": [40], "step_shown": [4]}
    assert model.selector.move("Is it old?") == Move.BACK
    assert model.select(processor(conversation)).scores.user_log_probs[1, 41].exp() > 0.99


def test_a_missing_reranker_is_named(encoder, tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path}: cannot be loaded"):
        tiny.build(encoder, **SETTINGS, reranker=str(tmp_path))


@pytest.mark.parametrize(("old", "new"), [('"rules": 1', '"rules": 0'), ("form.length form.has_content", "form.other")])
def test_a_checkpoint_of_other_features_or_rules_is_refused(built, tmp_path, old, new):
    built[0].save_pretrained(tmp_path)
    MikeModel.from_pretrained(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(InputError, match="trained on other features"):
        MikeModel.from_pretrained(tmp_path)
