import pickle

import pytest
import tiny
import torch

from modeling_mike import InputError, predict


@pytest.fixture(params=["copy", "seq2seq"])
def parts(request, encoder, seq2seq):
    model, processor = tiny.build(encoder, seq2seq if request.param == "seq2seq" else None)
    # At its usual scale, an untrained decoder writes much the same whatever came before.
    for parameter in model.generator.parameters():
        if parameter.dim() == 2:
            torch.nn.init.normal_(parameter, std=0.3)
    return model, processor


@pytest.mark.parametrize("num_beams", [1, 3])
def test_cached_and_uncached_generation_agree(parts, conversations, num_beams):
    model, processor = parts
    batch = processor(conversations)
    cached = model.generate(batch, num_beams=num_beams, use_cache=True)
    assert cached.equal(model.generate(batch, num_beams=num_beams, use_cache=False))
    assert len(cached.unique()) > 5


def test_a_reply_does_not_depend_on_the_rest_of_the_batch(parts, conversations):
    alone = [prediction["response"] for c in conversations for prediction in predict(*parts, [c])]
    assert alone == [prediction["response"] for prediction in predict(*parts, conversations)]


def test_sampling_follows_the_seed(parts, conversations):
    model, processor = parts

    def sample(seed):
        torch.manual_seed(seed)
        return model.generate(processor(conversations), do_sample=True, temperature=3.0).tolist()

    assert sample(1) == sample(1) != sample(2)


@pytest.mark.parametrize("num_beams", [1, 3])
def test_search_constraints_act_on_copied_tokens(encoder, conversations, num_beams):
    model, processor = tiny.build(encoder)
    torch.nn.init.constant_(model.generator.decoder.copy_gate.bias, 30.0)
    batch, settings = processor(conversations[0]), {"num_beams": num_beams, "min_new_tokens": 6, "max_new_tokens": 6}
    picks = model.select(batch).picks
    free = model.generate(batch, **settings)[:, 1:].tolist()
    constrained = model.generate(batch, no_repeat_ngram_size=1, **settings)[:, 1:].tolist()
    assert any(len(set(reply)) < 6 for reply in free)
    for reply, utterance, pick in zip(constrained, batch.utterances, picks, strict=True):
        assert len(set(reply)) == 6
        assert set(reply) <= {*utterance, *batch.sentences[pick]}


@pytest.mark.parametrize("chunk", [3, 256])
def test_generation_scores_are_the_training_likelihood(encoder, conversations, monkeypatch, chunk):
    monkeypatch.setattr("modeling_mike.generators.CPU_CHUNK_TARGETS", chunk)
    model, processor = tiny.build(encoder)
    batch = processor({**conversations[0], "turns": conversations[0]["turns"][:1]})
    output = model.generate(batch, batch.gold, return_dict_in_generate=True, output_logits=True)
    batch.targets = [tuple(output.sequences[0, 1:].tolist())]
    log_likelihood = sum(logits[0, token] for logits, token in zip(output.logits, batch.targets[0], strict=True))
    torch.testing.assert_close(model(batch).losses["reply"].total, -log_likelihood)


def test_no_word_piece_marker_reaches_a_user(encoder):
    _, processor = tiny.build(encoder)
    assert processor.decode(processor.tokenizer.convert_tokens_to_ids(["[CLS]", "##s", "tea", "##s"])) == "s teas"


def test_a_model_without_a_generator_says_so(encoder, conversations):
    model, processor = tiny.build(encoder, generator_type="none")
    assert {prediction["response"] for prediction in predict(model, processor, conversations)} == {None}
    with pytest.raises(InputError, match="without a generator"):
        model.generate(processor(conversations))


def test_a_batch_from_a_worker_process_keeps_its_sources(encoder, seq2seq, conversations):
    batch = tiny.build(encoder, seq2seq)[1](conversations)
    assert pickle.loads(pickle.dumps(batch)).sources == [batch.sources[row] for row in range(len(batch.sentences))]
