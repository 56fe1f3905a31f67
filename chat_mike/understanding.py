"""From a message as it was typed to the questions that are put to the model."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePath

from modeling_mike.english import has_pronoun, stems

from .documents import READERS
from .ranking import Question, Turn
from .retrieval.index import Index
from .spelling import defined_acronyms, spellings_for, without_typos

LONG_MESSAGE = 30  # words
WORDS_READ = 60
SELF_CONTAINED = 2  # content words, with which a question needs none of the story around it
MOST_QUESTIONS = 3

_QUESTION_WORD = r"(?:how|hows|what|whats|when|where|which|who|why)\b"
_OPENER = rf"(?:{_QUESTION_WORD}|(?:is|are|was|were|do|does|did|can|could|may|should|will|would|must) (?!not\b))"
_ASKS = re.compile(rf"\?\W*$|^\W*(?:(?:and|also|so|ok|hi)\W+)*{_OPENER}", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
_SECOND_QUESTION = re.compile(
    rf"(?<=\?)\s+(?:(?:and|also),? )*|,? (?:and|also|and also),? (?={_OPENER})", re.IGNORECASE
)
_FILE_NAME = re.compile(
    rf"(?P<lead>\b(?:in|from|according to|per|of) (?:the |my |our )?(?:file )?)?[\"'`]?"
    rf"(?P<name>(?<![\w./-])[\w./-]+(?:{'|'.join(map(re.escape, READERS))}))\b[\"'`]?",
    re.IGNORECASE,
)


class Interpreter:
    def __init__(self, index: Index, is_english: Callable[[str], bool]) -> None:
        self.index, self.is_english = index, is_english

    def question(self, message: str, history: Sequence[Turn], topic: str) -> Question:
        text = without_typos(focused(message), self.index.words, self.is_english)
        return Question(text, history, topic, spellings=spellings_for(text, self.acronyms))

    def named_files(self, message: str) -> tuple[str, list[str] | None, str | None]:
        """The message without the names of files; those files, if it has any; and a name that no file has."""
        named = [source for source in self.index.files if _names(message, source)]
        unknown = None
        for source in named:
            message = re.sub(re.escape(PurePath(source).name), "", message, flags=re.IGNORECASE)
        for match in _FILE_NAME.finditer(message):
            name = match["name"].casefold()
            if self.index.words.holders(name) and not match["lead"]:
                continue  # The documents speak of such a file, and so may the question.
            if sources := [source for source in self.index.files if f"/{source}".casefold().endswith(f"/{name}")]:
                named += sources
                message = message.replace(match[0], "")
            elif match["lead"] and not self.index.words.holders(name):
                unknown = match["name"]
        return re.sub(r" +(?=[ ?.,]|$)", "", message), named or None, unknown

    @cached_property
    def acronyms(self) -> dict[str, str]:
        return defined_acronyms(piece["text"] for piece in self.index.pieces)


def separate_questions(message: str) -> list[str]:
    """One, unless every part asks for something that it names."""
    parts = _SECOND_QUESTION.split(message.strip())
    several = 1 < len(parts) <= MOST_QUESTIONS and all(_ASKS.search(part) and stems(part) for part in parts)
    return parts if several else [message]


def focused(message: str) -> str:
    """A long message's question, wherever it stands. If it leans on the rest, that is put before it."""
    if len(message.split()) > LONG_MESSAGE:
        sentences = _SENTENCE_BREAK.split(message.strip())
        marked = [sentence for sentence in sentences if sentence.endswith("?")]
        if asking := marked or [sentence for sentence in sentences if _ASKS.search(sentence)]:
            question = " ".join(asking)
            stands_alone = len(stems(question)) >= SELF_CONTAINED and not has_pronoun(question)
            message = " ".join([*(each for each in sentences if each not in asking and not stands_alone), question])
    return " ".join(message.split()[-WORDS_READ:])


def _names(message: str, source: str) -> bool:
    name = PurePath(source).name
    return " " in name and name.casefold() in message.casefold()
