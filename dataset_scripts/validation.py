"""Check a conversation as a user wrote it, and fill in what it leaves out."""

import unicodedata
from collections import defaultdict
from typing import Any

from .conversation import Conversation, Sentence, Turn, pool_of
from .errors import DataError
from .record import Record, excerpt, expect

# Far above real use. The pipeline travels without this package, so modeling_mike repeats them.
MAX_TURNS = 1_000
MAX_SENTENCES = 20_000
MAX_CANDIDATES = 200_000  # in all the pools of one conversation
MAX_TEXT_CHARACTERS = 20_000
MAX_POSITION = 2**31


def parse_conversation(value: Any, default_id: str) -> Conversation:
    """Return the conversation with every key present, or raise a `DataError` that names the field."""
    record = Record(value)
    record.refuse_misspellings(Conversation.__annotations__)
    turns, knowledge = record.required("turns", list), record.required("knowledge", list)
    if not turns:
        raise DataError("turns is empty; a conversation needs at least one")
    check_limit("turns", len(turns), MAX_TURNS, "entries")
    check_limit("knowledge", len(knowledge), MAX_SENTENCES, "sentences")
    conversation = Conversation(
        id=optional_label(record, "id") or default_id,
        topic=optional_text(record, "topic") or "",
        knowledge=parse_knowledge(knowledge),
        turns=[parse_turn(turn, len(knowledge)) for turn in record.records("turns")],
    )
    candidates = sum(len(pool_of(conversation, turn)) for turn in conversation["turns"])
    check_limit("the conversation", candidates, MAX_CANDIDATES, "candidates in the pools of all its turns")
    return conversation


def count_long_candidates(knowledge: list[Any]) -> int:
    """Count the sentences, of a valid conversation as it was written, that parsing cuts."""
    parts = ([value] if isinstance(value, str) else [value.get("title") or "", value["text"]] for value in knowledge)
    return sum(max(map(len, texts)) > MAX_TEXT_CHARACTERS for texts in parts)


def parse_knowledge(values: list[Any]) -> list[Sentence]:
    sentences = []
    documents: dict[str, dict[str, int]] = defaultdict(dict)  # title -> text -> default position
    for index, value in enumerate(values):
        path = f"knowledge[{index}]"
        if not isinstance(value, str | dict):
            raise DataError(f'{path} must be a string or an object with "text", not {excerpt(value)}')
        record = Record({"text": value} if isinstance(value, str) else value, path)
        record.refuse_misspellings(Sentence.__annotations__)
        # An encoder reads only a candidate's beginning, so one whole page among them need not cost the corpus.
        title = checked_text((record.optional("title", str) or "")[:MAX_TEXT_CHARACTERS], record.path_to("title"))
        text = checked_text(record.required("text", str)[:MAX_TEXT_CHARACTERS], record.path_to("text"))
        in_order = documents[title].setdefault(text, len(documents[title]))
        position = record.optional("position", int)
        if position is not None and not 0 <= position < MAX_POSITION:
            raise DataError(f"{path}.position must count sentences from 0, not be {excerpt(position)}")
        sentences.append(Sentence(title=title, text=text, position=in_order if position is None else position))
    return sentences


def parse_turn(turn: Record, sentence_count: int) -> Turn:
    turn.refuse_misspellings(Turn.__annotations__)
    references = turn.items_of("references") if turn.has("references") else []
    return Turn(
        utterance=checked_text(turn.required("utterance", str), turn.path_to("utterance")),
        response=optional_text(turn, "response"),
        candidates=parse_indices(turn, "candidates", sentence_count),
        gold=parse_indices(turn, "gold", sentence_count),
        references=[checked_text(text, path) for text, path in references],
        initiative=turn.choice("initiative", ("user", "system")),
        kind=optional_label(turn, "kind") or None,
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


def optional_text(record: Record, key: str) -> str | None:
    return checked_text(record.fields[key], record.path_to(key)) if record.has(key) else None


def optional_label(record: Record, key: str) -> str | None:
    value = record.fields.get(key)
    return str(value) if type(value) is int else optional_text(record, key)


def checked_text(text: Any, path: str) -> str:
    check_limit(path, len(expect(text, str, path)), MAX_TEXT_CHARACTERS, "characters")
    try:
        text.encode()
    except UnicodeEncodeError as error:  # JSON can escape half an emoji; Arrow and tokenizers cannot hold one.
        raise DataError(f"{path} has half of a surrogate pair, {excerpt(text[error.start])}") from None
    return unicodedata.normalize("NFC", text)  # Or two spellings of "é" would split a title's document in two.


def check_limit(path: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise DataError(f"{path} has {count:,} {unit}; the limit is {limit:,}")
