"""Small conversations and predictions for the tests of scoring."""

KNOWLEDGE = [
    {"title": "Tea", "text": "Green leaves are steamed."},
    {"title": "Tea", "text": "Black leaves are oxidised."},
    {"title": "Coffee", "text": "Beans grow in Brazil."},
    {"title": "Tea", "text": "Green leaves are steamed."},  # A twin of the first.
    {"title": "Cabbage", "text": "Green leaves are steamed."},  # Not a twin: another title.
]


def turn(utterance="Go on.", **fields):
    unset = {"response": None, "candidates": None, "gold": None, "references": [], "initiative": None}
    return {"utterance": utterance, **unset, **fields}


def conversation(*turns, id="c1", topic="", knowledge=KNOWLEDGE):
    return {"id": id, "topic": topic, "knowledge": knowledge, "turns": list(turns)}


def prediction(turn=0, selected=None, id="c1", **fields):
    return {"id": id, "turn": turn, "selected": selected, "p_user": None, "response": None, **fields}
