from modeling_mike.selection import Dialogue


def always_pick_a_sentence(monkeypatch):
    """An untrained model may well prefer "no knowledge", which leaves a test of sources nothing to look at."""
    monkeypatch.setattr(Dialogue, "best", lambda self, log_probs, turns: log_probs[:, 1:].argmax(-1) + 1)
