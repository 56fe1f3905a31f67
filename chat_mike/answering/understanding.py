"""From a message as it was typed to the questions that are put to the model."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

from modeling_mike.english import stems
from modeling_mike.features_leading import Move

from ..documents import READERS
from ..retrieval.index import Index
from .editions import withdrawn_files
from .intents import AUXILIARY, QUESTION_WORD, plain
from .leading import signposts
from .ranking import HISTORY_TURNS, Question, Turn
from .spelling import Corrections, defined_acronyms, spellings_for, without_typos

LONG_MESSAGE = 30  # words
WORDS_READ = 80
LEAST_FOREIGN, NEIGHBOURS = 12, 3  # letters, in so many pieces on either side
TELLING_WORDS = frozenset(["the", "and", "of", "to", "you", "with", "that", "this", "are", "for", "it", "be", "or"])
MOST_QUESTIONS = 3

_OPENER = rf"(?:{QUESTION_WORD}|{AUXILIARY})"
_ASKS = re.compile(rf"\?[^\w?]*$|^\W*(?:(?:and|also|so|ok|hi)\W+)*{_OPENER}", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
_JOINT = re.compile(rf"(?<=\?)\s+(?:(?:and|also),? )*|,? (?:and|also|and also),? (?={_OPENER})", re.IGNORECASE)
# After an open clause, "and was robbed" goes on with it, while "and can I ..." starts anew.
_OPEN_CLAUSE = re.compile(r" (?:if|when|who|that|which|because|between|while) [^?]*$", re.IGNORECASE)
_STARTS_ANEW = re.compile(rf"(?:how|what|where)|{AUXILIARY}(?:i|we|you|it|there|they|the|my)\b", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"(?<![\w./`-])[^\W\d_]{3,}(?![\w/`(-]|\.\w)")
_LEAD = r"(?P<lead>\b(?:(?P<within>in|according to|per)|from|of) (?:the |my |our )?(?:file )?)?[\"'`]?"
_ANY_FILE = rf"[\w./-]+(?:{'|'.join(map(re.escape, READERS))})"


class Interpreter:
    def __init__(self, index: Index, is_english: Callable[[str], bool]) -> None:
        self.index, self.is_english = index, is_english

    def question(self, message: str, history: Sequence[Turn], topic: str, move: Move | None = None) -> Question:
        story, gist = question_last(message)
        text, corrected = f"{story} {gist}".strip(), Corrections()
        if move in (None, Move.ASKS, Move.STARTS):
            text, corrected = without_typos(text, self.index.words, self.is_english)
        marks = signposts(self.index, history, message, move) | {"superseded": self._superseded_rows}
        if move in (None, Move.ASKS):  # Selectors learn not to repeat themselves, so a question is put as if new.
            history = [turn for turn in history if plain(turn.utterance) != plain(message)]
        earlier = [
            turn._replace(utterance=" ".join(question_last(turn.utterance))) for turn in history[-HISTORY_TURNS:]
        ]
        spellings = spellings_for(text, self.acronyms, self.is_english)
        return Question(text, earlier, topic, None, spellings, corrected, gist if story else "", move, marks)

    def is_foreign(self, row: int) -> bool:
        """Say whether the prose around a row is not English, which is all that the model can read."""
        near = self.index.pieces[max(row - NEIGHBOURS, 0) : row + NEIGHBOURS + 1]
        pieces = (piece for piece in near if piece["source"] == self.index.pieces[row]["source"])
        text = " ".join(piece["text"] for piece in pieces if piece.get("kind") not in ("code", "row"))
        lower = {word for word in _PLAIN_WORD.findall(text) if not word[0].isupper()}
        foreign = sum(len(word) for word in lower if not self.is_english(word))
        return foreign >= max(LEAST_FOREIGN, len("".join(lower)) / 3) and TELLING_WORDS.isdisjoint(text.lower().split())

    @cached_property
    def withdrawn(self) -> set[str]:
        return withdrawn_files(self.index)

    @cached_property
    def _superseded_rows(self) -> set[int]:
        return {row for row, piece in enumerate(self.index.pieces) if piece["source"] in self.withdrawn}

    def named_files(self, message: str) -> tuple[str, list[str], str | None]:
        """Return the message without the names of files to look in, those files, and a name that no file has."""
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
    """Split a message into its questions, if every part asks for something that it names."""
    parts = _JOINT.split(message.strip())
    if not 1 < len(parts) <= MOST_QUESTIONS or not all(_ASKS.search(part) and stems(part) for part in parts):
        return [message]
    goes_on = any(_OPEN_CLAUSE.search(one) and not _STARTS_ANEW.match(other) for one, other in pairwise(parts))
    return [message] if goes_on else parts


def question_last(message: str) -> tuple[str, str]:
    """Split a long message into its story and its question, which goes last because the model reads the end."""
    sentences = _SENTENCE_BREAK.split(message.strip()) if len(message.split()) > LONG_MESSAGE else [message]
    marked = [sentence for sentence in sentences if sentence.endswith("?")]
    asking = marked or [sentence for sentence in sentences if _ASKS.search(sentence)] or sentences
    question = " ".join(asking).split()[-WORDS_READ:]
    story = " ".join(sentence for sentence in sentences if sentence not in asking).split()
    if len(story) > (room := WORDS_READ - len(question)):  # People say who they are first, and what went wrong last.
        story[room // 2 : len(story) - room // 2] = []
    return " ".join(story), " ".join(question)
