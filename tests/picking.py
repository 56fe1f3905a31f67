import pytest

from modeling_mike import ConversationBatch, MikeProcessor


def script_picks(monkeypatch, choose):
    """Put first the places that `choose(batch, scores, turns)` gives, and leave the scores as they are."""
    order = ConversationBatch.order

    def scripted(batch, scores, turns):
        return order(batch, scores.scatter(1, choose(batch, scores, turns)[:, None], float("inf")), turns)

    monkeypatch.setattr(ConversationBatch, "order", scripted)


def always_pick_a_sentence(monkeypatch):
    """An untrained model may well prefer "no knowledge", which leaves a test of sources nothing to look at."""
    script_picks(monkeypatch, lambda batch, scores, turns: scores[:, 1:].argmax(-1) + 1)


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

        def best(batch, log_probs, turns):
            knowledge = self.asked[-1]["knowledge"]
            indices = batch.knowledge_indices[turns[0]].tolist()
            texts = {place: "{title}: {text}".format(**knowledge[i]) for place, i in enumerate(indices) if i >= 0}
            return turns * 0 + next((place for place in texts if self.wanted in texts[place]), 0)

        monkeypatch.setattr(MikeProcessor, "__call__", record)
        script_picks(monkeypatch, best)
