"""The first stage of training: the reranker learns which passage answers, and what move a message makes."""

from array import array
from collections.abc import Sequence
from copy import deepcopy
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import PreTrainedModel, Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint

from modeling_mike.batch import pad
from modeling_mike.features_leading import Move
from modeling_mike.int8 import replace_forward
from modeling_mike.reranker import Chunks, Logits, Reading, Reranker, reading_loss

from .lessons import Lesson, attempts, grades, lessons, worth_learning
from .stored import Store

ADAPTERS = "adapters.safetensors"
SETTINGS: dict[str, Any] = {
    "per_device_train_batch_size": 128,
    "learning_rate": 1.5e-3,
    "num_train_epochs": 1.5,
    "warmup_steps": 100,
    "weight_decay": 0.05,
    "save_steps": 20,
    "save_total_limit": 2,
    "logging_steps": 20,
    "remove_unused_columns": False,
    "dataloader_pin_memory": False,
}


def collate(reranker: Reranker, batch: Sequence[Lesson]) -> dict[str, Any]:
    """The first readings are the messages alone, and the rest those of the turns' passages."""
    taught = [each for each in batch if each.readings]
    readings = [Reading(each.utterance) for each in batch] + [reading for each in taught for reading in each.readings]
    return {
        **reranker.chunks(list(map(reranker.encode, readings)))._asdict(),
        "moves": torch.tensor([list(Move).index(each.move) for each in batch]),
        "turns": torch.tensor([turn for turn, each in enumerate(taught) for _ in each.readings]),
        "is_gold": pad([[], *(marks for each in taught for marks in each.is_gold)], 0)[1:].bool(),
        "declines": torch.tensor([each.declines for each in taught], dtype=torch.bool),
        "reading_weights": torch.tensor([weight for each in taught for weight in each.reading_weights]),
        "lesson_weights": torch.tensor([each.weight for each in (*batch, *taught)]),
    }


class Learner(nn.Module):
    def __init__(self, reranker: Reranker) -> None:
        super().__init__()
        self.reranker = reranker

    def forward(
        self,
        chunks: list,
        places: Tensor,
        moves: Tensor,
        turns: Tensor,
        is_gold: Tensor,
        declines: Tensor,
        reading_weights: Tensor,
        lesson_weights: Tensor,
    ) -> dict[str, Tensor]:
        logits = self.reranker.eval()(Chunks(chunks, places))  # Dropout would take a CPU a third of its time.
        of_moves, read = logits.moves[: len(moves)], Logits(*(each[len(moves) :] for each in logits))
        of_messages = nn.functional.cross_entropy(of_moves, moves, reduction="none", label_smoothing=0.01)
        of_turns = reading_loss(read._replace(passages=read.passages + reading_weights.log()), turns, is_gold, declines)
        weights = lesson_weights.split([len(of_messages), len(of_turns)])
        return {"loss": _mean(of_messages, weights[0]) + _mean(of_turns, weights[1])}


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / weights.sum().clamp(min=1)


class Scout(TrainerCallback):
    """A quick copy of the reranker as it last was saved. It reads each batch first, to find what is worth learning."""

    def __init__(self, reranker: Reranker, validation: Sequence[Lesson]) -> None:
        self.reranker, self.copy, self.validation = reranker, deepcopy(reranker).eval(), validation
        self.copy.speed_up = _int8_on_cpu

    def collate(self, batch: Sequence[Lesson]) -> dict[str, Any]:
        return collate(self.reranker, list(worth_learning(self.copy, batch)) or batch)

    def catch_up(self, *_: Any, **__: Any) -> None:
        self.copy.to(self.reranker.device).load_state_dict(self.reranker.state_dict())

    on_train_begin = on_save = catch_up

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        self.catch_up()
        print("reranker, on validation:", grades(self.copy, self.validation), flush=True)


def _int8_on_cpu(model: PreTrainedModel, tokenizer: Any) -> None:
    if model.device.type == "cpu":
        with TemporaryDirectory() as cache:  # These weights will not come again.
            replace_forward(model, tokenizer, cache)


def train_reranker(reranker: Reranker, store: Store, folder: Path, share: float = 1.0, **settings: Any) -> None:
    torch.backends.cuda.enable_cudnn_sdp(False)  # as `MikeModel` does: it would build a plan for every new shape
    args = TrainingArguments(folder, tf32=torch.cuda.is_available() or None, **SETTINGS | settings)
    train, validation = list(lessons(store.read("reranker", share))), list(lessons(store.read("validation")))
    scout = Scout(reranker, validation)
    trainer = Trainer(Learner(reranker), args, scout.collate, train, callbacks=[scout])
    trainer.train(resume_from_checkpoint=get_last_checkpoint(folder) if folder.exists() else None)
    if args.device.type != "cpu":  # This saves the next stage most of its time.
        list(attempts(scout.copy, list(lessons(chain(store.read("selectors"), store.read("validation"))))))
    save_reranker(scout.copy, folder)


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
