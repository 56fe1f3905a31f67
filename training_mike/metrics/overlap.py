"""Word overlap between a reply and other texts, in the variants behind the published figures."""

import warnings
from collections import Counter

from nltk import ngrams
from nltk.translate.bleu_score import sentence_bleu

from training_mike.metrics.base import TurnMetric
from training_mike.metrics.words import Words, content_words, f1_words, split_words


class Bleu4(TurnMetric):
    """NLTK's unsmoothed sentence BLEU-4, given all of a turn's references at once."""

    def score_turn(self, prediction: str, references: list[str]) -> dict[str, float]:
        with warnings.catch_warnings(action="ignore"):  # NLTK warns of each reply that shares no 4-gram, as most do.
            return {"bleu4": float(sentence_bleu([split_words(text) for text in references], split_words(prediction)))}


class Rouge(TurnMetric):
    """ROUGE-1, -2 and -L against the best reference. These are not the values of the `rouge_score` package."""

    def score_turn(self, prediction: str, references: list[str]) -> dict[str, float]:
        reply, targets = split_words(prediction), [split_words(text) for text in references]
        return {
            "rouge1": max(_rouge_n(reply, target, 1) for target in targets),
            "rouge2": max(_rouge_n(reply, target, 2) for target in targets),
            "rougeL": max(_rouge_l(reply, target) for target in targets),
        }


class UnigramF1(TurnMetric):
    """Word F1 without punctuation and articles, against the best reference."""

    def score_turn(self, prediction: str, references: list[str]) -> dict[str, float]:
        reply = Counter(f1_words(prediction))
        return {"f1": max(_f1(reply, Counter(f1_words(text))) for text in references)}


class Grounding(TurnMetric):
    """The share of a reply's content words that occur in its sources, which are passed as `references`."""

    def score_turn(self, prediction: str, references: list[str]) -> dict[str, float]:
        source = {word for text in references for word in split_words(text)}
        words = content_words(prediction)
        return {"grounding": sum(word in source for word in words) / len(words) if words else 0.0}


def _f1(reply: Counter, target: Counter) -> float:
    shared = (reply & target).total()
    return 2 * shared / (reply.total() + target.total()) if shared else 0.0


def _rouge_n(reply: Words, target: Words, n: int) -> float:
    return _f1(Counter(set(ngrams(reply, n))), Counter(set(ngrams(target, n))))


def _rouge_l(reply: Words, target: Words) -> float:
    shared = _longest_common_subsequence(reply, target)
    if not shared:
        return 0.0
    precision, recall = shared / len(reply), shared / len(target)
    beta = precision / recall
    return (1 + beta**2) * recall * precision / (recall + beta**2 * precision)


def _longest_common_subsequence(first: Words, second: Words) -> int:
    lengths = [0] * (len(second) + 1)
    for word in first:
        above, lengths = lengths, [0]
        for column, other in enumerate(second):
            lengths.append(above[column] + 1 if word == other else max(above[column + 1], lengths[column]))
    return lengths[-1]
