"""Turn one Holl-E chat into a conversation, in the sentence form of Kim et al. (2020)."""

import math
from collections import Counter
from typing import Any, NamedTuple

import sentencex

from .errors import DataError
from .record import Record, excerpt, expect
from .span_matching import match_span, normalise

PLOT, REVIEW, COMMENTS, FACT_TABLE, NO_SOURCE = range(5)
FACT_KEYS = ("box_office", "awards", "taglines", "similar_movies")


class Alternatives(NamedTuple):
    """One entry of the multi-reference file: a turn's replies, the original among them, and their spans."""

    replies: list[str]
    spans: list[str]


class Exchange(NamedTuple):
    utterance: str
    reply: str
    source: int
    span: str


def convert_chat(chat: Record, alternatives: dict[int, Alternatives], tally: Counter[str]) -> dict[str, Any]:
    """Convert a chat, removing from `alternatives` those that it uses and counting in `tally` how golds were found."""
    movie = text_of(chat.fields.get("movie_name"), "movie_name")
    sources = source_sentences(Record(chat.required("documents", dict), "documents"))
    index_of = {text: index for index, text in enumerate(dict.fromkeys(text for source in sources for text in source))}
    pool = {index: normalise(text) for text, index in index_of.items()}

    turns = []
    grounded_count = 0
    for exchange in read_exchanges(chat):
        turn: dict[str, Any] = {"utterance": exchange.utterance, "response": exchange.reply, "gold": []}
        turns.append(turn)
        if exchange.source == NO_SOURCE:
            continue
        if source := {index_of[text]: pool[index_of[text]] for text in sources[exchange.source]}:
            turn["gold"], rule = match_span(exchange.span, exchange.reply, source)
            tally[rule] += 1
        else:
            turn["gold"] = None
            tally["unlabelled, as the source is empty"] += 1
        if found := take_alternatives(alternatives, grounded_count, exchange.reply):
            add_alternatives(turn, exchange, found, pool)
        grounded_count += 1
    return {"topic": movie, "knowledge": [{"title": movie, "text": text} for text in index_of], "turns": turns}


def read_exchanges(chat: Record) -> list[Exchange]:
    utterances, spans = texts_of(chat, "chat"), texts_of(chat, "spans")
    labels = chat.list_of("labels", int)
    exchanges = []
    for reply in range(1, len(utterances), 2):
        if reply >= min(len(labels), len(spans)):
            raise DataError(f"chat has {len(utterances)} utterances, but {len(labels)} labels and {len(spans)} spans")
        if not PLOT <= labels[reply] <= NO_SOURCE:
            raise DataError(f"labels[{reply}] must be from {PLOT} to {NO_SOURCE}, not {excerpt(labels[reply])}")
        exchanges.append(Exchange(utterances[reply - 1], utterances[reply], labels[reply], spans[reply]))
    return exchanges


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


def take_alternatives(alternatives: dict[int, Alternatives], expected_number: int, reply: str) -> Alternatives | None:
    """The file's numbering of turns is undocumented, so only the original reply confirms a match."""
    for number in sorted(alternatives, key=lambda number: abs(number - expected_number)):
        if normalise(reply) in map(normalise, alternatives[number].replies):
            return alternatives.pop(number)
    return None


def add_alternatives(turn: dict[str, Any], exchange: Exchange, found: Alternatives, pool: dict[int, str]) -> None:
    further_replies = (reply for reply in found.replies if normalise(reply) not in ("", normalise(exchange.reply)))
    turn["references"] = list(dict.fromkeys(further_replies))
    for reply, span in zip(found.replies, found.spans, strict=True):
        if turn["gold"] and normalise(span) not in ("", normalise(exchange.span)):
            turn["gold"] += match_span(span, reply, pool).indices


def texts_of(record: Record, key: str) -> list[str]:
    return [text_of(item, path) for item, path in record.items_of(key)]


def text_of(value: Any, path: str) -> str:
    """Holl-E stores text that is all digits, such as a box-office figure, as a number."""
    return str(value) if type(value) in (int, float) else expect(value, str, path)
