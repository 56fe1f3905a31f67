"""Every metric at once, over a system's predictions for a set of conversations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import nltk
import numpy as np

from dataset_scripts import Conversation, Turn, turns_of
from dataset_scripts.conversation import count_golds_outside_pools
from training_mike.metrics.catalogue import METRICS
from training_mike.metrics.initiative import area_under_curve, confusion_by_turn, heuristic_confusion, macro_f1
from training_mike.metrics.meteor import NO_WORDNET, Meteor, load_wordnet
from training_mike.metrics.overlap import Bleu4, Grounding, Rouge, UnigramF1
from training_mike.metrics.selection import Ranking, RecallAt1, acceptable_picks, as_index
from training_mike.metrics.words import content_words
from training_mike.predictions import in_turn_order


def score_predictions(
    conversations: Iterable[Conversation], predictions: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the scores of docs/metrics.md. A key is absent when nothing can be scored for it."""
    conversations = list(conversations)
    predictions = in_turn_order(conversations, predictions)
    by_turn = score_turns(conversations, predictions)
    results: dict[str, Any] = _averaged(by_turn) | _score_initiative(conversations, predictions)
    if "turns_scored" in results:
        results["golds_outside_pool"] = sum(map(count_golds_outside_pools, conversations))
    kinds = np.array([turn.get("kind") or "" for turn in turns_of(conversations)])
    for kind in sorted(set(kinds.tolist()) - {""}):
        if own := _averaged({name: values[kinds == kind] for name, values in by_turn.items()}):
            results.setdefault("by_kind", {})[kind] = own
    if "replies_scored" in results:
        results |= {"nltk_version": nltk.__version__} if load_wordnet() else {"meteor_unavailable": NO_WORDNET}
    return results


def score_turns(
    conversations: Iterable[Conversation], predictions: Sequence[Mapping[str, Any]]
) -> dict[str, np.ndarray]:
    """Return each turn's scores as [turns] arrays from 0 to 1, with NaN where a turn cannot be scored."""
    conversations = list(conversations)
    predictions = in_turn_order(conversations, predictions)
    turns = [(conversation, turn) for conversation in conversations for turn in conversation["turns"]]
    is_ranked = all(prediction.get("ranking") for prediction in predictions)
    recall, ranking, f1, grounding = RecallAt1(), Ranking(), UnigramF1(), Grounding()
    has_replies = any(prediction.get("response") is not None for prediction in predictions)
    meteor = [Meteor()] if has_replies and load_wordnet() else []  # WordNet takes seconds to load.
    reply_metrics = [Bleu4(), *meteor, Rouge(), f1]

    def score(conversation: Conversation, turn: Turn, prediction: Mapping[str, Any]) -> dict[str, float]:
        selected, reply = prediction["selected"], prediction.get("response")
        sentence = None if selected is None else conversation["knowledge"][selected]
        scores: dict[str, float] = {}
        if turn["gold"] is not None:
            acceptable = acceptable_picks(conversation, turn)
            scores |= recall.score_turn(as_index(selected), acceptable)
            if prediction["turn"] == 0:
                scores["first_turn_recall_at_1"] = scores["recall_at_1"]
            if is_ranked:
                scores |= ranking.score_turn(list(map(as_index, prediction["ranking"])), acceptable)
        if references := [text for text in (turn["response"], *turn["references"]) if text]:
            if reply is not None:
                for metric in reply_metrics:
                    scores |= metric.score_turn(reply, references)
            scores["picked_sentence_f1"] = f1.score_turn(sentence["text"] if sentence else "", references)["f1"]
        if sentence and reply and content_words(reply):
            scores |= grounding.score_turn(reply, [sentence["title"], sentence["text"]])
        return scores

    by_turn = [score(*turn, prediction) for turn, prediction in zip(turns, predictions, strict=True)]
    names = dict.fromkeys(name for scores in by_turn for name in scores)
    return {name: np.array([scores.get(name, np.nan) for scores in by_turn]) for name in names}


def _averaged(by_turn: dict[str, np.ndarray]) -> dict[str, Any]:
    scored = {name: values[np.isfinite(values)] for name, values in by_turn.items() if np.isfinite(values).any()}
    counts = {METRICS[name].turns_key: len(scored[name]) for name in ("recall_at_1", "f1") if name in scored}
    return {name: 100 * float(values.mean()) for name, values in scored.items()} | counts


def _score_initiative(conversations: list[Conversation], predictions: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    turns = turns_of(conversations)
    labels, p_user = [turn["initiative"] for turn in turns], [prediction.get("p_user") for prediction in predictions]
    scores: dict[str, float] = {}
    if (confusion := confusion_by_turn(p_user, labels).sum(axis=0)).any():
        scores["initiative_macro_f1"] = 100 * float(macro_f1(confusion))
        scores["initiative_turns_scored"] = int(confusion.sum())
    if (area := area_under_curve(p_user, labels)) is not None:
        scores["initiative_auc"] = 100 * area
    if any(labels):
        scores["heuristic_initiative_macro_f1"] = 100 * float(macro_f1(heuristic_confusion(conversations).sum(axis=0)))
    return scores
