"""Which pieces each earlier reply showed, found without asking the model again."""

from collections.abc import Mapping, Sequence
from itertools import islice, takewhile
from statistics import harmonic_mean

from ..documents.titles import SEPARATOR
from ..retrieval.index import Index
from ..retrieval.search import best_matches
from ..retrieval.words import words
from . import replies
from .excerpts import LONGEST, excerpt, sides
from .messages import Exchange
from .ranking import Turn, last_pick

EXCHANGES_READ = 50
SUSPECTS = 20  # pieces that are compared with a reply, from each search
OPENING_WORDS = 12  # of a reply, which find the piece that a long quotation starts with
OPENING_CHARACTERS = 40
MIN_EXPLAINED = 0.5  # of a reworded reply's words, by the piece, its citation and the question


def recover_history(index: Index, exchanges: Sequence[Exchange]) -> list[Turn]:
    """The recent turns that were about the documents. Small talk leaves the subject as it was."""
    history: list[Turn] = []
    for utterance, reply, message in exchanges[-EXCHANGES_READ:] if index else ():
        reply, knowledge = reply.lstrip().removeprefix(replies.WITHDRAWN).lstrip(), message.get("knowledge")
        if hedged := replies.hedged_parts(reply):
            traced = [_traced(index, utterance, part, history) for part in hedged]
            offered = [(each.pick, *each.beside) for each in traced if each.pick is not None]
            turn = traced[0]._replace(offered=offered)
        elif knowledge is not None:
            cited = knowledge if isinstance(knowledge, Mapping) else {"text": knowledge}
            pick = index.locate(cited)
            pick = _source_of(index, cited["text"], utterance, history) if pick is None else pick
            turn = _turn(index, utterance, pick, reply)
        elif replies.is_small_talk(reply):
            continue
        elif "knowledge" in message or replies.is_decline(reply):
            turn = Turn(utterance)
        else:
            turn = _traced(index, utterance, reply, history)
        if utterance or turn.pick is not None:
            history.append(turn)
    return history


def _traced(index: Index, utterance: str, reply: str, history: Sequence[Turn]) -> Turn:
    """From the text alone. Of all that it quotes, the piece with most of the question's words counts as the pick."""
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
    """A piece that the reply starts by quoting, or else one that it rewords. Its citation may follow."""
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
            named = (piece["title"].rpartition(SEPARATOR)[2] in reply) + (piece["source"] in reply)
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
