"""What is particular to each rival. What they share is in test_selector_contract.py."""

import math

import pytest
import tiny
import torch

from modeling_mike.selector_rivals import bag_of_words_loss, divergence, reinforce, smoothed_gold_loss, standardised

FROZEN = {"freeze_encoder": True, "pooling": "unit", "score_scale": 10.0, "identity_init": True}


@pytest.fixture
def build(encoder, conversations):
    def build(selector, **settings):
        model, processor = tiny.build(encoder, selector_type=selector, **settings)
        return model, processor(conversations)

    return build


def reached(model, loss):
    """The parts that get gradient: the encoder, the generator and each layer of the selector."""
    model.zero_grad()
    loss.backward(retain_graph=True)
    names = (name for name, weight in model.named_parameters() if weight.grad is not None)
    return {name.removeprefix("selector.").split(".")[0] for name in names}


SKT_TEACHER = "encoder dialogue_reader knowledge_reader posterior_query"


@pytest.mark.parametrize(
    ("selector", "progress", "losses", "parts"),
    [
        ("tmemnet", 0, "selection reply", "encoder generator"),
        ("postks", 0.24, "bag_of_words", "encoder posterior_query words"),
        ("postks", 0.25, "bag_of_words divergence reply", "encoder generator posterior_query words"),
        ("skt", 0, "posterior divergence reply", f"{SKT_TEACHER} generator prior_query"),
        ("skt_pipm", 0.49, "posterior reply", f"{SKT_TEACHER} generator"),
        (
            "skt_pipm",
            0.5,
            "selection divergence bag_of_words reply",
            "generator prior_query attention_query summary words",
        ),
        (
            "dukenet",
            0.66,
            "selection prior_tracker posterior_tracker reply",
            "encoder generator shifter prior_tracker posterior_tracker",
        ),
        (
            "dukenet",
            0.67,
            "selection posterior_tracker divergence dual_shifter dual_tracker reply",
            "generator shifter prior_tracker posterior_tracker",
        ),
        ("diffks", 0, "selection reply", "encoder generator match pool_reader difference judge"),
    ],
)
def test_each_stage_has_its_losses_and_trains_its_parts(build, selector, progress, losses, parts):
    model, batch = build(selector)
    output = model.train()(batch, None, progress)
    assert set(output.losses) == set(losses.split())
    assert reached(model, output.loss) == set(parts.split())
    assert model.encoder.learning


@pytest.mark.parametrize(
    ("selector", "loss", "parts"),
    [
        ("postks", "divergence", "head"),
        ("skt", "posterior", "dialogue_reader knowledge_reader posterior_query"),
        ("skt", "divergence", "dialogue_reader knowledge_reader posterior_query prior_query"),
        ("dukenet", "divergence", "prior_tracker"),
        ("dukenet", "dual_shifter", "shifter"),
        ("dukenet", "dual_tracker", "posterior_tracker"),
    ],
)
def test_a_loss_trains_only_its_own_parts(build, selector, loss, parts):
    model, batch = build(selector, **FROZEN)
    assert reached(model, model.train()(batch).losses[loss].total) == set(parts.split())


@pytest.mark.parametrize("selector", ["tmemnet", "postks", "skt", "dukenet"])
def test_identity_init_starts_from_the_scaled_cosine(build, selector):
    model, batch = build(selector, **FROZEN)
    dialogue, _ = model.encode(batch, None)
    cosines = torch.cosine_similarity(dialogue.utterances[:, None], dialogue.candidates(batch.turns), -1)
    torch.testing.assert_close(model.select(batch).scores.log_probs, dialogue.log_softmax(10 * cosines, batch.turns))


def test_postks_reads_no_label(build):
    model, batch = build("postks")
    before = model(batch).loss
    batch.gold.zero_()
    assert model(batch).loss == before


@pytest.mark.parametrize("selector", ["skt", "skt_pipm", "dukenet"])
def test_an_earlier_pick_is_the_gold_or_else_inferred_from_the_reply(encoder, selector):
    model, processor = tiny.build(encoder, selector_type=selector, **FROZEN)
    knowledge = ["Bees make honey.", "A hive has one queen.", "Wasps make paper."]

    def second_turn(own_history=False, **first):
        turns = [{"utterance": knowledge[0], **first}, {"utterance": "Go on."}]
        batch = processor({"knowledge": knowledge, "turns": turns})
        return model.select(batch, own_history).scores.log_probs[1]

    # Let the previous pick count, which at the start it does not.
    query = model.selector.shifter.match.query if selector == "dukenet" else model.selector.prior_query
    torch.nn.init.normal_(query.weight[:, -model.config.width :])
    inferred = second_turn(own_history=True, response=knowledge[1], gold=[2])
    torch.testing.assert_close(inferred, second_turn(response=knowledge[1], gold=[1]))
    assert not torch.allclose(inferred, second_turn(response=knowledge[1], gold=[2]), atol=1e-3)
    # Without a reply, the pick that the utterance suggested stands.
    torch.testing.assert_close(second_turn(own_history=True), second_turn(gold=[0]))


def test_diffks_reads_the_last_two_picks(build):
    model, batch = build("diffks", **FROZEN)
    before = model.select(batch).scores.log_probs
    batch.gold[0] = 0
    moved = (model.select(batch).scores.log_probs - before).abs().amax(1) > 1e-5
    assert moved[:4].tolist() == [False, True, True, False]


def test_label_smoothing_spreads_over_the_real_candidates(build):
    _, batch = build("skt")
    log_probs = torch.zeros(batch.candidates.shape)
    log_probs[1] = torch.tensor([-1, -2, -3, -4, -1e4, -1e4])  # four candidates, of which the third is the gold
    assert smoothed_gold_loss(log_probs, batch).total == pytest.approx(0.9 * 3 + 0.1 * 2.5)


def test_the_bag_of_words_averages_each_reply_without_its_frame(build):
    _, batch = build("postks")
    batch.replies = [(0, 1, 2, 2, 0), (0, 0), (0, 3, 0)]
    batch.targets = [reply[1:-1] for reply in batch.replies]
    assert bag_of_words_loss(-torch.tensor([[100.0, 1, 4, 7]] * 3), batch).total == (1 + 4 + 4) / 3 + 7
    batch.replies, batch.query_prefix_length = [(0, *reply) for reply in batch.replies], 1
    assert bag_of_words_loss(-torch.tensor([[100.0, 1, 4, 7]] * 3), batch).total == (1 + 4 + 4) / 3 + 7


def test_divergence_runs_from_the_first_distribution():
    q, p = torch.tensor([[0.5, 0.5]]), torch.tensor([[0.9, 0.1]])
    assert divergence(q.log(), p.log()) == pytest.approx(0.5 * math.log(0.5 / 0.9) + 0.5 * math.log(5))


@pytest.mark.parametrize(
    ("rewards", "expected"), [([], []), ([-3.0], [0]), ([-0.1] * 7, [0] * 7), ([-5.0, -3.0, -1.0], [-1, 0, 1])]
)
def test_rewards_are_standardised_without_dividing_by_zero(rewards, expected):
    assert standardised(torch.tensor(rewards)).tolist() == expected


def test_reinforcement_favours_the_better_rewarded_draw():
    log_probs = torch.zeros(3, 2, requires_grad=True)
    reinforce(log_probs, torch.tensor([0, 1, 1]), torch.tensor([-5.0, -3.0, -1.0])).total.backward()
    assert log_probs.grad.tolist() == [[1, 0], [0, 0], [0, -1]]


def test_the_bag_of_words_is_a_mean_however_many_replies_are_dropped(encoder, conversations):
    batch = tiny.build(encoder)[1](conversations)
    batch.targets[:4] = [()] * 4  # as `min_grounding` does
    log_probs = torch.full((len(batch.turns), 1000), -3.0)
    assert bag_of_words_loss(log_probs, batch).mean(batch.counts()).item() == pytest.approx(3)


@pytest.mark.parametrize("name", ["mike", "skt_pipm", "dukenet"])
def test_attention_never_has_dropout_without_gradients(encoder, conversations, monkeypatch, name):
    """Apple's MPS raises an error on that."""
    model, processor = tiny.build(encoder, selector_type=name, dropout=0.1)
    model.encoder.model.encoder.layer[0].attention.self.dropout.p = 0.1
    attend, calls = torch.nn.functional.scaled_dot_product_attention, set()

    def record(query, key, value, attn_mask=None, dropout_p=0.0, *args, **kwargs):
        calls.add((dropout_p > 0, torch.is_grad_enabled()))
        return attend(query, key, value, attn_mask, dropout_p, *args, **kwargs)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", record)
    model.train()(processor(conversations))
    assert (True, True) in calls
    assert (True, False) not in calls
