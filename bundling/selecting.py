"""The second stage of training: both selectors and the gate learn over the reranker's scores.

A turn's move says who leads. No feature depends on what is learned here, so each is computed once.
"""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from modeling_mike import MikeModel, MikeProcessor, VectorCache
from modeling_mike.features_leading import Move
from modeling_mike.selection import IMPOSSIBLE
from modeling_mike.selector_passages import PassageSelector

from .stored import Json

TURNS_A_BATCH, EPOCHS, LEARNING_RATE, WEIGHT_DECAY = 32, 8, 3e-3, 0.3


class Batch(NamedTuple):
    inputs: tuple  # of the selectors and the gate
    in_pool: Tensor  # [turns, candidates]
    acceptable: Tensor  # [turns, candidates]
    user_leads: Tensor  # [turns]


@torch.no_grad()
def batches(
    model: MikeModel, processor: MikeProcessor, conversations: Iterable[Json], vectors: VectorCache
) -> Iterator[Batch]:
    selector = model.selector
    assert isinstance(selector, PassageSelector)
    shuffled, waiting = list(conversations), []
    Random(0).shuffle(shuffled)
    for conversation in (each for each in shuffled if each["knowledge"]):
        waiting.append(conversation)
        turns = [turn for each in waiting for turn in each["turns"]]
        if len(taught := [number for number, turn in enumerate(turns) if "move" in turn]) >= TURNS_A_BATCH:
            batch, waiting = processor(waiting).to(model.device), []
            rows = batch.turns[taught]
            pools, *rest = selector.read(model.encode(batch, vectors)[0], batch.gold.clamp(min=0), rows)
            del pools.sentences, pools.titles, pools.frequencies  # They would take gigabytes.
            user_leads = batch.gold.new_tensor([_user_leads(turns[number]) for number in taught]).bool()
            yield Batch((pools, *rest), batch.candidates[rows] >= 0, batch.acceptable[rows], user_leads)


def _user_leads(turn: Json) -> bool:
    in_procedure = bool(turn.get("signposts", {}).get("step_shown"))
    return not (turn["move"] in (Move.NEXT, Move.MORE) or (turn["move"] == Move.ACKNOWLEDGES and in_procedure))


def losses(selector: PassageSelector, batch: Batch) -> Tensor:
    """Return −log P(who leads) − log P(that side picks a gold) for each turn whose pool has one."""
    assert selector.user and selector.system and selector.student
    user, system = (side(*batch.inputs) for side in (selector.user, selector.system))
    log_probs = user.where(batch.user_leads[:, None], system).masked_fill(~batch.in_pool, IMPOSSIBLE).log_softmax(1)
    gate = selector.student(*batch.inputs)
    picking = log_probs.masked_fill(~batch.acceptable, IMPOSSIBLE).logsumexp(1)
    return -(logsigmoid(gate.where(batch.user_leads, -gate)) + picking)[batch.acceptable.any(1)]


def train_selectors(selector: PassageSelector, train: Sequence[Batch], validation: Sequence[Batch]) -> None:
    weights = [weight for name, weight in selector.named_parameters() if not name.startswith("reranker.")]
    optimizer = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, EPOCHS * len(train))
    for epoch in range(EPOCHS):
        selector.train()
        for batch in Random(epoch).sample(train, len(train)):
            losses(selector, batch).mean().backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        selector.eval()
        with torch.no_grad():
            loss = torch.cat([losses(selector, batch) for batch in validation]).mean()
        print(f"selectors, epoch {epoch + 1}: validation loss {loss:.4f}", flush=True)
