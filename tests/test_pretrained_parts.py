"""Each pretrained part is used as its authors intended."""

import json
import shutil

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file
from tokenizers import processors
from transformers import AutoModel, AutoTokenizer, BartConfig
from transformers.utils import logging

from modeling_mike import MikeProcessor
from modeling_mike.features_plus import PoolFeatures
from modeling_mike.loading import load_checkpoint
from training_mike.arguments import parse_arguments
from training_mike.building import build

PROMPTS = {"query": "user: ", "document": "this fact: "}


def sentence_encoder(encoder, folder, pooling, prompts=None, more=()):
    shutil.copytree(encoder, folder)
    (folder / "1_Pooling").mkdir()
    paths = {"Transformer": "", "Pooling": "1_Pooling", **dict.fromkeys(more, "")}
    files = {
        "modules.json": [
            {"name": kind, "path": path, "type": f"sentence_transformers.models.{kind}"} for kind, path in paths.items()
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": 32, **pooling},
        "config_sentence_transformers.json": {"prompts": prompts or {}},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return str(folder)


@pytest.mark.parametrize(
    "pooling", [{"pooling_mode_cls_token": True}, *({"pooling_mode": mode} for mode in ("mean", "max", "lasttoken"))]
)
def test_vectors_are_those_of_sentence_transformers(encoder, tmp_path, pooling):
    library = pytest.importorskip("sentence_transformers")
    name = sentence_encoder(encoder, tmp_path / "encoder", pooling, PROMPTS)
    for part in tiny.build(name, pooling="unit"):
        part.save_pretrained(tmp_path / "mike")
    model, processor = load_checkpoint(tmp_path / "mike")
    sentences, utterance = ["Tea is made from leaves.", "Bees dance."], "What is tea?"
    dialogue, _ = model.encode(processor({"knowledge": sentences, "turns": [{"utterance": utterance}]}), None)
    theirs, options = (
        library.SentenceTransformer(name, device="cpu"),
        {"convert_to_tensor": True, "normalize_embeddings": True},
    )
    torch.testing.assert_close(dialogue.sentences[1:], theirs.encode_document(sentences, **options))
    torch.testing.assert_close(dialogue.utterances, theirs.encode_query([utterance], **options))


def test_what_cannot_be_followed_is_named(encoder, tmp_path):
    name = sentence_encoder(encoder, tmp_path / "encoder", {"pooling_mode": "weightedmean"}, more=["Dense"])
    with pytest.warns(UserWarning, match="weightedmean pooling or its Dense module"):
        tiny.build(name)


def test_e5s_prefixes_are_neither_shared_words_nor_part_of_a_reply(encoder, conversations):
    def read(*prefixes):
        flags = ["--encoder", encoder, "--generator", "copy", "--dataset_name", "sample", "--output_dir", "out"]
        model, processor = build(parse_arguments([*flags, *prefixes]))
        batch = processor(conversations)
        return processor, batch, PoolFeatures(model.encode(batch, None)[0], batch.gold, batch.turns)

    (_, plain_batch, plain), (processor, batch, e5) = (
        read(),
        read("--query_prefix", "query: ", "--passage_prefix", "passage: "),
    )
    assert (processor.query_prefix, processor.passage_prefix) == ("query: ", "passage: ")
    assert batch.targets == plain_batch.targets
    for texts in ("sentences", "titles", "topic", "utterance", "reply"):
        assert getattr(e5, texts).words.equal(getattr(plain, texts).words)


def test_with_no_threshold_hindsight_only_chooses_among_sentences(encoder, tmp_path, conversations):
    model, processor = tiny.build(encoder, selector_type="mike_plus", pooling="unit")
    model.save_pretrained(tmp_path / "mike")
    model = type(model).from_pretrained(tmp_path / "mike")
    batch = processor([*conversations, {"knowledge": [], "turns": [{"utterance": "Hi", "response": "Hi", "gold": []}]}])
    inputs = model.encode(batch, None)[0], batch.gold, batch.turns
    before, after = model.selector(*inputs).log_probs.exp(), model.selector.hindsight(*inputs).exp()
    torch.testing.assert_close(after[:, 0], before[:, 0])
    torch.testing.assert_close(after.sum(1), before.sum(1))
    assert not after.allclose(before, atol=0.01)


def test_bart_reads_a_pair_of_texts_and_t5_an_instruction(encoder, seq2seq, tmp_path):
    bart = AutoTokenizer.from_pretrained(seq2seq)
    bart.add_special_tokens({"bos_token": "<s>"})
    bart.backend_tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", bart.bos_token_id))
    bart.save_pretrained(tmp_path)
    BartConfig().save_pretrained(tmp_path)

    def prompt(generator):
        processor = MikeProcessor.from_parts(encoder, generator)
        batch = processor({"knowledge": [{"title": "Tea", "text": "leaves"}], "turns": [{"utterance": "tea"}]})
        return " ".join(processor.generator_tokenizer.convert_ids_to_tokens([*batch.prompts[0], *batch.sources[1]]))

    assert prompt(str(tmp_path)) == "<s> user : tea </s> </s> tea : leaves </s>"
    assert prompt(seq2seq) == "user : tea reply using this fact about tea : leaves </s>"


def test_an_untied_generator_loads_without_a_warning_and_a_missing_weight_with_one(
    encoder, seq2seq, tmp_path, caplog, monkeypatch
):
    flan = shutil.copytree(seq2seq, tmp_path / "flan")
    weights = load_file(flan / "model.safetensors")
    weights["lm_head.weight"] = weights["shared.weight"] + 1
    del weights["encoder.final_layer_norm.weight"]
    save_file(weights, flan / "new.safetensors")
    (flan / "new.safetensors").replace(flan / "model.safetensors")
    monkeypatch.setattr(logging.get_logger(), "propagate", True)
    with pytest.warns(UserWarning, match="encoder.final_layer_norm.weight"):
        model, _ = tiny.build(encoder, str(flan))
    assert model.generator.model.lm_head.weight.equal(weights["lm_head.weight"])
    assert not caplog.records


def test_no_part_would_fetch_gpu_kernels(encoder, seq2seq, checkpoint):
    for model in (tiny.build(encoder, seq2seq)[0], AutoModel.from_pretrained(checkpoint)):
        assert not [name for name, part in model.train().named_modules() if getattr(part, "use_kernels", False)]
    assert AutoModel.from_pretrained(checkpoint, use_kernels=True).use_kernels
