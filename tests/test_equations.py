"""The paper's equations, each against a computation written out in full."""

import math

import pytest
import tiny
import torch
from torch.testing import assert_close

from modeling_mike.batch import ABSENT

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def parts(encoder, conversations):
    model, processor = tiny.build(encoder, history_window=2)
    for name, parameter in model.named_parameters():
        if name.endswith("positions.weight"):
            torch.nn.init.normal_(parameter)
    batch = processor(conversations)
    return model, batch, model.encode(batch, None)[0]


def token_states(model, tokens):
    return model.encoder.model(torch.tensor([tokens])).last_hidden_state[0]


def last_state(turn_encoder, vectors):
    """`Turns(...)` on exactly these vectors."""
    return turn_encoder.read(vectors[None])[0, -1]


def test_eq_1_pools_each_text_on_its_own(parts):
    model, batch, dialogue = parts
    for tokens, vector in zip(batch.sentences, dialogue.sentences, strict=True):
        assert_close(vector, token_states(model, tokens).sum(0) / math.sqrt(len(tokens) * 32))


@pytest.mark.parametrize(("turn", "earlier"), [(0, []), (2, [0, 1]), (3, [1, 2]), (4, []), (5, [4])])
def test_eq_2_to_4_mix_two_selectors_over_the_window(parts, turn, earlier):
    model, batch, dialogue = parts
    selector, rows = model.selector, batch.candidates[turn][batch.candidates[turn] != ABSENT]
    x, k, picks = dialogue.utterances[turn], dialogue.sentences[rows], dialogue.sentences[batch.gold[earlier]]

    user = (selector.user.match.candidate(k) @ selector.user.match.query(x)).softmax(0)
    state = last_state(selector.system.history, picks)
    system = (selector.system.match.candidate(k) @ selector.system.match.query(state)).softmax(0)
    u = selector.student.head(torch.cat([last_state(selector.student.history, picks), x])).sigmoid()

    scores = model.select(batch).scores
    assert_close(scores.user_log_probs[turn, : len(rows)].exp(), user)
    assert_close(scores.system_log_probs[turn, : len(rows)].exp(), system)
    assert_close(scores.p_user[turn], u[0])
    assert_close(scores.log_probs[turn, : len(rows)].exp(), u * user + (1 - u) * system)


def test_eq_5_to_8_mix_writing_and_copying(parts):
    model, batch, _ = parts
    decoder, total = model.generator.decoder, 0.0
    for utterance, gold, target in zip(batch.utterances, batch.gold, batch.targets, strict=True):
        source = utterance + batch.sentences[gold]
        memory = torch.cat([token_states(model, utterance), token_states(model, batch.sentences[gold])])
        inputs = model.encoder.embed(torch.tensor([[utterance[0], *target[:-1]]]))
        states = decoder.transformer(inputs_embeds=inputs, encoder_hidden_states=memory[None]).last_hidden_state[0]
        for h, token in zip(states, target, strict=True):
            alpha = (decoder.pointer_key(memory) @ decoder.pointer_query(h)).softmax(0)
            g = decoder.copy_gate(torch.cat([h, alpha @ memory])).sigmoid()
            copied = sum(weight for weight, held in zip(alpha, source, strict=True) if held == token)
            total -= math.log((1 - g) * decoder.vocabulary(h).softmax(0)[token] + g * copied)
    assert model(batch).losses["reply"].total.item() == pytest.approx(total, rel=1e-4)


def test_eq_9_and_11_read_the_current_pick_and_renumber_after_a_deletion(parts):
    model, batch, dialogue = parts
    batch.deleted[1] = True
    teacher, logits = model.selector.teacher, model(batch).initiative

    def judge(turns):
        return teacher.head(last_state(teacher.history, dialogue.sentences[batch.gold[turns]]))

    assert_close(logits.teacher[:5], torch.cat([judge(t) for t in ([0], [0, 1], [0, 1, 2], [1, 2, 3], [4])]))
    assert_close(logits.teacher_on_gaps, torch.cat([judge(turns) for turns in ([0], [0, 2], [0, 2, 3])]))


def test_eq_13_and_14_average_each_loss_and_halve_isles(parts):
    model, batch, _ = parts
    log_probs, output = model.select(batch).scores.log_probs, model(batch)
    selection = [-log_probs[turn, batch.candidates[turn].tolist().index(gold)] for turn, gold in enumerate(batch.gold)]
    reply = output.losses["reply"].total / sum(map(len, batch.targets))
    isle = output.losses["locating"].total / (3 + 1 + 2) + output.losses["pseudo_label"].total / len(selection)
    assert_close(output.loss, sum(selection) / len(selection) + reply + 0.5 * isle)
