"""Tiny pretrained parts and conversations, made on the spot so that no test downloads anything."""

import json
import string
from array import array
from collections import Counter
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from tokenizers.pre_tokenizers import BertPreTokenizer
from transformers import (
    BertConfig,
    BertForQuestionAnswering,
    BertForSequenceClassification,
    BertModel,
    BertTokenizer,
    PreTrainedTokenizerFast,
    T5Config,
    T5ForConditionalGeneration,
)

from modeling_mike import MikeModel, MikeProcessor

ROOT = Path(__file__).parent.parent
SMALL = {"turn_layers": 1, "decoder_layers": 1, "dropout": 0.0}


def conversations():
    """Three, which differ in length, pool size, titles and topic."""
    skiing = [
        {"title": "Skiing", "text": "Skiing is five thousand years old."},
        {"title": "Skiing", "text": "It began as a way to travel."},
        {"title": "Skiing", "text": "Races came much later."},
        {"title": "Ski", "text": "Early skis were cut from wood."},
        {"title": "Ski", "text": "Today they have steel edges."},
    ]
    tea = [
        {"title": "Tea", "text": "Tea is made from leaves."},
        {"title": "Tea", "text": "Green tea is dried at once."},
        {"title": "Water", "text": "Water boils sooner on a mountain."},
    ]
    bees = ["Bees make honey.", "A hive has one queen.", "Bees dance to give directions.", "Wasps make paper."]

    def turn(utterance, response, gold, **others):
        return {"utterance": utterance, "response": response, "gold": gold, **others}

    skiing_turns = [
        turn("Is it an old sport?", "Five thousand years old!", [0]),
        turn("Wow.", "It began as travel.", [1], candidates=[0, 1, 2], initiative="system"),
        turn("What were skis made of?", "They were cut from wood.", [3], initiative="user"),
        turn("Go on.", "Now they have steel edges.", [4, 2], initiative="system"),
    ]
    tea_turns = [turn("What is tea?", "It is made from leaves.", [0]), turn("Thanks!", "You are welcome.", [])]
    bees_turns = [
        turn("", "Did you know that bees dance?", [2]),
        turn("Who rules the hive?", "One queen.", [1], initiative="user"),
        turn("Nice.", "They make honey too.", [0]),
    ]
    return [
        {"id": "skiing", "topic": "Skiing", "knowledge": skiing, "turns": skiing_turns},
        {"id": "tea", "topic": "Tea", "knowledge": tea, "turns": tea_turns},
        {"id": "bees", "knowledge": bees, "turns": bees_turns},
    ]


def write_jsonl(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def held_by(cache):
    """Every vector in a `VectorCache`, by its text."""
    return cache.lookup([tuple(array("i", key)) for key in cache.rows])


def _vocabulary(special):
    text = json.dumps(conversations()).lower() + " no knowledge bot user reply using this fact about without any"
    words = Counter(word for word, _ in BertPreTokenizer().pre_tokenize_str(text))
    letters = string.ascii_lowercase + string.digits
    pieces = [*special, *letters, *string.punctuation, *(f"##{letter}" for letter in letters), *words]
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}


def save_encoder(folder):
    vocabulary = _vocabulary(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    BertModel(BertConfig(vocab_size=len(vocabulary), **shape, **no_dropout)).save_pretrained(folder)
    return str(folder)


def save_readers(encoder):
    """Untrained readers in the encoder's shape and beside it, as settings."""
    folders = {}
    for role, kind, labels in (
        ("reranker", BertForSequenceClassification, 1),
        ("extractor", BertForQuestionAnswering, 2),
    ):
        folders[role] = f"{encoder}-{role}"
        if not Path(folders[role]).exists():
            torch.manual_seed(0)
            kind(BertConfig.from_pretrained(encoder, num_labels=labels, initializer_range=0.3)).save_pretrained(
                folders[role]
            )
            BertTokenizer.from_pretrained(encoder).save_pretrained(folders[role])
    return folders


def save_seq2seq(folder):
    vocabulary = _vocabulary(["<pad>", "</s>", "<unk>"])
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
    tokenizer.normalizer = BertTokenizer().backend_tokenizer.normalizer
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    tokenizer.decoder = decoders.WordPiece()
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0}
    config = T5Config(vocab_size=len(vocabulary), decoder_start_token_id=0, **shape)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


def build(encoder, seq2seq=None, seed=0, **settings):
    """An untrained model in evaluation mode, and its processor."""
    if settings.get("selector_type") in ("passages", "reading"):
        settings = save_readers(encoder) | settings
    torch.manual_seed(seed)
    model = MikeModel.from_parts(encoder, seq2seq, **SMALL | settings)
    model.generation_config.max_new_tokens = 8
    return model, MikeProcessor.from_parts(encoder, seq2seq, titles_apart=model.selector.titles_apart)
