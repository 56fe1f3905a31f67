"""`mike show`."""

import pytest
import tiny
from scoring_examples import conversation, prediction, turn

from chat_mike.commands.cli import main
from modeling_mike import predict

TURNS = [
    turn("50% [bold]off?\x1b[2J", gold=[1], response="Oxidised."),
    turn(gold=[2], candidates=[0, 1]),
    turn(gold=[0]),
    turn(gold=[]),
    turn(),
]
# Right; outside the pool; the system's side had the gold's twin; neither side had it; unlabelled.
PICKS = [(1, [1, 0], [2]), (0, [0], [1]), (1, [1], [3]), (0, [0, None], [1]), (0, [0], [0])]


@pytest.fixture
def show(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    tiny.write_jsonl("data.jsonl", [conversation(*TURNS)])
    both = [
        prediction(number, pick, user_picks=user, system_picks=system, p_user=0.8, response="Mine.", history="gold")
        for number, (pick, user, system) in enumerate(PICKS)
    ]
    tiny.write_jsonl("a.jsonl", both)
    tiny.write_jsonl("b.jsonl", [prediction(number, None) for number in range(len(TURNS))])

    def show(*flags):
        code = main(["show", "--test_file", "data.jsonl", "--predictions", "mike=a.jsonl", "rival=b.jsonl", *flags])
        return capsys.readouterr()[code]

    return show


def test_a_turn_shows_the_gold_each_side_the_gate_and_the_reply(show):
    first_turn = show("--latex", "--top", "1").split(r"\midrule")[1]
    assert first_turn.strip().splitlines() == [
        r"{}User, turn 0 & \textbf{50\% [bold]off?\textbackslash{}x1b[2J} &  \\",
        r"{}Gold & Tea: Black leaves are oxidised. &  \\",
        r"{}Reference reply & Oxidised. &  \\",
        r"{}User selector & (gold) Tea: Black leaves are oxidised. &  \\",
        r"{}System selector & Coffee: Beans grow in Brazil. &  \\",
        r"{}Led by & user (p\_user 0.80) &  \\",
        r"{}Pick & (gold) Tea: Black leaves are oxidised. & (no knowledge) \\",
        r"{}Reply & Mine. &  \\",
    ]


def test_errors_are_summed_up_by_their_cause(show):
    text = show()
    assert r"50% [bold]off?\x1b[2J" in text
    rows = [[cell.strip() for cell in line.split("│")[1:-1]] for line in text.splitlines() if "%)" in line]
    assert rows == [
        ["Right", "1 (25.0%)", "1 (25.0%)"],
        ["Gold outside the pool", "1 (25.0%)", "1 (25.0%)"],
        ["Lost in the mixing", "1 (25.0%)", "0 (0.0%)"],
        ["Missed by both selectors", "1 (25.0%)", "0 (0.0%)"],
        ["Missed by its one selector", "0 (0.0%)", "2 (50.0%)"],
    ]


def test_an_unknown_conversation_and_a_bad_pick_are_named(show):
    assert "No conversation has the id 'c2'. The first ids are 'c1'" in show("--conversations", "c2")
    tiny.write_jsonl("a.jsonl", [prediction(0, 0, user_picks=[9])])
    assert "a.jsonl, line 1: user_picks[0] is 9" in show()


def test_predictions_hold_each_sides_own_best(encoder, conversations):
    model, processor = tiny.build(encoder)
    batch = processor(conversations)
    scores, made = model.select(batch).scores, predict(model, processor, conversations, generate=False)
    for field, log_probs in (("user_picks", scores.user_log_probs), ("system_picks", scores.system_log_probs)):
        best = batch.knowledge_indices.gather(1, log_probs.topk(3).indices).tolist()
        assert [p[field] for p in made] == [[None if index < 0 else index for index in row] for row in best]
