import pytest

from modeling_mike import MikeProcessor
from modeling_mike.selection import Dialogue


def always_pick_a_sentence(monkeypatch):
    """An untrained model may well prefer "no knowledge", which leaves a test of sources nothing to look at."""
    monkeypatch.setattr(Dialogue, "best", lambda self, log_probs, turns: log_probs[:, 1:].argmax(-1) + 1)


def to_rounding(predictions):
    """Loaded weights are memory-mapped, and their alignment can move a probability's last bit."""
    return [prediction | {"p_user": pytest.approx(prediction["p_user"], abs=1e-5)} for prediction in predictions]


class ScriptedPicks:
    """Has an assistant's model pick the first piece that holds `wanted`, or decline if none does.

    `asked` keeps the conversations that the model was given.
    """

    def __init__(self, monkeypatch):
        self.wanted = ""
        self.asked = []
        process = MikeProcessor.__call__

        def record(processor, conversation):
            self.asked.append(conversation)
            return process(processor, conversation)

        def best(dialogue, log_probs, turns):
            knowledge = self.asked[-1]["knowledge"]
            indices = dialogue.batch.knowledge_indices[turns[0]].tolist()
            texts = {place: "{title}: {text}".format(**knowledge[i]) for place, i in enumerate(indices) if i >= 0}
            return turns * 0 + next((place for place in texts if self.wanted in texts[place]), 0)

        monkeypatch.setattr(MikeProcessor, "__call__", record)
        monkeypatch.setattr(Dialogue, "best", best)
