"""From a message as it was typed to the questions that are put to the model."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

from modeling_mike.english import has_pronoun, stems

from ..documents import READERS
from ..retrieval.index import Index
from .ranking import HISTORY_TURNS, Question, Turn
from .spelling import defined_acronyms, spellings_for, without_typos

LONG_MESSAGE = 30  # words
WORDS_READ = 60
SELF_CONTAINED = 2  # content words, with which a question needs none of the story around it
MOST_QUESTIONS = 3

QUESTION_WORD = r"(?:how|hows|what|whats|when|where|which|who|why)\b"
AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|may|should|will|would|must) (?!not\b)"
_OPENER = rf"(?:{QUESTION_WORD}|{AUXILIARY})"
_ASKS = re.compile(rf"\?[^\w?]*$|^\W*(?:(?:and|also|so|ok|hi)\W+)*{_OPENER}", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
_JOINT = re.compile(rf"(?<=\?)\s+(?:(?:and|also),? )*|,? (?:and|also|and also),? (?={_OPENER})", re.IGNORECASE)
# After an open clause, "and was robbed" goes on with it, while "and can I ..." starts anew.
_OPEN_CLAUSE = re.compile(r" (?:if|when|who|that|which|because|between|while) [^?]*$", re.IGNORECASE)
_STARTS_ANEW = re.compile(rf"(?:how|what|where)|{AUXILIARY}(?:i|we|you|it|there|they|the|my)\b", re.IGNORECASE)
_VAGUE = stems("problem issue error fix solve idea suggestion advice help wrong thing happen best way")
_LEAD = r"(?P<lead>\b(?:(?P<within>in|according to|per)|from|of) (?:the |my |our )?(?:file )?)?[\"'`]?"
_ANY_FILE = rf"[\w./-]+(?:{'|'.join(map(re.escape, READERS))})"


class Interpreter:
    def __init__(self, index: Index, is_english: Callable[[str], bool]) -> None:
        self.index, self.is_english = index, is_english

    def question(self, message: str, history: Sequence[Turn], topic: str) -> Question:
        text = without_typos(focused(message), self.index.words, self.is_english)
        earlier = [turn._replace(utterance=focused(turn.utterance)) for turn in history[-HISTORY_TURNS:]]
        return Question(text, earlier, topic, spellings=spellings_for(text, self.acronyms, self.is_english))

    def named_files(self, message: str) -> tuple[str, list[str], str | None]:
        """The message without the names of the files to look in; those files; and such a name that no file has."""
        named, unknown = [], None
        for match in self._file_name.finditer(message):
            name = match["name"].casefold()
            is_spoken_of = self.index.words.holders(name) > 0  # by the documents, so it may be the question's subject
            sources = [source for source in self.index.files if f"/{source}".casefold().endswith(f"/{name}")]
            if sources and (match["within"] or not is_spoken_of):
                named += sources
                message = re.sub(rf" ?{re.escape(match[0])}", "", message)
            elif match["lead"] and not is_spoken_of:
                unknown = match["name"]
        return message.strip(", ") if named else message, named, unknown

    @cached_property
    def _file_name(self) -> re.Pattern[str]:
        paths = (PurePath(source) for source in self.index.files)
        spaced = sorted({path.name for path in paths if " " in path.name and path.suffix.lower() in READERS}, key=len)
        names = "|".join([*map(re.escape, reversed(spaced)), _ANY_FILE])
        return re.compile(rf"{_LEAD}(?P<name>(?<![\w./-])(?:{names}))\b[\"'`]?", re.IGNORECASE)

    @cached_property
    def acronyms(self) -> dict[str, str]:
        return defined_acronyms(piece["text"] for piece in self.index.pieces)


def separate_questions(message: str) -> list[str]:
    """One, unless every part asks for something that it names."""
    parts = _JOINT.split(message.strip())
    if not 1 < len(parts) <= MOST_QUESTIONS or not all(_ASKS.search(part) and stems(part) for part in parts):
        return [message]
    goes_on = any(_OPEN_CLAUSE.search(one) and not _STARTS_ANEW.match(other) for one, other in pairwise(parts))
    return [message] if goes_on else parts


def focused(message: str) -> str:
    """A long message's question, wherever it stands. If it leans on the rest, that is put before it."""
    if len(message.split()) > LONG_MESSAGE:
        sentences = _SENTENCE_BREAK.split(message.strip())
        marked = [sentence for sentence in sentences if sentence.endswith("?")]
        if asking := marked or [sentence for sentence in sentences if _ASKS.search(sentence)]:
            question = " ".join(asking)
            stands_alone = len(stems(question) - _VAGUE) >= SELF_CONTAINED and not has_pronoun(question)
            message = " ".join([*(each for each in sentences if each not in asking and not stands_alone), question])
    return " ".join(message.split()[-WORDS_READ:])
