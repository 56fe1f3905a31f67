"""Picks and replies for whole conversations, under each of the three history modes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from torch import Tensor

from .batch import ABSENT, ConversationBatch
from .encoder import VectorCache
from .errors import InputError
from .processing_mike import Conversation, MikeProcessor

if TYPE_CHECKING:
    from .modeling_mike import MikeModel, Selection

HISTORY_MODES = ("gold", "predicted", "generated")
REPLIES_AT_ONCE = 32


class Prediction(TypedDict):
    id: str
    turn: int
    selected: int | None  # index into the conversation's knowledge; None for "no knowledge"
    p_user: float | None
    response: str | None
    history: str


def last_turns(batch: ConversationBatch) -> Tensor:
    return batch.turns[batch.turn_numbers.roll(-1) == 0]


def write_replies(
    model: "MikeModel", processor: MikeProcessor, batch: ConversationBatch, picks: Tensor, turns: Tensor, **kwargs: Any
) -> list[str]:
    """One reply for each of `turns`. Sentences of like length go together, since their replies end together."""
    order = sorted(range(len(turns)), key=lambda row: len(batch.sources[picks[row]]))
    replies: dict[int, str] = {}
    for start in range(0, len(order), REPLIES_AT_ONCE):
        rows = order[start : start + REPLIES_AT_ONCE]
        sequences = model.generate(batch, picks[rows], turns[rows], **kwargs)
        replies.update(zip(rows, processor.batch_decode(sequences), strict=True))
    return [replies[row] for row in range(len(turns))]


def predict(
    model: "MikeModel",
    processor: MikeProcessor,
    conversations: Sequence[Conversation],
    history: str = "gold",
    generate: bool = True,
    from_gold: bool = False,
    vector_cache: VectorCache | None = None,
    **generation: Any,
) -> list[Prediction]:
    """One prediction for each turn of a batch of conversations, in order.

    Args:
        history: What a turn knows of earlier ones. `"gold"`: their gold picks and reference replies.
            `"predicted"`: the model's picks and the reference replies. `"generated"`: its picks and its replies.
        generate: Write replies too. Generated history always does.
        from_gold: Write each labelled turn's reply from its gold sentence, to judge the generator alone.
        generation: Arguments of `generate()`.
    """
    if history not in HISTORY_MODES:
        raise InputError(f"Unknown history mode {history!r}. Choose from {', '.join(HISTORY_MODES)}.")
    cache = vector_cache or VectorCache()
    conversations = [{**c, "id": c.get("id", str(number))} for number, c in enumerate(conversations)]
    if history == "generated":
        return _converse(model, processor, conversations, cache, generation)
    batch = processor(conversations).to(model.device)
    selection = model.select(batch, own_history=history == "predicted", vector_cache=cache)
    sources = batch.gold.where(batch.gold != ABSENT, selection.picks) if from_gold else selection.picks
    replies = None
    if generate and model.generator:
        replies = write_replies(model, processor, batch, sources, batch.turns, **generation)
    return _predictions(batch, batch.turns, selection, replies, history)


def _converse(
    model: "MikeModel",
    processor: MikeProcessor,
    conversations: Sequence[Conversation],
    cache: VectorCache,
    generation: dict[str, Any],
) -> list[Prediction]:
    """Answer all first turns, then all second turns, and so on, as a live chat would."""
    pasts: list[list[dict[str, Any]]] = [[] for _ in conversations]
    made: list[list[Prediction]] = [[] for _ in conversations]
    for number in range(max(len(c["turns"]) for c in conversations)):
        ongoing = [row for row, c in enumerate(conversations) if number < len(c["turns"])]
        for row in ongoing:
            turn = conversations[row]["turns"][number]
            pasts[row].append({"utterance": turn["utterance"], "candidates": turn.get("candidates")})
        batch = processor([{**conversations[row], "turns": pasts[row]} for row in ongoing]).to(model.device)
        turns = last_turns(batch)
        selection = model.select(batch, turns=turns, vector_cache=cache)
        replies = write_replies(model, processor, batch, selection.picks, turns, **generation)
        for row, new in zip(ongoing, _predictions(batch, turns, selection, replies, "generated"), strict=True):
            gold = [] if new["selected"] is None else [new["selected"]]
            pasts[row][-1].update(response=new["response"], gold=gold, candidates=[])
            made[row].append(new)
    return [prediction for predictions in made for prediction in predictions]


def _predictions(
    batch: ConversationBatch, turns: Tensor, selection: "Selection", replies: list[str] | None, history: str
) -> list[Prediction]:
    owners = ((batch.turn_numbers == 0).cumsum(0) - 1)[turns].tolist()
    numbers = batch.turn_numbers[turns].tolist()
    selected = batch.knowledge_indices[turns, selection.places].tolist()
    p_user = None if selection.scores.p_user is None else selection.scores.p_user.tolist()
    return [
        Prediction(
            id=batch.ids[owners[row]],
            turn=numbers[row],
            selected=None if selected[row] == ABSENT else selected[row],
            p_user=p_user[row] if p_user else None,
            response=replies[row] if replies else None,
            history=history,
        )
        for row in range(len(turns))
    ]
