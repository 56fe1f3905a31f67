"""Which piece each earlier reply used, found without asking the model again."""

from collections.abc import Mapping, Sequence
from statistics import harmonic_mean

from .documents import passage
from .doubt import shown_beside
from .messages import Exchange
from .replies import citation, is_decline, is_small_talk
from .retrieval.index import Index
from .retrieval.pool import Turn, best_matches, continuation_pool, picks_of
from .retrieval.words import words

EXCHANGES_READ = 50
SUSPECTS = 20  # pieces whose passages are compared with a reply
MIN_EXPLAINED = 0.5  # of a reworded reply's words, by the passage, its citation and the question


def recover_history(index: Index, exchanges: Sequence[Exchange]) -> list[Turn]:
    """The recent turns that were about the documents. Small talk leaves the subject in hand as it was."""
    history: list[Turn] = []
    for utterance, reply, message in exchanges[-EXCHANGES_READ:]:
        if (knowledge := message.get("knowledge")) is not None:
            cited = knowledge if isinstance(knowledge, Mapping) else {"text": knowledge}
            pick = index.locate(cited)
            if pick is None:
                pick = _source_of(index, cited["text"], utterance, history)
        elif is_small_talk(reply):
            continue
        elif "knowledge" in message or is_decline(reply):
            pick = None
        else:
            pick = _source_of(index, reply, utterance, history)
        if utterance or pick is not None:
            history.append(Turn(utterance, pick, () if pick is None else shown_beside(index, pick, reply)))
    return history


def _source_of(index: Index, reply: str, utterance: str, history: Sequence[Turn]) -> int | None:
    """The piece whose passage the reply quotes or rewords. A line that names the source may follow."""
    said, asked, flat_reply = set(words(reply)), set(words(utterance)), " ".join(reply.split())
    picks = picks_of(history)
    suspects = {*best_matches(index.words.scores(said), SUSPECTS)}
    # Many sections can have the very same sentence, so the conversation has to point the way too.
    subject = words(index.pieces[picks[-1]]["title"]) if picks else []
    suspects.update(best_matches(index.words.scores([*said, *asked]), SUSPECTS))
    suspects.update(best_matches(index.words.scores([*said, *subject]), SUSPECTS))
    upcoming = continuation_pool(index, picks) if picks else []

    def evidence(row: int) -> tuple[float, ...]:
        """Strongest first. A quotation counts for more than any resemblance, and a long one for more than a short."""
        piece, text = index.pieces[row], " ".join(passage(index.pieces, row).text.split())
        shown, about = set(words(text)), set(words(citation(piece)))
        match = 1 + len(text) if flat_reply.startswith(text) else _resemblance(said, shown, about | asked)
        named = (piece["title"] in reply) + (piece["source"] in reply)
        in_hand = bool(picks) and index.document(row) == index.document(picks[-1])
        return match, named, len(asked & {*about, *words(piece["text"])}), row in upcoming, in_hand, -row

    best = max(suspects.union(upcoming), key=evidence, default=None)
    return best if best is not None and evidence(best)[0] else None


def _resemblance(reply: set[str], shown: set[str], setting: set[str]) -> float:
    """From 0, where the reply's words cannot have come from the passage, to 1."""
    if not reply & shown:
        return 0
    explained = len(reply & (shown | setting)) / len(reply)
    return harmonic_mean([explained, len(reply & shown) / len(shown)]) if explained >= MIN_EXPLAINED else 0
