"""Every metric at once, over a system's predictions for a set of conversations."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import nltk
import numpy as np

from dataset_scripts import Conversation, count_golds_outside_pools, turns_of
from modeling_mike.english import looks_like_question
from training_mike.metrics.base import TurnMetric
from training_mike.metrics.catalogue import METRICS
from training_mike.metrics.initiative import InitiativeF1, area_under_curve
from training_mike.metrics.meteor import Meteor, WordNetUnavailableError, load_wordnet
from training_mike.metrics.overlap import Bleu4, Grounding, Rouge, UnigramF1
from training_mike.metrics.selection import Ranking, RecallAt1, acceptable_picks, as_index
from training_mike.metrics.words import content_words
from training_mike.predictions import in_turn_order

# A metric's prediction and references, by the turn's position among all turns.
Cases = dict[int, tuple[Any, Any]]


def score_predictions(
    conversations: Iterable[Conversation], predictions: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """Percentages and counts, as in docs/metrics.md. A key is absent when nothing can be scored for it."""
    conversations = list(conversations)
    predictions = in_turn_order(conversations, predictions)
    by_turn = score_turns(conversations, predictions)
    results: dict[str, Any] = _averaged(by_turn) | _score_initiative(conversations, predictions)
    if "turns_scored" in results:
        results["golds_outside_pool"] = sum(map(count_golds_outside_pools, conversations))
    kinds = np.array([turn.get("kind") or "" for conversation in conversations for turn in conversation["turns"]])
    for kind in sorted(set(kinds.tolist()) - {""}):
        if own := _averaged({name: values[kinds == kind] for name, values in by_turn.items()}):
            results.setdefault("by_kind", {})[kind] = own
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
    is_ranked = all(prediction.get("ranking") for prediction in predictions)

    picks: Cases = {}
    rankings: Cases = {}
    replies: Cases = {}
    quotations: Cases = {}
    grounded_replies: Cases = {}
    for position, ((conversation, turn), prediction) in enumerate(zip(turns, predictions, strict=True)):
        selected, reply = prediction["selected"], prediction.get("response")
        sentence = None if selected is None else conversation["knowledge"][selected]
        if turn["gold"] is not None:
            acceptable = acceptable_picks(conversation, turn)
            picks[position] = as_index(selected), acceptable
            if is_ranked:
                rankings[position] = list(map(as_index, prediction["ranking"])), acceptable
        if references := [text for text in (turn["response"], *turn["references"]) if text]:
            quotations[position] = sentence["text"] if sentence else "", references
            if reply is not None:
                replies[position] = reply, references
        if sentence and reply and content_words(reply):
            grounded_replies[position] = reply, [sentence["title"], sentence["text"]]
    first_picks = {position: case for position, case in picks.items() if predictions[position]["turn"] == 0}

    def score(metric: type[TurnMetric], cases: Cases, prefix: str = "") -> dict[str, np.ndarray]:
        return {prefix + name: values for name, values in _score_cases(metric, cases, len(turns)).items()}

    scores = score(RecallAt1, picks) | score(RecallAt1, first_picks, "first_turn_") | score(Ranking, rankings)
    scores |= score(Bleu4, replies)
    with suppress(WordNetUnavailableError):
        scores |= score(Meteor, replies)
    scores |= score(Rouge, replies) | score(UnigramF1, replies)
    return scores | score(UnigramF1, quotations, "picked_sentence_") | score(Grounding, grounded_replies)


def _averaged(by_turn: dict[str, np.ndarray]) -> dict[str, Any]:
    scored = {name: values[np.isfinite(values)] for name, values in by_turn.items() if np.isfinite(values).any()}
    counts = {METRICS[name].turns_key: len(scored[name]) for name in ("recall_at_1", "f1") if name in scored}
    return {name: 100 * float(values.mean()) for name, values in scored.items()} | counts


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
    turns = turns_of(conversations)
    labelled = [(turn, p.get("p_user")) for turn, p in zip(turns, predictions, strict=True) if turn["initiative"]]

    def macro_f1(p_user: list[float], labels: list[Any]) -> float:
        return 100 * InitiativeF1().compute(predictions=p_user, references=labels)["initiative_macro_f1"]

    scores: dict[str, float] = {}
    if p_user := [probability for _, probability in labelled if probability is not None]:
        labels = [str(turn["initiative"]) for turn, probability in labelled if probability is not None]
        scores = {"initiative_macro_f1": macro_f1(p_user, labels), "initiative_turns_scored": len(labels)}
        if (area := area_under_curve(p_user, labels)) is not None:
            scores["initiative_auc"] = 100 * area
    if labelled:
        guesses = [float(looks_like_question(turn["utterance"])) for turn, _ in labelled]
        scores["heuristic_initiative_macro_f1"] = macro_f1(guesses, [turn["initiative"] for turn, _ in labelled])
    return scores
