"""The first stage of training: the reranker learns which passage answers, and what move a message makes."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import mul
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import Trainer, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint

from modeling_mike.batch import pad, read_entries, read_pool
from modeling_mike.features_leading import READ_FOR, Move
from modeling_mike.features_passages import PASSAGES_READ, group_passages
from modeling_mike.reranker import Chunks, Reading, Reranker, reading_loss
from modeling_mike.selection import IMPOSSIBLE

from .stored import Json, Store

ADAPTERS = "adapters.safetensors"
SETTINGS: dict[str, Any] = {
    "per_device_train_batch_size": 128,
    "per_device_eval_batch_size": 96,
    "learning_rate": 1.5e-3,
    "num_train_epochs": 2,
    "warmup_steps": 100,
    "weight_decay": 0.05,
    "eval_strategy": "epoch",
    "save_steps": 50,
    "save_total_limit": 2,
    "logging_steps": 50,
    "label_names": ["moves"],
    "remove_unused_columns": False,
}
GOING_ON = {  # for adapters that are trained already
    "per_device_train_batch_size": 64,
    "learning_rate": 4e-4,
    "warmup_steps": 30,
    "num_train_epochs": 1,
    "eval_strategy": "no",
}
CPU_CHUNK = 8  # readings at once. A batch has so many that those of a chunk differ little in length.
LEAST_CHANCE = 0.15  # that a lesson is repeated, however well it is known
TEMPTING = 0.04  # the least probability of a wrong passage that is worth learning from


class Lesson(NamedTuple):
    utterance: str
    move: Move
    readings: Sequence[Reading]  # of the turn's passages, with the golds' first
    is_gold: Sequence[Sequence[bool]]  # for each of their sentences
    declines: bool
    weight: float = 1.0

    @property
    def taught(self) -> Sequence[Reading]:
        """The readings to learn from, which are none if the pool lacks the gold."""
        is_labelled = self.readings and (self.declines or any(self.is_gold[0]))
        return self.readings[:PASSAGES_READ] if is_labelled and self.move in READ_FOR else ()


def lessons(conversations: Iterable[Json]) -> Iterator[Lesson]:
    """Yield each turn that has a move, with the readings that the selector would make of its pool."""
    for conversation in conversations:
        entries, earlier, topic = read_entries(conversation["knowledge"]), (), conversation.get("topic") or ""
        subject = topic
        for turn in conversation["turns"]:
            golds = [entries[index] for index in turn.get("gold") or ()]
            if "move" in turn:
                pool = list(read_pool(entries, turn.get("candidates")))
                passages = [[pool[index] for index in group] for group in group_passages(pool)]
                passages.sort(key=lambda each: (set(each).isdisjoint(golds), each[0].title != subject))
                texts = ((each[0].title, tuple(entry.text for entry in each)) for each in passages)
                readings = [Reading(turn["utterance"], earlier, subject, *each) for each in texts]
                is_gold = [[entry in golds for entry in each] for each in passages]
                yield Lesson(turn["utterance"], Move(turn["move"]), readings, is_gold, turn.get("gold") == [])
            earlier = (turn["utterance"], *earlier[:1])  # type: ignore[assignment]
            subject = golds[0].title or topic if golds else subject


def worth_learning(reranker: Reranker, every: Sequence[Lesson]) -> Iterator[Lesson]:
    """Keep mostly what the reranker doubts, with the passages that tempt it, since reading is cheaper than learning.

    A lesson that is kept by chance weighs as much as those that were not, so that the loss keeps its mean.
    """
    random = Random(0)
    scores = iter(reranker.scores([one for each in every for one in (Reading(each.utterance), *each.taught)]))
    for lesson in every:
        of_move = torch.tensor(next(scores)).softmax(0)[list(Move).index(lesson.move)].item()
        read = [torch.tensor(next(scores)) for _ in lesson.taught]
        *shares, of_none = torch.tensor([*(each[0] for each in read), 0.0]).softmax(0).tolist()
        golds = [each[1:].softmax(0)[marks].sum().item() for each, marks in zip(read, lesson.is_gold, strict=False)]
        of_gold = sum(map(mul, shares, golds)) if any(golds) else of_none
        if random.random() < (chance := min(max(2 * (1 - of_move * of_gold), LEAST_CHANCE), 1)):
            kept = [n for n, share in enumerate(shares) if golds[n] or share >= min(TEMPTING, max(shares))]
            readings, is_gold = [lesson.readings[n] for n in kept], [lesson.is_gold[n] for n in kept]
            yield lesson._replace(readings=readings, is_gold=is_gold, weight=1 / chance)


def collate(reranker: Reranker, batch: Sequence[Lesson]) -> dict[str, Any]:
    """The first readings are the messages alone, and the rest those of the turns that can be learned from."""
    taught = [each for each in batch if each.taught]
    readings = [Reading(each.utterance) for each in batch]
    readings += [reading for each in taught for reading in each.taught]
    chunks = reranker.chunks(list(map(reranker.encode, readings)), CPU_CHUNK)
    golds = [marks for each in taught for marks in each.is_gold[:PASSAGES_READ]]
    return {
        **chunks._asdict(),
        "moves": torch.tensor([list(Move).index(each.move) for each in batch]),
        "turns": torch.tensor([turn for turn, each in enumerate(taught) for _ in each.taught]),
        "is_gold": pad([[], *golds], 0)[1:].bool(),
        "declines": torch.tensor([each.declines for each in taught], dtype=torch.bool),
        "weights": torch.tensor([each.weight for each in (*batch, *taught)]),
    }


class Learner(nn.Module):
    def __init__(self, reranker: Reranker, drops_out: bool) -> None:
        super().__init__()
        self.reranker, self.drops_out = reranker, drops_out

    def forward(
        self,
        chunks: list,
        places: Tensor,
        moves: Tensor,
        turns: Tensor,
        is_gold: Tensor,
        declines: Tensor,
        weights: Tensor,
    ) -> dict[str, Tensor]:
        logits = self.reranker.train(self.training and self.drops_out)(Chunks(chunks, places))
        of_moves, read = logits.moves[: len(moves)], type(logits)(*(each[len(moves) :] for each in logits))
        of_messages = nn.functional.cross_entropy(of_moves, moves, reduction="none", label_smoothing=0.01)
        loss = _mean(of_messages, weights[: len(moves)])
        loss += _mean(reading_loss(read, turns, is_gold, declines), weights[len(moves) :])

        # A turn is right if a gold's passage, or else "none of these", comes first.
        scores = read.passages.where(turns == torch.arange(len(declines), device=turns.device)[:, None], IMPOSSIBLE)
        best = nn.functional.pad(scores, (0, 1)).argmax(1)
        right = nn.functional.pad(is_gold.any(1), (0, 1))[best] | (declines & (best == len(turns)))
        counts = right.sum(), right.new_ones(len(right)).sum(), (of_moves.argmax(1) == moves).sum()
        return {"loss": loss, "counts": torch.stack(counts)[None]}


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)


def metrics(prediction: Any) -> dict[str, float]:
    right, turns, moves_right = prediction.predictions.sum(0)
    return {"passages_right": 100 * right / turns, "moves_right": 100 * moves_right / len(prediction.label_ids)}


def train_reranker(reranker: Reranker, train: list[Lesson], store: Store, folder: Path, **settings: Any) -> None:
    torch.backends.cuda.enable_cudnn_sdp(False)  # as `MikeModel` does: it would build a plan for every new shape
    args = TrainingArguments(folder, tf32=torch.cuda.is_available() or None, **SETTINGS | settings)
    validation = list(lessons(store.read("validation")))
    learner = Learner(reranker, drops_out=args.num_train_epochs > 1)  # It takes a CPU a third of its time.
    trainer = Trainer(learner, args, partial(collate, reranker), train, validation, compute_metrics=metrics)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(folder) if folder.exists() else None)
    if args.device.type != "cpu":  # This saves the next stage most of its time.
        others = [*lessons(store.read("selectors")), *validation]
        reranker.eval().scores([reading for each in others for reading in (Reading(each.utterance), *each.readings)])
    save_reranker(reranker, folder)


def save_reranker(reranker: Reranker, folder: Path) -> None:
    """Save the adapters with the scores that they have given, so that nothing is read twice."""
    known = reranker.loaded.scores
    scores = {
        "keys": torch.tensor(list(map(list, known)), dtype=torch.uint8),
        "lengths": torch.tensor(list(map(len, known.values())), dtype=torch.uint8),
        "logits": torch.tensor(list(chain(*known.values()))),
    }
    save_file(scores, folder / "scores.safetensors")
    save_file(reranker.state_dict(), folder / ADAPTERS)


def load_reranker(reranker: Reranker, folder: Path) -> None:
    reranker.load_state_dict(load_file(folder / ADAPTERS))
    reranker.model_for(learning=False)
    saved = load_file(folder / "scores.safetensors")
    logits = (array("f", each.tolist()) for each in saved["logits"].split(saved["lengths"].tolist()))
    reranker.loaded.scores.update(zip(map(bytes, saved["keys"].tolist()), logits, strict=True))
