"""What the passage selector needs in order to lead: the move that a message makes, and the ways that lie open."""

from enum import StrEnum, auto
from typing import NamedTuple

import torch
from torch import Tensor

from .batch import ConversationBatch

SUREST_LOGIT, LOGIT_UNIT = 9, 3


class Move(StrEnum):
    """What a message is for. The reranker reads this from the message alone, and has one output for each."""

    ASKS = auto()  # "How long is the warranty?"
    CHATS = auto()  # "Thanks, bye."
    STARTS = auto()  # "Walk me through restoring a backup."
    STUCK = auto()  # "It didn't work."
    AGAIN = auto()  # "Say that again."
    THIS_STEP = auto()  # "Where was I?"
    BACK = auto()  # "What was the step before?"
    JUMPS = auto()  # "Skip to step 4."
    ACKNOWLEDGES = auto()  # "OK."
    NEXT = auto()  # "I've pressed it. What now?"
    MORE = auto()  # "Tell me more."


READ_FOR = (Move.ASKS, Move.STARTS, Move.STUCK, Move.CHATS)  # The others steer by place, and need no reading.


class Moves(NamedTuple):
    """The probabilities of the moves that selectors tell apart; [turns, 1] each."""

    starts: Tensor
    stuck: Tensor
    chats: Tensor
    acknowledges: Tensor
    next: Tensor
    more: Tensor
    hands_over: Tensor  # the log-odds of the next, more, and an acknowledgement inside a procedure


class Signposts(NamedTuple):
    """Which candidates a turn's "signposts" name. A turn without that key has none."""

    shown: Tensor  # by an earlier reply
    onward: Tensor  # the first sentence after the last pick that was not shown
    skipped: Tensor  # the first one before it
    step_before: Tensor  # These four open steps of the procedure that is under way.
    step_shown: Tensor
    step_after: Tensor
    step_named: Tensor
    superseded: Tensor  # Its document says so.


class Ways(NamedTuple):
    to: Signposts  # [turns, candidates]
    open: Signposts  # [turns, 1] some candidate has it


def read_ways(batch: ConversationBatch, turns: Tensor) -> Ways:
    indices = batch.knowledge_indices[turns]
    marks = torch.zeros(len(Signposts._fields), *indices.shape, dtype=torch.bool, device=indices.device)
    for place, turn in enumerate(turns.tolist()):
        for name, named in (batch.written.turns[turn].get("signposts") or {}).items():
            marks[Signposts._fields.index(name), place] = torch.isin(indices[place], indices.new_tensor(named))
    return Ways(Signposts(*marks), Signposts(*marks.any(-1, keepdim=True)))


def read_moves(chances: dict[Move, Tensor], ways: Ways) -> Moves:
    """Describe the moves' `chances`. A reranker that cannot read moves gives 0 for all, and so no evidence."""
    hands_over = chances[Move.NEXT] + chances[Move.MORE] + chances[Move.ACKNOWLEDGES] * ways.open.step_shown
    odds = hands_over.logit(eps=1e-6).clamp(-SUREST_LOGIT, SUREST_LOGIT) / LOGIT_UNIT * sum(chances.values())
    return Moves(**{name: chances[Move(name)] for name in Moves._fields[:-1]}, hands_over=odds)


def steering(chances: dict[Move, Tensor], ways: Ways, last_pick: Tensor) -> Tensor:
    """[turns, candidates] the probability that the user asks for a candidate by its place, not by what it says."""
    wanted = {
        Move.AGAIN: last_pick,
        Move.THIS_STEP: ways.to.step_shown,
        Move.BACK: ways.to.step_before,
        Move.JUMPS: ways.to.step_named,
    }
    return torch.stack([chances[move] * marks for move, marks in wanted.items()]).sum(0)
