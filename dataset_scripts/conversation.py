"""The conversation format, as Python types and as a `datasets` schema."""

from typing import Literal, TypedDict

from datasets import Features, List, Value


class Sentence(TypedDict):
    title: str  # "" if it has none
    text: str


class Turn(TypedDict):
    utterance: str  # "" when the system speaks first
    response: str | None
    candidates: list[int] | None  # indices into the knowledge; None means all of it
    gold: list[int] | None  # the first is the training target; [] means no knowledge, None unlabelled
    references: list[str]  # further replies, beside `response`
    initiative: Literal["user", "system"] | None


class Conversation(TypedDict):
    id: str
    topic: str  # "" if it has none
    knowledge: list[Sentence]
    turns: list[Turn]


FEATURES = Features(
    id=Value("string"),
    topic=Value("string"),
    knowledge=List({"title": Value("string"), "text": Value("string")}),
    turns=List(
        {
            "utterance": Value("string"),
            "response": Value("string"),
            "candidates": List(Value("int32")),
            "gold": List(Value("int32")),
            "references": List(Value("string")),
            "initiative": Value("string"),
        }
    ),
)
