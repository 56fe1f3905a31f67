import pytest

from modeling_mike.selection import Dialogue


def always_pick_a_sentence(monkeypatch):
    """An untrained model may well prefer "no knowledge", which leaves a test of sources nothing to look at."""
    monkeypatch.setattr(Dialogue, "best", lambda self, log_probs, turns: log_probs[:, 1:].argmax(-1) + 1)


def to_rounding(predictions):
    """Loaded weights are memory-mapped, and their alignment can move a probability's last bit."""
    return [prediction | {"p_user": pytest.approx(prediction["p_user"], abs=1e-5)} for prediction in predictions]
