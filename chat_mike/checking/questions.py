"""Put questions whose answers are known to an assistant, and count. docs/improving.md describes their file."""

import json
import os
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import methodcaller
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, get_args

from modeling_mike import InputError

from ..answering.messages import Messages
from ..answering.replies import Status

Conversation = dict[str, Any]
Outcome = Literal["right", "wrong", "denied", "hedged", "hedged, with the answer"]

QUOTES = ("any", "holds", "evidence")
CHARACTERS_READ = {"answered": 1000, "unsure": 1600}  # What lies further down a reply does not count as shown.
EVIDENCE_WORDS = 8  # in a row, for a reply to count as coming from a passage

CURRENCIES = "$¢£¤¥฿\u20a0-\u20c0"
# A dash is a minus unless it joins two things, as in "10-18", "5%-8%" and "COVID-19".
MINUS = re.compile(rf"(?<![\w%°)\]-])(?<!\d[{CURRENCIES}])[-−–]([{CURRENCIES}]?)(?=\.?\d)")
THOUSANDS = re.compile(r"\b\d{1,3}(?:[ '’\u00a0\u2009\u202f]\d{3})+\b")
WORD = re.compile(rf"[%{CURRENCIES}]|(?:−(?=\.?\d))?(?:(?<![\w.)])\.(?=\d))?\w+(?:(?<=\d)[.,:/]\d\w*)*")
# These would be other amounts if they went on: "50" to "500", "5 m" to "5 mg", and "six" to "sixty".
ENDS_IN_AMOUNT = re.compile(r"(?:\d\S*|\d [a-zµμ]{1,2}| (?:four|six|seven|eight|nine))$")


class Answerer(Protocol):
    """This is an `Assistant`, or a system to compare it with. It gets `topic` and `files` only if they are given."""

    def reply(self, messages: Messages) -> Mapping[str, Any]: ...


class Played(NamedTuple):
    turn: Mapping[str, Any]
    reply: Mapping[str, Any]
    outcome: Outcome
    line: int | None = None  # of its conversation in the file

    @property
    def passed(self) -> bool:
        """An unsure reply passes too, if it shows the answer or there is none."""
        has_none = self.turn.get("status") == "not_covered"
        return self.outcome in ("right", "hedged, with the answer") or (has_none and self.reply["status"] == "unsure")

    @property
    def wrong(self) -> bool:
        """A reply is wrong if it is given as an answer and fails, even if it is merely beside the point."""
        return self.outcome == "wrong"


def read_questions(path: str | os.PathLike[str]) -> list[Conversation]:
    """Read the conversations in a file. Each has "turns", a "line", and perhaps the paths of its "knowledge"."""
    path, conversations = Path(path), []
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: save this file as UTF-8.") from None
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                conversations.append({**_conversation(json.loads(line), path.parent), "line": number})
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number}, column {error.colno}: this is not JSON ({error.msg}).") from None
        except (InputError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
    if not conversations:
        raise InputError(f"{path}: the file has no questions.")
    return conversations


def is_labelled(turn: Mapping[str, Any]) -> bool:
    return not turn.keys().isdisjoint([*QUOTES, "lacks", "status"])


def is_answerable(turn: Mapping[str, Any]) -> bool:
    return turn.get("status", "answered") in CHARACTERS_READ


def play(assistant: Answerer, conversations: Iterable[Conversation]) -> Iterator[Played]:
    """Every turn is asked, and the labelled ones come back. As from an HTTP client, earlier replies are bare text."""
    for conversation in conversations:
        messages = []
        topic = {"topic": conversation["topic"]} if conversation.get("topic") else {}
        for turn in conversation["turns"]:
            messages.append({"role": "user", "content": turn["say"]})
            try:
                reply = assistant.reply(messages, **topic, **({"files": turn["files"]} if "files" in turn else {}))
            except InputError as error:
                raise InputError(f"Line {conversation.get('line', '?')} of the questions: {error}") from None
            messages.append({"role": "assistant", "content": reply["generated_text"]})
            if is_labelled(turn):
                yield Played(turn, reply, outcome(turn, reply), conversation.get("line"))


def play_over_their_knowledge(
    assistant_over: Callable[[list[str]], Answerer], conversations: Iterable[Conversation]
) -> Iterator[Played]:
    """Play the conversations, with one assistant for all those that name the same "knowledge"."""
    knowledge = methodcaller("get", "knowledge", [])
    for paths, alike in groupby(sorted(conversations, key=knowledge), knowledge):
        yield from play(assistant_over(paths), alike)


def outcome(turn: Mapping[str, Any], reply: Mapping[str, Any]) -> Outcome:
    status, text = reply["status"], reply["generated_text"]
    is_clean = not any(_has(text, word) for word in turn.get("lacks", ()))
    if not is_answerable(turn):
        return "wrong" if status == "answered" else "right" if status == turn["status"] and is_clean else "hedged"
    if status not in CHARACTERS_READ:
        return "denied"
    is_shown = holds_answer(turn, text[: CHARACTERS_READ[status]])
    if status == turn.get("status", "answered") and is_shown and is_clean:
        return "right"
    return "wrong" if status == "answered" else "hedged, with the answer" if is_shown else "hedged"


def holds_answer(turn: Mapping[str, Any], text: str) -> bool:
    """Tell whether the text has the turn's quotes, whatever their letter case and punctuation.

    A quote starts at a word's start, and may stop short of its end. A number matches only whole, with its sign.
    """
    words, flat = _words(text), f"{_spaced(text)} "

    def quotes(quote: str) -> bool:
        wanted = _spaced(quote)
        return wanted + " " * bool(ENDS_IN_AMOUNT.search(wanted)) in flat

    def draws_on(passage: str) -> bool:
        length = min(EVIDENCE_WORDS, len(marked := _words(passage)))
        return not _runs(marked, length).isdisjoint(_runs(words, length))

    return (
        all(map(quotes, turn.get("holds", ())))
        and ("any" not in turn or any(map(quotes, turn["any"])))
        and ("evidence" not in turn or any(map(draws_on, turn["evidence"])))
    )


def scores(played: Iterable[Played]) -> dict[str, float]:
    """Give "found" and "denied" in percent of the turns that have an answer, and "right" and "wrong" of all."""
    played = list(played)
    outcomes = [each.outcome for each in played]
    answerable = [each.outcome for each in played if is_answerable(each.turn)]

    def percent(among: Sequence[Outcome], *counted: Outcome) -> float:
        return round(100 * sum(map(among.count, counted)) / max(len(among), 1), 1)

    return {
        "turns": len(played),
        "found": percent(answerable, "right", "hedged, with the answer"),
        "denied": percent(answerable, "denied"),
        "right": percent(outcomes, "right"),
        "wrong": percent(outcomes, "wrong"),
    }


def _conversation(value: Any, folder: Path) -> Conversation:
    if not isinstance(value, dict):
        raise InputError(f'a line must be like {{"say": "..."}} or {{"turns": [...]}}, not {reprlib.repr(value)}')
    given = _given(value)
    conversation: Conversation
    if "turns" not in given:
        conversation = {key: given.pop(key) for key in ("knowledge", "topic") if key in given}
        conversation["turns"] = [_turn(given)]
    elif "say" in given or is_labelled(given):
        raise InputError('"say" and its labels belong inside one of the "turns", not beside them')
    elif isinstance(given["turns"], list) and given["turns"]:
        turns = [_turn(turn, f"in turn {number}, ") for number, turn in enumerate(given["turns"], start=1)]
        conversation = {**given, "turns": turns}
    else:
        raise InputError('"turns" must be a list of one or more turns')
    if not isinstance(conversation.get("topic", ""), str):
        raise InputError('"topic" must be a string')
    if "knowledge" in conversation:
        conversation["knowledge"] = [str(folder / name) for name in _strings(conversation["knowledge"], '"knowledge"')]
    return conversation


def _turn(value: Any, place: str = "") -> dict[str, Any]:
    if not isinstance(value, dict) or not isinstance(value.get("say"), str):
        raise InputError(f'{place}"say" must give the question, as a string')
    turn = _given(value)
    for key in turn.keys() & {*QUOTES, "lacks", "files"}:
        turn[key] = _strings(turn[key], f'{place}"{key}"')
        if key in QUOTES and not all(map(_words, turn[key])):
            raise InputError(f'{place}"{key}" has a quote with no words in it')
    if turn.get("status", "answered") not in get_args(Status):
        allowed = ", ".join(get_args(Status))
        raise InputError(f'{place}"status" must be one of {allowed}, not {reprlib.repr(turn["status"])}')
    if not is_answerable(turn) and not turn.keys().isdisjoint(QUOTES):
        raise InputError(f'{place}the status "{turn["status"]}" means that there is no answer, but one is quoted')
    return turn


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _strings(value: Any, place: str) -> list[str]:
    strings = [value] if isinstance(value, str) else value
    if not (isinstance(strings, list) and strings and all(isinstance(each, str) and each for each in strings)):
        raise InputError(f"{place} must be a string or a list of strings, and not empty; it is {reprlib.repr(value)}")
    return strings


def _words(text: str) -> list[str]:
    """Split a text into words. A number with its sign is one word, and so is a sign for a currency or percent."""
    text = MINUS.sub(r"\1−", unicodedata.normalize("NFC", text).casefold())
    return WORD.findall(THOUSANDS.sub(lambda number: re.sub(r"\D", ",", number[0]), text))


def _spaced(text: str) -> str:
    return "".join(f" {word}" for word in _words(text))


def _has(text: str, word: str) -> bool:
    """Tell whether the text has this very word, with its punctuation, and not as a part of a longer number."""
    return bool(re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", text)) and f"{_spaced(word)} " in f"{_spaced(text)} "


def _runs(words: Sequence[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
