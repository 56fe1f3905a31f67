"""What each score is: one name, such as BLEU-4, covers many formulas whose values do not compare."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple


class Metric(NamedTuple):
    label: str  # the field of a turn that it needs
    turns_key: str  # under which the results give the number of turns behind it
    variant: str


_of_picks = partial(Metric, "gold", "turns_scored")
_of_initiative = partial(Metric, "initiative", "initiative_turns_scored")
_of_replies = partial(Metric, "response", "replies_scored")

_POOL = "whole pools and no knowledge; any gold counts; a gold outside the pool is a miss"
_WORDS = "words split as by bert-base-uncased"

METRICS = {
    "recall_at_1": _of_picks(_POOL),
    "first_turn_recall_at_1": _of_picks(f"first turns only; {_POOL}"),
    "recall_at_5": _of_picks(_POOL),
    "mrr": _of_picks(f"reciprocal rank of the best-ranked gold; {_POOL}"),
    "initiative_macro_f1": _of_initiative("p_user > 0.5; the mean of both classes' F1"),
    "initiative_auc": _of_initiative("area under the ROC curve of p_user"),
    "bleu4": _of_replies(f"mean of NLTK's unsmoothed sentence BLEU, not corpus BLEU; {_WORDS}"),
    "meteor": _of_replies(f"NLTK's, with WordNet; best reference; {_WORDS}"),
    "rouge1": _of_replies(f"F1 between sets of words, not rouge_score's; best reference; {_WORDS}"),
    "rouge2": _of_replies(f"F1 between sets of bigrams, not rouge_score's; best reference; {_WORDS}"),
    "rougeL": _of_replies(f"F with beta = precision / recall, not rouge_score's; best reference; {_WORDS}"),
    "f1": _of_replies(f"unigram F1 without punctuation and articles; best reference; {_WORDS}"),
    "perplexity": Metric(
        "response",
        "perplexity_turns_scored",
        "per token of the generator's tokenizer, up to max_reply_tokens; from the gold sentence and history",
    ),
}

# Those that predictions alone give, and those that need written replies.
SELECTION_METRICS = tuple(name for name, metric in METRICS.items() if metric.label != "response")
REPLY_METRICS = tuple(name for name, metric in METRICS.items() if metric.turns_key == "replies_scored")


def as_results(by_split: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Lay out the splits' scores as all_results.json does, with the variant of each metric."""
    results = {f"{split}_{name}": value for split, scores in by_split.items() for name, value in scores.items()}
    variants = {name: METRICS[name].variant for name in METRICS if any(name in own for own in by_split.values())}
    return results | {"metric_variants": variants} if results else {}
