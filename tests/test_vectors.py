import copy
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random
from types import SimpleNamespace

import pytest
import tiny
import torch
from tiny import held_by

from modeling_mike import InputError, VectorCache
from modeling_mike.encoder import BLOCK_ROWS
from training_mike import vectors
from training_mike.vectors import FrozenVectors


def entries(numbers):
    return [((number, 7), torch.full((4,), float(number))) for number in numbers]


def test_memory_follows_the_capacity_and_a_vector_outlives_its_row():
    cache = VectorCache(capacity=BLOCK_ROWS + 1)
    cache.store(entries([0]))
    [held] = cache.lookup([(0, 7)]).values()
    cache.store(entries(range(1, 4 * BLOCK_ROWS)))
    assert held.tolist() == [0] * 4
    assert len(cache.blocks) == 2
    assert held_by(copy.deepcopy(cache)).keys() == dict(entries(range(3 * BLOCK_ROWS - 1, 4 * BLOCK_ROWS))).keys()
    assert all(vector[0] == text[0] for text, vector in held_by(cache).items())


def test_a_cache_begun_in_inference_mode_serves_training():
    cache = VectorCache()
    with torch.inference_mode():
        cache.store(entries([1]))
    cache.store(entries([2]))
    weight = torch.ones(4, requires_grad=True)
    sum(weight @ vector for vector in cache.lookup([(1, 7), (2, 7)]).values()).backward()
    assert weight.grad.tolist() == [3] * 4


def test_threads_that_evict_each_other_get_their_own_vectors():
    cache = VectorCache(capacity=8)

    def use(seed):
        random, right = Random(seed), []
        for _ in range(200):
            stored = entries(random.sample(range(20), 4))
            cache.store(stored)
            right += [bool(vector[0] == text[0]) for text, vector in cache.lookup(dict(stored)).items()]
        return right

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            right = [answer for answers in threads.map(use, range(4)) for answer in answers]
    finally:
        sys.setswitchinterval(interval)
    assert set(right) == {True}


@pytest.mark.parametrize("selector", ["mike", "mike_plus"])
def test_filling_finds_every_text_and_processes_each_sentence_once(encoder, conversations, selector, monkeypatch):
    model, processor = tiny.build(encoder, freeze_encoder=True, selector_type=selector)
    outside = {"knowledge": ["In.", "Gold.", "Unused."], "turns": [{"utterance": "", "candidates": [0], "gold": [1]}]}
    corpus = [*conversations, outside] * 3
    needed = {text for group in model.texts_to_encode(processor(corpus)) for text in group}

    processed, tokens_of = [], processor.sentence_tokens
    monkeypatch.setattr(processor, "sentence_tokens", lambda *parts: processed.append(parts) or tokens_of(*parts))
    filled = FrozenVectors(model, processor)
    filled.fill(corpus)
    assert set(held_by(filled)) == needed
    assert processed.count(("Tea", "Tea is made from leaves.")) == 1


def test_processes_share_the_encoding_and_get_the_vectors_of_one(encoder, conversations, tmp_path, monkeypatch):
    model, processor = tiny.build(encoder, freeze_encoder=True)
    monkeypatch.setattr("modeling_mike.encoder.CPU_CHUNK_TOKENS", 32)
    alone = FrozenVectors(model, processor)
    alone.fill(conversations)

    monkeypatch.setattr(vectors, "gather_object", lambda own: own)
    processes = [FrozenVectors(model, processor, tmp_path) for _ in range(2)]
    for rank, process in enumerate(processes):
        monkeypatch.setattr(vectors, "PartialState", partial(SimpleNamespace, process_index=rank, num_processes=2))
        process.fill(conversations)
    first, second = (set(held_by(process)) for process in processes)
    assert first and second and not first & second
    torch.testing.assert_close(held_by(FrozenVectors(model, processor, tmp_path)), held_by(alone), rtol=0, atol=0)


def test_an_interrupted_filling_keeps_its_finished_rounds(encoder, conversations, tmp_path, monkeypatch):
    model, processor = tiny.build(encoder, freeze_encoder=True)
    monkeypatch.setattr(vectors, "ROUND_TEXTS", 4)

    def interrupted():
        yield conversations[0]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        FrozenVectors(model, processor, tmp_path).fill(interrupted())
    resumed, unbroken = FrozenVectors(model, processor, tmp_path), FrozenVectors(model, processor)
    assert held_by(resumed)
    for cache in (resumed, unbroken):
        cache.fill(conversations)
    torch.testing.assert_close(held_by(resumed), held_by(unbroken), rtol=0, atol=0)


def test_a_damaged_file_of_vectors_is_named(encoder, conversations, tmp_path):
    model, processor = tiny.build(encoder, freeze_encoder=True)
    FrozenVectors(model, processor, tmp_path).fill(conversations)
    [path] = tmp_path.rglob("*.safetensors")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match=f"{path.name}: damaged"):
        FrozenVectors(model, processor, tmp_path)
