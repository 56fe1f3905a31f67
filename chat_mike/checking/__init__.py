"""The owner's loop: `log` what users ask, score the answers to known `questions`, and learn from them (`teaching`)."""

from .questions import Answerer, Played, outcome, play, play_over_their_knowledge, read_questions, scores

__all__ = ["Answerer", "Played", "outcome", "play", "play_over_their_knowledge", "read_questions", "scores"]
