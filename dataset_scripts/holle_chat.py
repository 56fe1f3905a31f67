"""Turn one Holl-E chat into a conversation, in the sentence form of Kim et al. (2020)."""

import math
from collections import Counter
from typing import Any

import sentencex

from .errors import DataError
from .record import Record, excerpt, expect
from .span_matching import match_span, normalise

PLOT, REVIEW, COMMENTS, FACT_TABLE, NO_SOURCE = range(5)
FACT_KEYS = ("box_office", "awards", "taglines", "similar_movies")

Alternatives = list[tuple[str, str]]  # a turn's replies in the multi-reference file, the original too, with their spans


def convert_chat(chat: Record, alternatives: dict[int, Alternatives], tally: Counter[str]) -> dict[str, Any]:
    """Convert a chat, removing from `alternatives` those that it uses and counting in `tally` how golds were found."""
    movie = text_of(chat.fields.get("movie_name"), "movie_name")
    sources = source_sentences(chat.record("documents"))
    index_of = {text: index for index, text in enumerate(dict.fromkeys(text for source in sources for text in source))}
    pool = {index: normalise(text) for text, index in index_of.items()}

    utterances, spans, labels = texts_of(chat, "chat"), texts_of(chat, "spans"), chat.list_of("labels", int)
    turns = []
    grounded_count = 0
    for place in range(1, len(utterances), 2):
        if place >= min(len(labels), len(spans)):
            raise DataError(f"chat has {len(utterances)} utterances, but {len(labels)} labels and {len(spans)} spans")
        reply, span, label = utterances[place], spans[place], labels[place]
        if not PLOT <= label <= NO_SOURCE:
            raise DataError(f"labels[{place}] must be from {PLOT} to {NO_SOURCE}, not {excerpt(label)}")
        turn: dict[str, Any] = {"utterance": utterances[place - 1], "response": reply, "gold": []}
        turns.append(turn)
        if label == NO_SOURCE:
            continue
        source = {index_of[text]: pool[index_of[text]] for text in sources[label]}
        turn["gold"], rule = match_span(span, reply, source)
        tally[rule] += 1
        add_alternatives(turn, span, take_alternatives(alternatives, grounded_count, reply), pool)
        grounded_count += 1
    return {"topic": movie, "knowledge": [{"title": movie, "text": text} for text in index_of], "turns": turns}


def source_sentences(documents: Record) -> list[list[str]]:
    """Return the sentences of the plot, the review, the comments and the facts, in the labels' order."""
    facts = Record(present(documents, "fact_table", dict) or {}, documents.path_to("fact_table"))
    sources = [
        *(sentencex.segment("en", present(documents, key, str) or "") for key in ("plot", "review")),
        texts_of(documents, "comments") if present(documents, "comments", list) else [],
        [fact for key in FACT_KEYS for fact in facts_under(facts, key)],
    ]
    return [[text.strip() for text in source if text.strip()] for source in sources]


def present(documents: Record, key: str, kind: type) -> Any:
    """The corpus has a number, such as 1 or NaN, in place of a document that it lacks."""
    return None if type(documents.fields.get(key)) in (int, float) else documents.optional(key, kind)


def facts_under(facts: Record, key: str) -> list[str]:
    value = facts.fields.get(key)
    if isinstance(value, list):
        return texts_of(facts, key)
    is_nan = isinstance(value, float) and math.isnan(value)
    return [] if value is None or is_nan else [text_of(value, facts.path_to(key))]


def take_alternatives(alternatives: dict[int, Alternatives], expected_number: int, reply: str) -> Alternatives:
    """The file's numbering of turns is undocumented, so only the original reply confirms a match."""
    for number in sorted(alternatives, key=lambda number: abs(number - expected_number)):
        if any(normalise(other) == normalise(reply) for other, _ in alternatives[number]):
            return alternatives.pop(number)
    return []


def add_alternatives(turn: dict[str, Any], own_span: str, found: Alternatives, pool: dict[int, str]) -> None:
    further_replies = (reply for reply, _ in found if normalise(reply) not in ("", normalise(turn["response"])))
    turn["references"] = list(dict.fromkeys(further_replies))
    for reply, span in found:
        if turn["gold"] and normalise(span) not in ("", normalise(own_span)):
            turn["gold"] += match_span(span, reply, pool)[0] or []


def texts_of(record: Record, key: str) -> list[str]:
    return [text_of(item, path) for item, path in record.items_of(key)]


def text_of(value: Any, path: str) -> str:
    """Holl-E stores text that is all digits, such as a box-office figure, as a number."""
    return str(value) if type(value) in (int, float) else expect(value, str, path)
