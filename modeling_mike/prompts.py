"""How a pretrained generator is shown the dialogue and the picked sentence.

instruction, for T5:  Bot: Hello. User: What is tea? Reply using this fact about Tea: Tea is made from leaves.</s>
pair, for BART:       <s>Bot: Hello. User: What is tea?</s></s>Tea: Tea is made from leaves.</s>
"""

from functools import lru_cache
from typing import NamedTuple

from transformers import AutoConfig, PreTrainedTokenizerBase

from .batch import Tokens
from .pools import NO_KNOWLEDGE_ENTRY, Entry

PROMPT_STYLES = ("instruction", "pair")


class Markers(NamedTuple):
    """The special tokens around the dialogue and the sentence."""

    opening: Tokens
    between: Tokens
    closing: Tokens


def prompt_style_for(seq2seq: str) -> str:
    """The T5 family was trained on instructions. Others, such as BART, would copy one into the reply."""
    return "instruction" if "t5" in AutoConfig.from_pretrained(seq2seq).model_type else "pair"


@lru_cache(maxsize=16)
def markers(tokenizer: PreTrainedTokenizerBase, style: str) -> Markers:
    if style == "instruction":
        return Markers((), (), (tokenizer.eos_token_id,))
    pair = tokenizer("a", "a", return_special_tokens_mask=True, split_special_tokens=True)
    tokens = tuple(pair.input_ids)
    words = [place for place, is_special in enumerate(pair.special_tokens_mask) if not is_special]
    first, last = words[0], words[-1]
    between = tuple(tokens[place] for place in range(first, last) if place not in words)
    return Markers(tokens[:first], between, tokens[last + 1 :])


def source_text(entry: Entry, style: str) -> str:
    if style == "pair":
        return f"{entry.title}: {entry.text}" if entry.title else entry.text
    if entry is NO_KNOWLEDGE_ENTRY:
        return "Reply without any fact."
    about = f" about {entry.title}" if entry.title else ""
    return f"Reply using this fact{about}: {entry.text}"
