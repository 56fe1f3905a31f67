"""Find the sentences that an annotated span was copied from."""

import re
from collections.abc import Mapping


def normalise(text: str) -> str:
    """Drop case and punctuation, and pad with spaces so that `in` matches whole words only."""
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return f" {' '.join(words)} " if words else ""


def match_span(span: str, reply: str, sentences: Mapping[int, str]) -> tuple[list[int] | None, str]:
    """Return the indices, and the rule that found them. `sentences` are `normalise`d, and keyed by their index."""
    if not sentences:
        return None, "unlabelled, as the source is empty"
    span = normalise(span)
    containing = [index for index, sentence in sentences.items() if span and span in sentence]
    if len(containing) == 1:
        return containing, "contains the span"
    inside = [index for index, sentence in sentences.items() if sentence and sentence in span]
    if inside:
        return sorted(inside, key=lambda index: span.index(sentences[index])), "inside the span"
    overlaps = {index: word_set_f1(sentences[index], span) for index in containing or sentences}
    if any(overlaps.values()):
        return [max(overlaps, key=overlaps.__getitem__)], "overlaps the span"
    reply = normalise(reply)
    return [max(sentences, key=lambda index: word_set_f1(sentences[index], reply))], "overlaps the reply"


def word_set_f1(first: str, second: str) -> float:
    first_words, second_words = set(first.split()), set(second.split())
    shared = len(first_words & second_words)
    return 2 * shared / (len(first_words) + len(second_words)) if shared else 0.0
