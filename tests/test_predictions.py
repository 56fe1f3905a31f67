import json

import pytest
from scoring_examples import conversation, prediction, turn

from common_mike import write_atomically
from dataset_scripts import DataError
from training_mike.predictions import history_of, read_predictions, write_predictions

CONVERSATIONS = [conversation(turn(), turn(candidates=[1, 2])), conversation(turn(), id="7")]
PREDICTIONS = [prediction(0, 4), prediction(1, 2), prediction(0, None, id="7")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "predictions.jsonl"


def test_predictions_come_back_in_the_conversations_order(path):
    predictions = [row | {"p_user": 0.25, "response": "Thé\u2028vert\n", "history": "gold"} for row in PREDICTIONS]
    write_predictions(path, reversed(predictions))
    assert read_predictions(path, iter(CONVERSATIONS)) == predictions
    assert history_of(predictions) == "gold"


def test_another_systems_file_gives_the_clean_result(path):
    path.write_bytes(
        b'\xef\xbb\xbf{"id": "c1", "turn": 0, "selected": 4.0, "score": 1.5}\r\n\r\n'
        b'{"id": "c1", "turn": 1, "selected": 2, "history": null}\r\n'
        b'{"id": 7, "turn": 0, "selected": null}'
    )
    predictions = read_predictions(path, CONVERSATIONS)
    assert json.dumps(predictions) == json.dumps(PREDICTIONS)
    assert history_of(predictions) == "unstated"


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        ('{"id": "c1", "turn": 1,', "JSON"),
        ("[1, 2]", "must be an object"),
        ('{"id": "c1", "turn": 1}', "selected is missing"),
        (prediction(0, 1), "turn 0 of conversation 'c1' was already predicted on line 1"),
        (prediction(1, 1, id="c9"), "no conversation has the id 'c9'"),
        (prediction(1, 1, id=None), "id must be"),
        (prediction(2, 1), "its turns are 0 to 1"),
        (prediction("1", 1), 'turn must be an integer, not "1"'),
        (prediction(1, 5), "into its 5 sentences"),
        (prediction(1, 0), "not among the candidates of turn 1"),
        (prediction(1, -1), "or null for no knowledge"),
        (prediction(1, True), "selected must be"),
        (prediction(1, 1.5), "selected must be"),
        (prediction(1, 1, p_user=62), "p_user must be from 0 to 1"),
        (prediction(1, 1, response=["a", "b"]), "response must be a string"),
        (prediction(1, 1, history="oracle"), '"gold" or "predicted" or "generated" or "none"'),
        (prediction(1, 1, ranking=[2, 1]), "ranking must start with selected"),
        (prediction(1, 1, ranking=[1, 1]), "ranking lists a candidate twice"),
        (prediction(1, 1, history="gold"), "history is gold here but unstated above"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(path, second_line, cause):
    second_line = second_line if isinstance(second_line, str) else json.dumps(second_line)
    path.write_text(f"{json.dumps(PREDICTIONS[0])}\n{second_line}\n")
    with pytest.raises(DataError) as error:
        read_predictions(path, CONVERSATIONS)
    assert all(part in str(error.value) for part in (str(path), "line 2", cause))


def test_an_id_is_composed_as_loading_composes_the_conversations(path):
    write_predictions(path, [prediction(id="cafe\u0301")])
    assert read_predictions(path, [conversation(turn(), id="café")])[0]["id"] == "café"


def test_the_first_missing_turn_is_named(path):
    write_predictions(path, PREDICTIONS[:1])
    with pytest.raises(DataError, match=r"predictions.jsonl: no prediction for turn 1 of conversation 'c1' \(2 of 3"):
        read_predictions(path, CONVERSATIONS)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("hal")
        raise OSError("No space left on device")

    path = tmp_path / "new folder" / "table.md"
    write_atomically(path, "finished")
    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, "half")
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "finished"
