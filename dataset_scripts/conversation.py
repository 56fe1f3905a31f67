"""The conversation format, as Python types and as a `datasets` schema."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal, NotRequired, TypedDict

from datasets import Features, List, Value


class Sentence(TypedDict):
    title: str  # "" if it has none
    text: str
    position: NotRequired[int]  # in the document of that title, from 0; always present once loaded


class Turn(TypedDict):
    utterance: str  # "" when the system speaks first
    response: str | None
    candidates: list[int] | None  # indices into the knowledge; None means all of it
    gold: list[int] | None  # every right sentence, the main one first; [] means no knowledge, None unlabelled
    references: list[str]  # further replies, beside `response`
    initiative: Literal["user", "system"] | None
    kind: NotRequired[str | None]  # any label by which to break the scores down; always present once loaded


class Conversation(TypedDict):
    id: str
    topic: str  # "" if it has none
    knowledge: list[Sentence]
    turns: list[Turn]


def turns_of(conversations: Iterable[Conversation]) -> list[Turn]:
    return [turn for conversation in conversations for turn in conversation["turns"]]


def pool_of(conversation: Mapping[str, Any], turn: Mapping[str, Any]) -> Sequence[int]:
    """Return the turn's candidates, as indices into the knowledge."""
    return range(len(conversation["knowledge"])) if turn.get("candidates") is None else turn["candidates"]


def golds_in_pool(conversation: Conversation, turn: Turn) -> list[int]:
    """Return the turn's candidates that have a gold's title and text."""
    knowledge, words = conversation["knowledge"], itemgetter("title", "text")
    golds = {words(knowledge[index]) for index in turn["gold"] or ()}
    return [index for index in pool_of(conversation, turn) if words(knowledge[index]) in golds]


def count_golds_outside_pools(conversation: Conversation) -> int:
    """Count the turns that cannot be picked right."""
    return sum(not golds_in_pool(conversation, turn) for turn in conversation["turns"] if turn["gold"])


FEATURES = Features(
    id=Value("string"),
    topic=Value("string"),
    knowledge=List({"title": Value("string"), "text": Value("string"), "position": Value("int32")}),
    turns=List(
        {
            "utterance": Value("string"),
            "response": Value("string"),
            "candidates": List(Value("int32")),
            "gold": List(Value("int32")),
            "references": List(Value("string")),
            "initiative": Value("string"),
            "kind": Value("string"),
        }
    ),
)
