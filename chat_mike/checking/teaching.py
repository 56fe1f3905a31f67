"""Fine-tune an assistant's reranker on its owner's questions. Nothing else in `chat_mike` needs `training_mike`."""

from collections.abc import Iterator, Sequence
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from transformers import PrinterCallback

from modeling_mike import InputError
from modeling_mike.selector_passages import PassageSelector
from training_mike import MikeTrainer, MikeTrainingArguments
from training_mike.vectors import FrozenVectors

from ..answering.intents import plain
from ..answering.ranking import Example, Turn
from ..assistant import Assistant
from .labelling import Labeller
from .questions import Conversation, Played, is_labelled

KEPT_OUT_SHARE = 0.25
LEAST_CONVERSATIONS = 8
# The selectors over the reranker stay as they are: a few dozen turns would unsettle when they decline.
TRAINING = {"learning_rate": 7e-4, "num_train_epochs": 4, "per_device_train_batch_size": 4, "train_pool_size": 512}


def divide(conversations: Sequence[Conversation], place: str) -> list[list[Conversation]]:
    """Return those to teach and those to keep out. Conversations that open with the same question stay together."""
    alike: dict[str, list[Conversation]] = {}
    for conversation in conversations:
        if any(map(is_labelled, conversation["turns"])):
            alike.setdefault(plain(conversation["turns"][0]["say"]), []).append(conversation)
    if len(alike) < LEAST_CONVERSATIONS:
        raise InputError(
            f"{place}: teaching needs {LEAST_CONVERSATIONS} different questions or conversations with a quote or a "
            f"status, and this has {len(alike)}. To correct a few answers, add an FAQ file to the documents."
        )
    groups, cut = Random(0).sample(list(alike.values()), len(alike)), round(KEPT_OUT_SHARE * len(alike))
    return [[each for group in part for each in group] for part in (groups[cut:], groups[:cut])]


def check_teachable(assistant: Assistant, conversations: Sequence[Conversation], place: str) -> None:
    if not isinstance(assistant.model.selector, PassageSelector):
        selector = assistant.model.config.selector_type
        raise InputError(f"This checkpoint's selector, {selector}, has no reranker to teach. Leave MODEL out.")
    labeller = Labeller(assistant.interpreter)
    for conversation in conversations:
        for turn in conversation["turns"]:
            quotes = [*turn.get("any", ()), *turn.get("holds", ())]
            if quotes and not labeller.golds(quotes):
                raise InputError(f"{place}, line {conversation['line']}: no document has the quote {quotes[0]!r}.")


def teach(assistant: Assistant, conversations: Sequence[Conversation]) -> None:
    """Change the assistant's model in place."""
    model, ranker = assistant.model, assistant.ranker
    data, vectors = [], FrozenVectors(model, assistant.processor)
    for examples, topic in _lessons(assistant, conversations):
        conversation, rows = ranker.conversation(examples, topic)
        vectors.store(ranker.vectors(conversation["knowledge"], rows))
        data.append(conversation)

    settings: dict[str, Any] = model.config.selector_settings
    model.config.selector_settings = settings | {"reranker_share": 1.0}
    with TemporaryDirectory() as scratch:
        quiet = {"save_strategy": "no", "logging_strategy": "no", "disable_tqdm": None}
        hardware = {"use_cpu": model.device.type == "cpu", "bf16": False}
        flags: dict[str, Any] = {**TRAINING, **quiet, **hardware}
        args = MikeTrainingArguments(output_dir=scratch, lr_scheduler_type="linear", **flags)
        trainer = MikeTrainer(model, args, assistant.processor, data, vectors=vectors)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    model.config.update({"selector_settings": settings, "scores": None})
    model.eval()


def is_no_worse(before: Sequence[Played], after: Sequence[Played]) -> bool:
    def count(played: Sequence[Played]) -> tuple[int, int, int]:
        passed, right = sum(each.passed for each in played), sum(each.outcome == "right" for each in played)
        return passed, right, -sum(each.wrong for each in played)

    return all(new >= old for old, new in zip(count(before), count(after), strict=True))


def _lessons(assistant: Assistant, conversations: Sequence[Conversation]) -> Iterator[tuple[list[Example], str]]:
    labeller, index = Labeller(assistant.interpreter), assistant.index
    for conversation in conversations:
        topic = conversation.get("topic") or assistant.topic or ""
        history: list[Turn] = []
        for turn in conversation["turns"]:
            (*earlier, last), said = labeller.label(turn, history, assistant.ranker, topic)
            history.append(said)
            # The reranker can learn from an answer that the search missed, too.
            pool = sorted({*last.pool, *index.with_passages(last.gold or ())})
            if last.gold is not None:
                yield [*earlier, last._replace(pool=pool)], topic
