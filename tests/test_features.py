import math

import pytest
import tiny
import torch

from modeling_mike.english import asks
from modeling_mike.features_plus import PoolFeatures


@pytest.fixture
def parts(encoder):
    return tiny.build(encoder, selector_type="mike_plus", pooling="unit", history_window=2, question_prior=2.0)


def relate(parts, conversation):
    model, processor = parts
    batch = processor(conversation)
    return PoolFeatures(model.encode(batch, None)[0], batch.gold, batch.turns)


def test_features_of_earlier_picks(parts, conversations):
    # The columns are "no knowledge", three sentences of Skiing and two of Ski. The picks are columns 1, 2 and 4.
    picks = relate(parts, conversations[0]).to_picks
    assert not any(relation[0].any() for relation in picks)
    assert picks.repeats_last[2].tolist() == [0, 0, 1, 0, 0, 0]
    assert picks.already_used[3].tolist() == [0, 1, 1, 0, 1, 0]  # the first has left the window
    assert picks.same_document[2].tolist() == [0, 1, 1, 1, 0, 0]
    assert picks.is_next[2].tolist() == [0, 0, 0, 1, 0, 0]
    assert picks.is_next_but_one[1].tolist() == [0, 0, 0, 1, 0, 0]
    assert picks.nearness_before[2].tolist() == [0, 1, 0, 0, 0, 0]
    assert picks.nearness_after[1].tolist() == pytest.approx([0, 0, 1, 2**-0.5, 0, 0])


def test_neighbours_follow_the_document_and_not_the_pool(parts, conversations):
    pool = relate(parts, {**conversations[0], "turns": [{"utterance": "", "candidates": [3, 1, 4, 0], "gold": [0]}]})
    before, after = (places[0].masked_fill(~exists[0], -1).tolist() for places, exists in pool.neighbours)
    assert (before, after) == ([-1, -1, 4, 1, -1], [-1, 3, -1, -1, 2])


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [("Is it?", True), ("Let's talk about tea.", True), ("Tell me more about it", False), ("Tell me more.", False)],
)
def test_a_request_must_name_its_subject(utterance, expected):
    assert asks(utterance) is expected


def test_overlap_weighs_a_word_by_its_rarity_in_the_pool(parts):
    pool = relate(
        parts, {"knowledge": ["green tea", "tea tea", "wood"], "turns": [{"utterance": "green tea", "gold": []}]}
    )
    green, tea = 1 - math.log(2) / math.log(4), 1 - math.log(3) / math.log(4)
    scale = math.sqrt(green**2 + tea**2 + 1)
    assert pool.overlap(pool.utterance)[0].tolist() == pytest.approx([0, (green + tea) / scale, tea / scale, 0])


def test_permuting_a_titled_pool_permutes_the_scores(parts, conversations):
    model, processor = parts
    order = [4, 2, 0, 3, 1]
    turns = [{**turn, "candidates": None} for turn in conversations[0]["turns"]]
    straight, permuted = (
        model.select(processor({**conversations[0], "turns": these})).scores.log_probs[:, 1:]
        for these in (turns, [{**turn, "candidates": order} for turn in turns])
    )
    torch.testing.assert_close(permuted, straight[:, order])


def test_the_pseudo_label_sums_teacher_posterior_and_question(parts, conversations):
    model, processor = parts
    batch = processor(conversations[0])
    scores, labels = model.select(batch).scores, model(batch).initiative.teacher
    teacher = model.selector.teacher(model.encode(batch, None)[0], batch.gold, batch.turns)
    user, system = ((log_probs.exp() * batch.acceptable).sum(1) for log_probs in scores[1:3])
    torch.testing.assert_close(labels[1:], (teacher + (user / system).log() + torch.tensor([2, -2, 2, -2]))[1:])
    assert labels[0].sigmoid() > 0.999
    assert not labels.requires_grad


def test_hindsight_finds_the_sentence_that_a_reply_used(parts, conversations):
    model, processor = parts
    knowledge = conversations[0]["knowledge"]

    def history(response, **options):
        batch = processor({"knowledge": knowledge, "turns": [{"utterance": "Hello", "response": response}]})
        return model.complete_history(model.encode(batch, None)[0], batch.gold, **options).item()

    assert [history(sentence["text"]) for sentence in knowledge] == [1, 2, 3, 4, 5]
    assert history(None) == history(knowledge[0]["text"], hindsight=False)


def plus_scores(encoder, conversations, **settings):
    model, processor = tiny.build(encoder, selector_type="mike_plus", pooling="unit", selector_settings=settings)
    torch.nn.init.ones_(model.selector.student.head.bias)
    return model.select(processor(conversations)).scores


@pytest.mark.parametrize("separate", [True, False])
def test_separate_sides_hide_the_previous_reply_from_the_user_selector_alone(encoder, conversations, separate):
    silent = [{**c, "turns": [{**turn, "response": "Hm."} for turn in c["turns"]]} for c in conversations]
    first, second = (plus_scores(encoder, data, separate_sides=separate) for data in (conversations, silent))
    assert torch.allclose(first.user_log_probs, second.user_log_probs, atol=1e-5) == separate
    assert not torch.allclose(first.system_log_probs, second.system_log_probs, atol=1e-5)


def test_gate_scale_multiplies_the_head_over_the_utterance(encoder, conversations):
    plain, tripled = (plus_scores(encoder, conversations, gate_scale=scale).p_user for scale in (1, 3))
    torch.testing.assert_close(tripled, (plain.logit() + 2).sigmoid())
