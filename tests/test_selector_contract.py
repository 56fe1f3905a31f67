"""What every selector promises. Each is trained first, since weights that start at zero would hide a leak."""

import copy
from itertools import product

import pytest
import tiny
import torch
from picking import to_rounding
from transformers import AutoModel

from modeling_mike import SELECTORS, VectorCache, predict
from modeling_mike.batch import ABSENT

SYSTEMS = {
    "mike": {},
    "mike_plus": {"selector_type": "mike_plus"},
    "passages": {"selector_type": "passages"},
    "reading": {"selector_type": "reading"},
    "no_isle": {"ablation": "no_isle"},
    "no_discriminator": {"ablation": "no_discriminator"},
    "system_only": {"ablation": "system_only"},
    "user_only": {"ablation": "user_only"},
    "tmemnet": {"selector_type": "tmemnet"},
    "postks": {"selector_type": "postks"},
    "skt": {"selector_type": "skt"},
    "skt_pipm": {"selector_type": "skt_pipm"},
    "dukenet": {"selector_type": "dukenet"},
    "diffks": {"selector_type": "diffks"},
}
READS_POOL_ORDER = {"diffks"}
REMEMBERS_USED = {"mike_plus", "passages", "reading"}
READS_NO_LABEL = {"postks"}

FROZEN = {"freeze_encoder": True, "pooling": "unit", "score_scale": 10.0, "identity_init": True}
STEPS = 80


@pytest.fixture(scope="module", params=SYSTEMS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def trained(name, encoder):
    model, processor = tiny.build(encoder, **FROZEN | SYSTEMS[name])
    batch, cache = processor(tiny.conversations()), VectorCache()
    optimizer = torch.optim.Adam(model.selector.parameters(), lr=1e-2)
    model.train()
    for step in range(STEPS):
        model(batch, cache, step / STEPS, generator_loss=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.generation_config.max_new_tokens = 2
    return model.eval(), processor


def log_probs(trained, conversations, **options):
    model, processor = trained
    return model.select(processor(conversations), **options).scores.log_probs


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-4)


def scramble(turns, *fields):
    for turn in turns:
        others = {"gold": [0] if turn["gold"] != [0] else [1], "response": "Wasps boil paper on a mountain."}
        turn.update({field: others[field] for field in fields})


def all_turns(conversations):
    return [turn for conversation in conversations for turn in conversation["turns"]]


def test_every_selector_is_under_contract():
    assert {settings.get("selector_type", "mike") for settings in SYSTEMS.values()} == set(SELECTORS)


def test_probabilities_sum_to_one_over_the_real_candidates(trained, conversations):
    real = trained[1](conversations).candidates != ABSENT
    probabilities = log_probs(trained, conversations).exp()
    assert_same((probabilities * real).sum(1), torch.ones(len(real)))
    assert probabilities[~real].max() == 0


@pytest.mark.parametrize("own_history", [False, True])
def test_padding_and_batch_composition_change_nothing(trained, conversations, own_history):
    for batch in (conversations, conversations[::-1]):
        together = log_probs(trained, batch, own_history=own_history).split([len(c["turns"]) for c in batch])
        for conversation, rows in zip(batch, together, strict=True):
            alone = log_probs(trained, [conversation], own_history=own_history)
            assert_same(rows[:, : alone.shape[1]], alone)


def test_no_turn_reads_its_own_or_a_later_label_or_reply(trained, conversations):
    skiing = conversations[0]
    for number, own_history in product(range(len(skiing["turns"])), (False, True)):
        changed = copy.deepcopy(skiing)
        scramble(changed["turns"][number:], "gold", "response")
        before, after = (log_probs(trained, [c], own_history=own_history) for c in (skiing, changed))
        assert_same(after[: number + 1], before[: number + 1])


def test_no_turn_reads_past_its_window(name, trained, conversations, monkeypatch):
    monkeypatch.setattr(trained[0].config, "history_window", 1)
    before = log_probs(trained, conversations[:1])
    scramble(conversations[0]["turns"][:1], *["response"] if name in REMEMBERS_USED else ["gold", "response"])
    assert_same(log_probs(trained, conversations[:1])[2:], before[2:])


def test_predicted_history_reads_no_label(trained, conversations):
    before = log_probs(trained, conversations, own_history=True)
    scramble(all_turns(conversations), "gold")
    assert_same(log_probs(trained, conversations, own_history=True), before)


def test_generated_history_reads_no_label_and_no_reply(trained, conversations):
    before = predict(*trained, conversations, "generated")
    scramble(all_turns(conversations), "gold", "response")
    assert predict(*trained, conversations, "generated") == before


def test_evaluation_draws_no_random_number(trained, conversations):
    model, processor = trained
    state = torch.get_rng_state()
    first, second = (log_probs(trained, conversations, own_history=True) for _ in range(2))
    model(processor(conversations))
    assert torch.equal(first, second)
    assert torch.equal(torch.get_rng_state(), state)


def test_permuting_an_untitled_pool_permutes_the_scores(name, trained, conversations):
    bees, order = conversations[2], [2, 0, 3, 1]
    expected = log_probs(trained, [bees])[:, [0, *(index + 1 for index in order)]]
    for turn in bees["turns"]:
        turn["candidates"] = order
    assert torch.allclose(log_probs(trained, [bees]), expected, atol=1e-3) == (name not in READS_POOL_ORDER)


def test_overfits(name, trained, conversations):
    model, processor = trained
    batch = processor(conversations)
    if name not in READS_NO_LABEL:
        assert batch.acceptable[batch.turns, model.select(batch).places].all()
        return
    # It must predict the replies' words better than any guess that ignores the pick, and the prior must keep up.
    words = [torch.tensor(reply[1:-1]).bincount(minlength=model.config.encoder.vocab_size) for reply in batch.replies]
    blind = torch.distributions.Categorical(sum(counts / counts.sum() for counts in words)).entropy()
    losses = {key: loss.mean(batch.counts()) for key, loss in model(batch).losses.items()}
    assert losses["bag_of_words"] < blind - 0.3
    assert losses["divergence"] < 0.2


def test_reloading_changes_nothing(trained, conversations, tmp_path):
    model, processor = trained
    model.save_pretrained(tmp_path)
    reloaded = AutoModel.from_pretrained(tmp_path), processor
    torch.testing.assert_close(reloaded[0].state_dict(), model.state_dict(), atol=0, rtol=0)
    assert predict(*reloaded, conversations, "predicted") == to_rounding(predict(*trained, conversations, "predicted"))


@pytest.mark.parametrize("generator", ["copy", "seq2seq", "none"])
def test_trains_in_every_stage_on_sparse_conversations(name, encoder, seq2seq, conversations, generator):
    settings = {"generator_type": generator} | SYSTEMS[name]
    model, processor = tiny.build(encoder, seq2seq if generator == "seq2seq" else None, **settings)
    turns = conversations[0]["turns"]
    del turns[0]["gold"], turns[1]["response"]
    turns[2]["candidates"] = []
    bare = {"knowledge": [], "turns": [{"utterance": "Wow."}]}
    for batch, progress in product(([*conversations, bare], [bare]), {0.0, model.selector.warm_up}):
        model.train().zero_grad()
        loss = model(processor(batch), None, progress).loss
        loss.backward()
        assert loss.isfinite()
        assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
