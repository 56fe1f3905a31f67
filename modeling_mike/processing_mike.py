"""Conversations to tokens, and generated tokens back to text."""

import copy
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoTokenizer, PreTrainedTokenizerBase, ProcessorMixin

from .batch import ABSENT, NO_KNOWLEDGE, ConversationBatch, Tokens, pad
from .errors import InputError
from .pools import Entry, read_entries, read_pool
from .questions import asks

Conversation = Mapping[str, Any]

MAX_CANDIDATES = 200_000  # in all the pools of one conversation
NO_KNOWLEDGE_ENTRY = Entry("", "no knowledge", 0)
INITIATIVE_LABELS = {"user": 1, "system": 0, None: ABSENT}


@lru_cache(maxsize=2**17)
def tokenize(tokenizer: PreTrainedTokenizerBase, text: str) -> Tokens:
    # A "[SEP]" that a user types is text.
    return tuple(tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False))


@lru_cache(maxsize=16)
def frame(tokenizer: PreTrainedTokenizerBase) -> tuple[int, int]:
    """[CLS] and [SEP]. Asking the tokenizer for them each time is slow."""
    return tokenizer.cls_token_id, tokenizer.sep_token_id


def pool_sizes(conversation: Conversation) -> list[int]:
    pools = (turn.get("candidates") for turn in conversation["turns"])
    return [len(conversation["knowledge"] if pool is None else pool) for pool in pools]


def check_size(conversation: Conversation) -> None:
    size = sum(pool_sizes(conversation))
    if size > MAX_CANDIDATES:
        raise InputError(
            f"Conversation {conversation.get('id')!r} has {size:,} candidates over all its turns; the limit is "
            f"{MAX_CANDIDATES:,}. Give its turns shorter `candidates` lists, or split it."
        )


class MikeProcessor(ProcessorMixin):
    """Turns whole conversations, in the format of docs/data.md, into a `ConversationBatch`.

    Args:
        tokenizer: The encoder's.
        generator_tokenizer: The generator's; for the copy decoder, the encoder's again.
        prompted: The generator reads the recent dialogue as a prompt of its own. Otherwise it reads the very
            tokens that the encoder reads, as the copy decoder does.
        titles_apart: Leave titles out of sentences, and the topic out of the first utterance, since the selector
            reads them on their own, as MIKe+ does.
        max_utterance_tokens: An utterance keeps this many of its last tokens.
        max_sentence_tokens: A sentence, with its title, keeps this many of its first.
        max_reply_tokens: So does a reply.
        max_prompt_tokens: A prompted generator reads at most this much of the dialogue, and of the sentence.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        generator_tokenizer: PreTrainedTokenizerBase,
        prompted: bool = False,
        titles_apart: bool = False,
        max_utterance_tokens: int = 52,
        max_sentence_tokens: int = 34,
        max_reply_tokens: int = 52,
        max_prompt_tokens: int = 96,
    ) -> None:
        if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
            raise InputError(f"{tokenizer.name_or_path} is not BERT-like: its tokenizer has no [CLS] and [SEP].")
        self.prompted = prompted
        self.titles_apart = titles_apart
        self.max_utterance_tokens = max_utterance_tokens
        self.max_sentence_tokens = max_sentence_tokens
        self.max_reply_tokens = max_reply_tokens
        self.max_prompt_tokens = max_prompt_tokens
        super().__init__(tokenizer, generator_tokenizer)

    @classmethod
    def from_parts(cls, encoder: str, seq2seq: str | None = None, **settings: Any) -> Self:
        """The processor for `MikeModel.from_parts` with the same two names."""
        tokenizer = AutoTokenizer.from_pretrained(encoder)
        generator_tokenizer = AutoTokenizer.from_pretrained(seq2seq) if seq2seq else copy.deepcopy(tokenizer)
        return cls(tokenizer, generator_tokenizer, bool(seq2seq), **settings)

    def __call__(self, conversations: Conversation | Sequence[Conversation]) -> ConversationBatch:
        conversations = [conversations] if isinstance(conversations, Mapping) else conversations
        # Keyed by conversation too, since one sentence can stand differently in two of them.
        rows = {(ABSENT, NO_KNOWLEDGE_ENTRY): NO_KNOWLEDGE}
        columns: dict[str, list] = defaultdict(list)
        for number, conversation in enumerate(conversations):
            check_size(conversation)
            entries = read_entries(conversation["knowledge"])
            for turn in conversation["turns"]:
                pool = read_pool(entries, turn.get("candidates"))
                golds = [entries[index] for index in turn.get("gold") or ()]
                for entry in (*pool, *golds[:1]):
                    rows.setdefault((number, entry), len(rows))
                labelled = turn.get("gold") is not None
                columns["candidates"].append([NO_KNOWLEDGE, *(rows[number, entry] for entry in pool)])
                columns["knowledge_indices"].append([ABSENT, *pool.values()])
                columns["gold"].append(rows[number, golds[0]] if golds else NO_KNOWLEDGE if labelled else ABSENT)
                columns["acceptable"].append([labelled and not golds, *(entry in golds for entry in pool)])

        turns = [(c, number, turn) for c in conversations for number, turn in enumerate(c["turns"])]
        topics = {number: (c.get("topic") or "").casefold() for number, c in enumerate(conversations)}
        documents = {key: number for number, key in enumerate(dict.fromkeys((n, e.title) for n, e in rows if e.title))}
        sentences = [self.sentence_tokens(entry.title, entry.text) for _, entry in rows]
        utterances = [self.utterance_tokens(turn["utterance"], None if n else c.get("topic")) for c, n, turn in turns]
        return ConversationBatch(
            ids=[str(c.get("id", number)) for number, c in enumerate(conversations)],
            titles=[self._name(""), *(self._name(title) for _, title in documents)],
            sentences=sentences,
            sources=[self._source(entry) for _, entry in rows] if self.prompted else sentences,
            documents=torch.tensor([documents.get((n, entry.title), ABSENT) for n, entry in rows]),
            positions=torch.tensor([entry.position for _, entry in rows]),
            in_topic=torch.tensor([bool(e.title) and e.title.casefold() == topics[n] for n, e in rows]),
            tiebreaks=torch.tensor([zlib.crc32(f"{e.text}\n{e.title}".encode()) for _, e in rows]),
            turn_numbers=torch.tensor([number for _, number, _ in turns]),
            topics=[self._name(c.get("topic") or "") for c, *_ in turns],
            questions=torch.tensor([asks(turn["utterance"]) for *_, turn in turns]),
            utterances=utterances,
            replies=[self._reply(turn.get("response") or "") for *_, turn in turns],
            prompts=[self._prompt(c["turns"], n) for c, n, _ in turns] if self.prompted else utterances,
            targets=[self._target(turn["response"]) if turn.get("response") else () for *_, turn in turns],
            candidates=pad(columns["candidates"]),
            knowledge_indices=pad(columns["knowledge_indices"]),
            gold=torch.tensor(columns["gold"]),
            acceptable=pad(columns["acceptable"], False).bool(),
            initiative=torch.tensor([INITIATIVE_LABELS[turn.get("initiative")] for *_, turn in turns]),
            deleted=torch.zeros(len(turns), dtype=torch.bool),
        )

    def sentence_tokens(self, title: str, text: str) -> Tokens:
        # A long heading must leave room for the sentence.
        heading = self._heading(title, self.max_sentence_tokens // 2)
        return self._framed((heading + tokenize(self.tokenizer, text))[: self.max_sentence_tokens - 2])

    def utterance_tokens(self, utterance: str, topic: str | None = None) -> Tokens:
        heading = self._heading(topic, self.max_utterance_tokens // 2)
        room = self.max_utterance_tokens - 2 - len(heading)
        return self._framed(heading + tokenize(self.tokenizer, utterance)[-room:])

    def decode(self, token_ids: Tensor | Sequence[int], **kwargs: Any) -> str:
        """One generated reply as text."""
        kwargs = {"skip_special_tokens": True, **kwargs}
        text = self.generator_tokenizer.decode(token_ids, **kwargs).strip()
        # The copy decoder can open a reply with the second piece of a word.
        return text if self.prompted else text.replace("##", "")

    def batch_decode(self, sequences: Tensor | Sequence[Sequence[int]], **kwargs: Any) -> list[str]:
        return [self.decode(token_ids, **kwargs) for token_ids in sequences]

    def _framed(self, tokens: Tokens) -> Tokens:
        opening, closing = frame(self.tokenizer)
        return (opening, *tokens, closing)

    def _heading(self, title: str | None, limit: int) -> Tokens:
        if not title or self.titles_apart:
            return ()
        return (*tokenize(self.tokenizer, title)[: limit - 1], frame(self.tokenizer)[1])

    def _name(self, title: str) -> Tokens:
        return self._framed(tokenize(self.tokenizer, title)[: self.max_sentence_tokens // 2])

    def _reply(self, text: str) -> Tokens:
        return self._framed(tokenize(self.tokenizer, text)[: self.max_reply_tokens - 2])

    def _prompt(self, turns: Sequence[Mapping[str, Any]], number: int) -> Tokens:
        previous_reply = turns[number - 1].get("response") if number else None
        dialogue = f"Bot: {previous_reply} " if previous_reply else ""
        dialogue += f"User: {turns[number]['utterance']}"
        return tokenize(self.generator_tokenizer, dialogue)[-self.max_prompt_tokens :]

    def _source(self, entry: Entry) -> Tokens:
        text = f"Reply using this fact about {entry.title}: " if entry.title else "Reply using this fact: "
        text = "Reply without any fact." if entry is NO_KNOWLEDGE_ENTRY else text + entry.text
        tokens = tokenize(self.generator_tokenizer, text)[: self.max_prompt_tokens]
        return (*tokens, self.generator_tokenizer.eos_token_id)

    def _target(self, reply: str) -> Tokens:
        tokenizer = self.generator_tokenizer
        if self.prompted:
            # The tokenizer adds what its model was pretrained to write: for BART, a start token too.
            return tuple(tokenizer(text_target=reply, truncation=True, max_length=self.max_reply_tokens).input_ids)
        return self._reply(reply)[1:]
