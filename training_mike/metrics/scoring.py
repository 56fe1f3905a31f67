"""Every metric at once, over a system's predictions for a set of conversations."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import nltk
import numpy as np

from dataset_scripts import Conversation
from modeling_mike.questions import looks_like_question
from training_mike.metrics.base import TurnMetric
from training_mike.metrics.initiative import InitiativeF1
from training_mike.metrics.meteor import Meteor, WordNetUnavailableError, load_wordnet
from training_mike.metrics.overlap import Bleu4, Grounding, Rouge, UnigramF1
from training_mike.metrics.selection import NO_KNOWLEDGE, RecallAt1, acceptable_picks
from training_mike.metrics.words import content_words
from training_mike.predictions import in_turn_order

# A metric's prediction and references, by the turn's position among all turns.
Cases = dict[int, tuple[Any, Any]]


def score_predictions(
    conversations: Iterable[Conversation], predictions: Sequence[Mapping[str, Any]]
) -> dict[str, float | int | str]:
    """Percentages and counts, as in docs/metrics.md. A key is absent when nothing can be scored for it."""
    conversations = list(conversations)
    predictions = in_turn_order(conversations, predictions)
    by_turn = score_turns(conversations, predictions)
    scores = {name: np.nanmean(values) for name, values in by_turn.items()}
    scores |= _score_initiative(conversations, predictions)

    results: dict[str, float | int | str] = {name: 100 * float(score) for name, score in scores.items()}
    for count, metric in (("turns_scored", "recall_at_1"), ("replies_scored", "f1")):
        if metric in by_turn:
            results[count] = int(np.isfinite(by_turn[metric]).sum())
    if "replies_scored" in results:
        try:
            load_wordnet()
            results["nltk_version"] = nltk.__version__
        except WordNetUnavailableError as error:
            results["meteor_unavailable"] = str(error)
    return results


def score_turns(
    conversations: Iterable[Conversation], predictions: Sequence[Mapping[str, Any]]
) -> dict[str, np.ndarray]:
    """The metrics that are means over turns, as [turns] arrays from 0 to 1: NaN where a turn cannot be scored."""
    conversations = list(conversations)
    predictions = in_turn_order(conversations, predictions)
    turns = [(conversation, turn) for conversation in conversations for turn in conversation["turns"]]

    picks: Cases = {}
    replies: Cases = {}
    quotations: Cases = {}
    grounded_replies: Cases = {}
    for position, ((conversation, turn), prediction) in enumerate(zip(turns, predictions, strict=True)):
        selected, reply = prediction["selected"], prediction.get("response")
        sentence = None if selected is None else conversation["knowledge"][selected]
        if turn["gold"] is not None:
            picks[position] = NO_KNOWLEDGE if selected is None else selected, acceptable_picks(conversation, turn)
        if references := [text for text in (turn["response"], *turn["references"]) if text]:
            quotations[position] = sentence["text"] if sentence else "", references
            if reply is not None:
                replies[position] = reply, references
        if sentence and reply and content_words(reply):
            grounded_replies[position] = reply, [sentence["title"], sentence["text"]]
    first_picks = {position: case for position, case in picks.items() if predictions[position]["turn"] == 0}

    def score(metric: type[TurnMetric], cases: Cases, prefix: str = "") -> dict[str, np.ndarray]:
        return {prefix + name: values for name, values in _score_cases(metric, cases, len(turns)).items()}

    scores = score(RecallAt1, picks) | score(RecallAt1, first_picks, "first_turn_") | score(Bleu4, replies)
    with suppress(WordNetUnavailableError):
        scores |= score(Meteor, replies)
    scores |= score(Rouge, replies) | score(UnigramF1, replies)
    return scores | score(UnigramF1, quotations, "picked_sentence_") | score(Grounding, grounded_replies)


def _score_cases(metric: type[TurnMetric], cases: Cases, num_turns: int) -> dict[str, np.ndarray]:
    if not cases:
        return {}
    predictions, references = map(list, zip(*cases.values(), strict=True))
    scores = {}
    for name, values in metric().compute(predictions=predictions, references=references, use_aggregator=False).items():
        scores[name] = np.full(num_turns, np.nan)
        scores[name][list(cases)] = values
    return scores


def _score_initiative(conversations: list[Conversation], predictions: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    guesses: dict[str, list[float | None]] = {
        "initiative_macro_f1": [prediction.get("p_user") for prediction in predictions],
        "heuristic_initiative_macro_f1": [float(looks_like_question(turn["utterance"])) for turn in turns],
    }
    scores = {}
    for name, p_user in guesses.items():
        scored = [
            position for position, turn in enumerate(turns) if turn["initiative"] and p_user[position] is not None
        ]
        if scored:
            scores[name] = InitiativeF1().compute(
                predictions=[p_user[position] for position in scored],
                references=[turns[position]["initiative"] for position in scored],
            )["initiative_macro_f1"]
    return scores
