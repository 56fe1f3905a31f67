"""The paper's heuristic for user initiative."""

import re

_QUESTION = re.compile(r"\?|^\s*(how|why|who|where|what|when)\b", re.IGNORECASE)


def looks_like_question(utterance: str) -> bool:
    return _QUESTION.search(utterance) is not None
