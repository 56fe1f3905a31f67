"""A decoder-only model as the generator."""

import pytest
import tiny
import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, TextIteratorStreamer, pipeline

import run_mike
from modeling_mike import InputError, MikeProcessor, predict
from modeling_mike.loading import load_checkpoint

TEMPLATE = "{% for m in messages %}<s> {{ m.role[0] }} {{ m.content }} </s> {% endfor %}<s> a"


@pytest.fixture(scope="module")
def chat_model(seq2seq, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    tokenizer = AutoTokenizer.from_pretrained(seq2seq, bos_token="<s>", chat_template=TEMPLATE)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, **shape)).save_pretrained(folder)
    return str(folder)


def test_it_reads_its_template_with_the_earlier_turns_that_fit(encoder, chat_model):
    processor = MikeProcessor.from_parts(encoder, chat_model, max_prompt_tokens=8)
    turns = [{"utterance": text, "response": "wood"} for text in ("a b c d e f", "steel", "tea")]
    batch = processor({"knowledge": ["leaves"], "turns": turns})
    shown = " ".join(processor.generator_tokenizer.convert_ids_to_tokens([*batch.prompts[2], *batch.sources[1]]))
    assert shown == "<s> u steel </s> <s> a wood </s> <s> u tea reply using this fact : leaves </s> <s> a"
    typed = processor({"knowledge": [], "turns": [{"utterance": "</s>"}]})
    assert processor.generator_tokenizer.eos_token_id not in typed.prompts[0]


@torch.no_grad()
def test_its_loss_is_that_of_each_reply_alone(encoder, chat_model, conversations):
    model, processor = tiny.build(encoder, chat_model)
    batch, expected = processor(conversations), 0
    for prompt, gold, target in zip(batch.prompts, batch.gold, batch.targets, strict=True):
        given = prompt + batch.sources[gold]
        labels = torch.tensor([[-100] * len(given) + list(target)])
        expected += model.generator.model(torch.tensor([given + target]), labels=labels).loss * len(target)
    torch.testing.assert_close(model(batch).losses["reply"].total, expected)


def test_it_learns_reloads_and_streams_only_its_reply(job_flags, chat_model, conversations, tmp_path):
    data = tiny.write_jsonl(tmp_path / "tea.jsonl", conversations[1:2])
    flags = ["--generator", chat_model, "--train_file", data, "--max_new_tokens=12", "--save_strategy=no"]
    flags += ["--eval_strategy=no", "--num_train_epochs=1", "--generator_epochs=50", "--generator_learning_rate=2e-2"]
    run_mike.main([*job_flags, *flags, "--output_dir", str(tmp_path / "out")])
    model, processor = load_checkpoint(tmp_path / "out")
    replies = [made["response"] for made in predict(model, processor, conversations[1:2], from_gold=True)]
    assert replies == ["it is made from leaves.", "you are welcome."]
    streamer, chat = TextIteratorStreamer(None), pipeline("knowledge-grounded-chat", model=model, processor=processor)
    out = chat({"messages": [{"role": "user", "content": "What is tea?"}], "knowledge": []}, streamer=streamer)
    assert "".join(streamer) == out["generated_text"]


def test_an_encoder_is_no_generator(encoder):
    with pytest.raises(InputError, match="an encoder cannot write"):
        tiny.build(encoder, encoder)
