"""`mike teach`, on a tiny checkpoint."""

import pytest
import tiny
import torch

from chat_mike import Assistant
from chat_mike.checking import Played, teaching
from chat_mike.checking.labelling import Labeller
from chat_mike.commands.cli import main
from modeling_mike import MikeModel

QUESTIONS = [{"say": f"What is error e{n}?", "any": [f"Error e{n} is"]} for n in range(8)]


@pytest.fixture(scope="module")
def student(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("student")
    for part in tiny.build(encoder, selector_type="passages", generator_type="none", freeze_encoder=True):
        part.save_pretrained(folder)
    return folder


@pytest.fixture
def run(student, tmp_path):
    (tmp_path / "errors.md").write_text("".join(f"# Part {n}\n\nError e{n} is old.\n\n" for n in range(8)))

    def run(questions=QUESTIONS, model=student, output="out"):
        file = tiny.write_jsonl(tmp_path / "questions.jsonl", questions)
        knowledge = ["--knowledge", str(tmp_path / "errors.md")]
        return main(["teach", str(model), "--no_int8", *knowledge, file, "--output_dir", str(tmp_path / output)])

    return run


def test_it_changes_the_adapters_alone_and_saves_an_ordinary_checkpoint(run, student, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("chat_mike.commands.teach.is_no_worse", lambda before, after: len(before) == len(after) == 2)
    assert run() == 0
    assert "Kept out, after" in capsys.readouterr().out
    before, after = (MikeModel.from_pretrained(folder) for folder in (student, tmp_path / "out"))
    changed = [
        name for name, weight in before.state_dict().items() if not torch.equal(weight, after.state_dict()[name])
    ]
    assert {name.split(".")[1] for name in changed} == {"reranker"}
    assert after.config.selector_settings == before.config.selector_settings
    assert run() == 1
    assert "was left alone" in capsys.readouterr().err


def test_a_model_that_got_worse_is_not_saved(run, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("chat_mike.commands.teach.teach", lambda assistant, conversations: None)
    monkeypatch.setattr("chat_mike.commands.teach.is_no_worse", lambda before, after: False)
    assert (run(), (tmp_path / "out").exists()) == (1, False)
    assert "nothing was saved" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("after", "no_worse"),
    [(["right", "hedged"], True), (["right", "right"], True), (["right", "wrong"], False), (["hedged"] * 2, False)],
)
def test_worse_means_fewer_right_or_more_wrong(after, no_worse):
    def played(outcomes):
        return [Played({}, {"status": "answered"}, outcome) for outcome in outcomes]

    assert teaching.is_no_worse(played(["right", "hedged"]), played(after)) == no_worse


def test_what_cannot_be_taught_is_refused_with_its_cause(run, checkpoint, capsys):
    assert run([*QUESTIONS, {"say": "Why?", "any": ["Bees dance"]}]) == 1
    assert "line 9: no document has the quote 'Bees dance'" in capsys.readouterr().err
    assert run(QUESTIONS[:3] * 4) == 1
    assert "this has 3" in capsys.readouterr().err
    assert run(model=checkpoint) == 1
    assert "has no reranker to teach" in capsys.readouterr().err


def test_a_folder_that_cannot_be_made_is_refused_before_the_training(run, monkeypatch, capsys):
    monkeypatch.setattr("chat_mike.commands.teach.teach", lambda *given: pytest.fail("It trained."))
    assert run(output="errors.md/out") == 1
    assert "errors.md" in capsys.readouterr().err


def test_a_repeated_question_is_on_one_side_only():
    conversations = [{"turns": [turn]} for turn in QUESTIONS * 3]
    taught, kept_out = ({each["turns"][0]["say"] for each in part} for part in teaching.divide(conversations, ""))
    assert (len(taught), len(kept_out), taught & kept_out) == (6, 2, set())


def test_a_quote_that_stands_twice_means_the_document_under_discussion(student):
    pieces = [{"title": title, "text": text} for title in ("Tea", "Ski") for text in (f"{title} is old.", "It is hot.")]
    labeller = Labeller(Assistant(pieces, student, int8=False).interpreter)
    assert labeller.golds(["it is HOT"]) == [1, 3]
    assert labeller.golds(["It is hot"], last_pick=2) == [3]
    assert labeller.golds(["is old. It is"], last_pick=0) == [0]
