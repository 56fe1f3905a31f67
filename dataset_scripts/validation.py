"""Check a conversation as a user wrote it, and fill in what it leaves out."""

import unicodedata
from typing import Any, Literal

from .conversation import Conversation, Sentence, Turn
from .errors import DataError
from .record import Record, excerpt

MAX_TURNS = 1_000
MAX_SENTENCES = 20_000
MAX_TEXT_CHARACTERS = 20_000


def parse_conversation(value: Any, default_id: str) -> Conversation:
    """Return the conversation with every key present, or raise a `DataError` that names the field."""
    record = Record(value)
    record.refuse_misspellings(Conversation.__annotations__)
    turns, knowledge = record.required("turns", list), record.required("knowledge", list)
    if not turns:
        raise DataError("turns is empty; a conversation needs at least one")
    check_limit("turns", len(turns), MAX_TURNS, "entries")
    check_limit("knowledge", len(knowledge), MAX_SENTENCES, "sentences")
    given_id = str(value["id"]) if type(value.get("id")) is int else optional_text(record, "id")
    return Conversation(
        id=given_id or default_id,
        topic=optional_text(record, "topic") or "",
        knowledge=[parse_sentence(sentence, f"knowledge[{index}]") for index, sentence in enumerate(knowledge)],
        turns=[parse_turn(turn, len(knowledge)) for turn in record.records("turns")],
    )


def parse_sentence(value: Any, path: str) -> Sentence:
    if isinstance(value, str):
        return Sentence(title="", text=checked_text(value, path))
    if not isinstance(value, dict):
        raise DataError(f'{path} must be a string or an object with "text", not {excerpt(value)}')
    record = Record(value, path)
    record.refuse_misspellings(Sentence.__annotations__)
    return Sentence(title=optional_text(record, "title") or "", text=required_text(record, "text"))


def parse_turn(turn: Record, sentence_count: int) -> Turn:
    turn.refuse_misspellings(Turn.__annotations__)
    references = turn.list_of("references", str) if turn.has("references") else []
    return Turn(
        utterance=required_text(turn, "utterance"),
        response=optional_text(turn, "response"),
        candidates=parse_indices(turn, "candidates", sentence_count),
        gold=parse_indices(turn, "gold", sentence_count),
        references=[checked_text(text, f"{turn.path}.references[{index}]") for index, text in enumerate(references)],
        initiative=parse_initiative(turn),
    )


def parse_indices(turn: Record, key: str, sentence_count: int) -> list[int] | None:
    if not turn.has(key):
        return None
    indices = turn.list_of(key, int)
    for index in indices:
        if not 0 <= index < sentence_count:
            valid = f"indices run from 0 to {sentence_count - 1}" if sentence_count else "is empty"
            raise DataError(f"{turn.path_to(key)} has {excerpt(index)}, which is out of range: knowledge {valid}")
    # A sentence listed twice would get two shares of the selector's probability.
    return list(dict.fromkeys(indices))


def parse_initiative(turn: Record) -> Literal["user", "system"] | None:
    initiative = turn.fields.get("initiative")
    if initiative not in ("user", "system", None):
        raise DataError(f'{turn.path_to("initiative")} must be "user" or "system", not {excerpt(initiative)}')
    return initiative


def required_text(record: Record, key: str) -> str:
    return checked_text(record.required(key, str), record.path_to(key))


def optional_text(record: Record, key: str) -> str | None:
    return required_text(record, key) if record.has(key) else None


def checked_text(text: str, path: str) -> str:
    check_limit(path, len(text), MAX_TEXT_CHARACTERS, "characters")
    try:
        text.encode()
    except UnicodeEncodeError as error:  # JSON can escape half an emoji; Arrow and tokenizers cannot hold one.
        raise DataError(f"{path} has half of a surrogate pair, {excerpt(text[error.start])}") from None
    return unicodedata.normalize("NFC", text)  # Or two spellings of "é" would split a title's document in two.


def check_limit(path: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise DataError(f"{path} has {count:,} {unit}; the limit is {limit:,}")
