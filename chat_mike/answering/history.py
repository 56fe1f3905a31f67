"""Which pieces each earlier reply showed, found without asking the model again."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import islice, takewhile
from statistics import harmonic_mean
from typing import Any

from ..retrieval.index import Index
from ..retrieval.search import best_matches
from ..retrieval.words import words
from . import replies
from .excerpts import LONGEST, excerpt, sides
from .leading import place_of, step_label, step_turn, with_place
from .messages import Exchange
from .procedures import Place, Steps, procedures_at, step_excerpt
from .ranking import Turn, last_pick

EXCHANGES_READ = 50
REMEMBERED = 10_000  # exchanges
SUSPECTS = 20  # pieces that are compared with a reply, from each search
OPENING_WORDS = 12  # of a reply, which find the piece that a long quotation starts with
OPENING_CHARACTERS = 40
MIN_EXPLAINED = 0.5  # of a reworded reply's words, by the piece, its citation and the question


class Tracer:
    """Traces replies over one index. A client sends them all again with each message, so it remembers the results."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.known: dict[bytes, Turn] = {}  # by a digest and without the utterance, so that no user's text is kept

    def __call__(self, exchanges: Sequence[Exchange]) -> list[Turn]:
        """Return the recent turns that were about the documents. Small talk leaves the subject as it was."""
        if len(self.known) > REMEMBERED:
            self.known.clear()
        history, digest = list[Turn](), blake2b()
        for utterance, reply, message in exchanges[-EXCHANGES_READ:] if self.index else ():
            reply = replies.WITHDRAWAL.sub("", reply, count=1)
            digest.update(ascii((utterance, reply, message.get("knowledge", ...))).encode())
            if message.get("knowledge") is None and replies.is_small_talk(reply):
                if replies.ends_walk(reply) and (place := place_of(history)):
                    history[-1] = history[-1]._replace(place=place._replace(is_walk=False))
                continue
            turn = self.known.get(digest.digest()) or _recovered(self.index, utterance, reply, message, history)
            self.known[digest.digest()] = turn._replace(utterance="")
            if utterance or turn.pick is not None:
                history.append(turn._replace(utterance=utterance))
        return history


def _recovered(index: Index, utterance: str, reply: str, message: Mapping[str, Any], history: Sequence[Turn]) -> Turn:
    knowledge = message.get("knowledge")
    cited = knowledge if isinstance(knowledge, Mapping | None) else {"text": knowledge}
    located = index.locate(cited) if cited else None
    if step := _step(index, utterance, reply, located, history):
        return step_turn(utterance, step)
    if hedged := replies.hedged_parts(reply):
        traced = [_traced(index, utterance, part, history) for part in hedged]
        turn = traced[0]._replace(offered=[(each.pick, *each.beside) for each in traced if each.pick is not None])
    elif cited:
        pick = _source_of(index, cited["text"], utterance, history) if located is None else located
        turn = _turn(index, utterance, pick, reply)
    elif "knowledge" in message or replies.is_decline(reply):
        turn = Turn(utterance)
    else:
        turn = _traced(index, utterance, reply, history)
    return with_place(index, turn, history)


def _step(index: Index, utterance: str, reply: str, cited: int | None, history: Sequence[Turn]) -> Place | None:
    """Find the step that a reply such as "Step 2 of 5: ..." showed. Many procedures have a step with the same words."""
    label = replies.STEP_LABEL.match(reply)
    if not label:
        return None
    number, count, place = int(label[1]), int(label[2]), place_of(history)

    def procedures() -> Iterator[Steps]:
        yield from () if cited is None else procedures_at(index, cited)
        yield from [place.steps] if place else ()
        said = words(reply[label.end() :])[: 2 * OPENING_WORDS]
        for query in ([*said, *words(utterance)], said):
            for row in best_matches(index.word_scores(query), SUSPECTS):
                yield from procedures_at(index, row)

    places = (Place(steps, number - 1) for steps in procedures() if 0 < number <= len(steps) == count)
    texts = ((each, f"{step_label(index, each)} {step_excerpt(index, each).text}") for each in places)
    return next((each for each, text in texts if _flat(reply).startswith(_flat(text))), None)


def _traced(index: Index, utterance: str, reply: str, history: Sequence[Turn]) -> Turn:
    """Trace a reply by its text alone. The quoted piece with most of the question's words is the pick."""
    turn, asked = _turn(index, utterance, _source_of(index, reply, utterance, history), reply), set(words(utterance))
    if turn.pick is None or not turn.beside:
        return turn
    quoted = sorted([turn.pick, *turn.beside])
    pick = max(quoted, key=lambda row: len(asked.intersection(words(index.pieces[row]["text"]))))
    return turn._replace(pick=pick, beside=[row for row in quoted if row != pick])


def _turn(index: Index, utterance: str, pick: int | None, reply: str) -> Turn:
    if pick is None:
        return Turn(utterance)
    flat = _flat(reply)
    quoted = (
        takewhile(lambda row: _flat(index.pieces[row]["text"]) in flat, side) for side in sides(index, pick, LONGEST)
    )
    beside = sorted(row for side in quoted for row in side)
    return Turn(utterance, pick, beside, excerpt(index, pick, *beside).rows)


def _source_of(index: Index, reply: str, utterance: str, history: Sequence[Turn]) -> int | None:
    """Find a piece that the reply starts by quoting, or else one that it rewords. Its citation may follow."""
    said, asked, flat_reply, pick = words(reply), set(words(utterance)), _flat(reply), last_pick(history)
    subject = [] if pick is None else words(index.pieces[pick]["title"])
    shown = [row for turn in history[-1:] for row in turn.shown]
    upcoming = list(islice(index.following(shown[-1]), SUSPECTS)) if shown else []

    def suspects(wording: list[str]) -> set[int]:
        """Many sections can have the very same sentence, so the conversation has to point the way too."""
        own = index.word_scores(wording)
        searches = [own, *(own + index.word_scores(hints) * (own > 0) for hints in ([*asked], subject))]
        return {row for scores in searches for row in best_matches(scores, SUSPECTS)}.union(upcoming)

    def best(matches: dict[int, float]) -> int | None:
        def evidence(row: int) -> tuple[float, ...]:
            piece = index.pieces[row]
            named = (index.heading(row) in reply) + (piece["source"] in reply)
            asked_for = len(asked.intersection(words(f"{replies.citation(piece)} {piece['text']}")))
            same_document = pick is not None and index.document(row) == index.document(pick)
            return named, asked_for, row in upcoming, same_document, -row

        strongest = max(matches.values(), default=0)
        return max((row for row in matches if matches[row] == strongest > 0), key=evidence, default=None)

    def length_quoted(row: int) -> float:
        if _flat(index.pieces[row]["text"]) not in flat_reply:
            return 0
        text = _flat(excerpt(index, row, *_turn(index, "", row, reply).beside).text)
        return len(text) * flat_reply.startswith(text[:OPENING_CHARACTERS])

    def resemblance(row: int) -> float:
        setting = asked.union(words(replies.citation(index.pieces[row])))
        return _resemblance(set(said), set(words(excerpt(index, row).text)), setting)

    quoted = best({row: length_quoted(row) for row in suspects(said[:OPENING_WORDS])})
    return best({row: resemblance(row) for row in suspects(said)}) if quoted is None else quoted


def _resemblance(reply: set[str], shown: set[str], setting: set[str]) -> float:
    """From 0, where the reply's words cannot have come from the piece, to 1."""
    if not reply & shown:
        return 0
    explained = len(reply & (shown | setting)) / len(reply)
    return harmonic_mean([explained, len(reply & shown) / len(shown)]) if explained >= MIN_EXPLAINED else 0


def _flat(text: str) -> str:
    return " ".join(text.split())
