"""The `reading` selector, which stored checkpoints have. test_selector_contract.py has the rest."""

import pytest
import tiny
import torch

from modeling_mike import InputError
from modeling_mike.int8 import use_int8
from modeling_mike.loading import load_checkpoint
from modeling_mike.saved_files import save_bundle
from modeling_mike.selector_reading import EXTRACTED, SHORTLIST, Pair

SETTINGS = {"selector_type": "reading", "generator_type": "none", "freeze_encoder": True, "pooling": "unit"}


@pytest.fixture(scope="module")
def built(encoder):
    return tiny.build(encoder, **SETTINGS)


def readings(built, conversation):
    model, processor = built
    batch = processor(conversation)
    return model.selector.read(model.encode(batch, None)[0], batch.gold.clamp(min=0), batch.turns)[0]


def manual(*turns):
    knowledge = [{"title": f"Part {n // 10}", "text": f"Error e{n} is old."} for n in range(60)]
    return {"knowledge": knowledge, "turns": [{"utterance": said, "gold": gold} for said, gold in turns]}


def test_the_shortlist_is_short_and_has_what_is_named_and_what_comes_next(built):
    pool = readings(built, manual(("What is error e12?", [12]), ("Is error e47 old?", [47])))
    assert pool.shortlisted.sum(1).max() <= SHORTLIST
    assert pool.read.is_extracted.sum(1).max() <= EXTRACTED
    assert {12, 13, 14, 47} <= {place - 1 for place in pool.shortlisted[1].nonzero().flatten().tolist()}


def test_a_declined_question_leaves_the_subject_as_it_was(built):
    pool = readings(built, manual(("What is error e12?", [12]), ("Who rules the hive?", []), ("Go on.", [13])))
    assert pool.to_picks.is_next[2].nonzero().flatten().tolist() == [1 + 13]
    assert pool.situation.section.after_decline.flatten().tolist() == [False, False, True]


def test_leading_resumes_at_the_furthest_pick(built):
    pool = readings(built, manual(("Go on.", [15]), ("What was error e11?", [11]), ("Go on.", [16])))
    assert pool.situation.progress.is_next[2].nonzero().flatten().tolist() == [1 + 16]


def test_the_user_side_picks_nothing_unread_and_the_system_side_nothing_used(built):
    model, processor = built
    conversation = manual(("What is error e12?", [12]), ("Is error e47 old?", [47]))
    scores, unread = model.select(processor(conversation)).scores, ~readings(built, conversation).shortlisted
    assert scores.user_log_probs.exp()[:, 1:][unread[:, 1:]].max() < 1e-6
    assert scores.system_log_probs.exp()[1, 1 + 12] < 1e-6


def test_a_pair_is_read_once(built, monkeypatch):
    reranker, _ = built[0].selector.readers(torch.device("cpu"))
    pairs = [Pair("Is tea old?", "Tea: ", "Tea is old."), Pair("Is tea old?", "", "Bees dance.")]
    first = reranker(pairs)
    monkeypatch.setattr(reranker, "read", None)
    assert reranker(pairs[::-1]) == first[::-1]
    assert "tea" not in repr(reranker.remembered)


def test_a_missing_reader_is_named(encoder, conversations, tmp_path):
    model, processor = tiny.build(encoder, **SETTINGS, extractor=str(tmp_path))
    with pytest.raises(InputError, match=f"{tmp_path}: cannot be loaded"):
        model.select(processor(conversations))


def test_a_bundle_holds_the_selector_alone_and_loads_whole(built, conversations, tmp_path):
    save_bundle(*built, tmp_path)
    model, processor = load_checkpoint(tmp_path)
    torch.testing.assert_close(model.state_dict(), built[0].state_dict(), atol=0, rtol=0)
    assert processor(conversations).sentences == built[1](conversations).sentences
    assert [file.name for file in tmp_path.glob("*.safetensors")] == ["selector.safetensors"]


def test_int8_is_close_and_changes_neither_the_weights_nor_other_models(built, encoder, conversations):
    model, processor = tiny.build(encoder, **SETTINGS)
    use_int8(model, processor)
    batch = processor(conversations)
    quick, exact = (each.select(batch).scores.log_probs.exp() for each in (model, built[0]))
    assert 0 < (quick - exact).abs().max() < 0.05
    torch.testing.assert_close(model.state_dict(), built[0].state_dict(), atol=0, rtol=0)
    assert model.selector.readers(model.device)[0] is not built[0].selector.readers(model.device)[0]
