"""The owner's loop: the log, `mike check`, and documents that change under a running server."""

import json
import queue
import re
from types import SimpleNamespace

import pytest
import tiny
import tiny_writers
import torch
from picking import ScriptedPicks

from chat_mike import Assistant, watching
from chat_mike.checking import play, read_questions
from chat_mike.checking.log import Asked, Log, like_questions
from chat_mike.commands.chat import Session
from chat_mike.commands.cli import main
from chat_mike.documents import DocumentError
from chat_mike.retrieval import indexing
from chat_mike.retrieval.indexing import Indexer
from chat_mike.watching import Watcher
from modeling_mike import InputError


@pytest.fixture(scope="module")
def empty(checkpoint):
    return Assistant(model=checkpoint)


@pytest.fixture
def picks(empty, monkeypatch, tmp_path):
    """In a folder with docs/. Commands get the model that is already loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("chat_mike.assistant.load_encoder", lambda model, int8: models.append(model) or empty.encoder)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "tea.md").write_text("Tea costs 3 pounds.")
    (tmp_path / "docs" / "picture.png").write_bytes(b"\x89PNG")
    picks = ScriptedPicks(monkeypatch)
    picks.models = models = []
    return picks


def texts(watcher):
    return [piece["text"] for piece in watcher.assistant.index.pieces]


def test_a_log_is_private_and_unlabelled_until_its_owner_labels_it(empty, picks, tmp_path):
    file, assistant = tmp_path / "logs" / "log.jsonl", empty.extended("docs")
    session = Session(assistant, Log(file))
    for picks.wanted, said in [("Tea", "Price of thé\x9b?"), ("jam", "And jam?")]:
        session.answer(said)
    assert file.stat().st_mode & 0o777 == 0o600 and "thé\\u009b" in file.read_text("utf-8")
    first, second = conversations = read_questions(file)
    assert first["turns"][0]["got"]["sources"] == ["Tea (tea.md, line 1)"]
    assert [turn["say"] for turn in second["turns"]] == ["Price of thé\x9b?", "And jam?"]
    assert list(play(assistant, conversations)) == []
    second["turns"][-1]["any"] = ["jam is free"]
    assert [played.outcome for played in play(assistant, conversations)] == ["denied"]


def test_a_log_adds_to_an_edited_log_and_to_no_other_file(empty, picks, tmp_path, caplog):
    file = tmp_path / "log.jsonl"
    file.write_text('{"say": "Why?", "any": ["tea"]}')
    session = Session(empty, Log(file))
    session.answer("Hello")
    assert len(read_questions(file)) == 2 and file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="is not a log"):
        Log(tmp_path / "docs" / "tea.md")
    file.unlink()
    file.mkdir()
    assert session.answer("Hello")["status"] == "social" and "not logged" in caplog.text


def test_on_windows_a_log_gets_an_access_list_before_its_first_line(empty, tmp_path, monkeypatch):
    def icacls(command, **options):
        calls.append((command[1:], file.read_bytes()))
        return SimpleNamespace(returncode=len(calls) > 2)

    file, calls = tmp_path / "log.jsonl", []
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    monkeypatch.setattr("common_mike.files.ON_WINDOWS", True)
    monkeypatch.setattr("common_mike.files.subprocess", SimpleNamespace(run=icacls))
    session = Session(empty, Log(file))
    file.unlink()
    session.answer("Hello")
    assert calls == [([str(file), "/inheritance:r", "/grant:r", "*S-1-3-4:F"], b"")] * 2
    with pytest.raises(PermissionError, match="cannot be kept from other users"):
        Log(file)


def test_check_measures_a_judge_and_says_how_often_it_failed(picks, tmp_path, capsys):
    tiny.write_jsonl(tmp_path / "q.jsonl", [{"say": "What does tea cost?", "any": ["3 pounds"]}] * 2)
    with tiny_writers.endpoint() as judge:
        judge.status = 500
        assert main(["check", "--knowledge", "docs", "--judge", f"{judge.url}#mine", "q.jsonl"]) == 0
    assert "Tea costs 3 pounds." in str(judge.requests[0]["body"])
    assert re.search("In [12] of them: .*judge", capsys.readouterr().out)


def test_check_shows_each_failure_and_fails(picks, tmp_path, capsys):
    turns = [{"say": "Price?", "any": ["3 pounds"]}, {"say": "Jam\x1b[2J?", "status": "not_covered"}, {"say": "Oh?"}]
    tiny.write_jsonl(tmp_path / "q.jsonl", turns)
    assert main(["check", "--knowledge", "docs", "q.jsonl"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "Line 2, wrong: Jam\\x1b[2J?",
        "  wanted the status not_covered",
        "  got    Tea costs 3 pounds.",
        "  from   Tea (tea.md, line 1)",
        "",
        "Of the 1 with an answer: found 100%, denied 0%",
        "Of all 2: right 50%, wrong 50%",
        "Passed: 1 of 2",
        'Not scored: 1 last turn with no "any", "holds" or "status".',
    ]
    assert main(["check", "--knowledge", "docs", "--min_passed", "50", "q.jsonl"]) == 0


@pytest.mark.parametrize(
    "line",
    [
        "q.jsonl --knowledge docs",
        "mine q.jsonl --knowledge docs",
        "mine --knowledge docs q.jsonl",
        "mine --knowledge docs --no_cache q.jsonl",
    ],
)
def test_the_questions_may_stand_anywhere(picks, tmp_path, line):
    tiny.write_jsonl(tmp_path / "q.jsonl", [{"say": "Price?", "any": ["3 pounds"], "files": "tea.md"}])
    assert main(["check", *line.split()]) == 0
    assert picks.models == ["mine" if "mine" in line else None]


@pytest.mark.parametrize(
    ("turn", "line", "cause"),
    [
        ({"say": "Why?", "answer": "Tea"}, "--knowledge docs q.jsonl", "no turn says what its reply should be"),
        ({"say": "Why?", "any": "Tea"}, "q.jsonl", "line 1: give --knowledge"),
        ({"say": "Why?", "any": "Tea"}, "--knowledge docs", "Name the file of questions"),
        ({"say": "Why?", "any": "Tea", "files": "jam.md"}, "--knowledge docs q.jsonl", "Line 1 of the questions"),
    ],
)
def test_a_check_that_cannot_be_made_says_why(picks, tmp_path, capsys, turn, line, cause):
    tiny.write_jsonl(tmp_path / "q.jsonl", [turn])
    assert main(["check", *line.split()]) == 1
    assert cause in capsys.readouterr().err


def test_check_lists_what_a_log_left_unanswered(picks, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("chat_mike.checking.log.ALIKE", 2)
    said = [("Price?", "answered"), ("Milk?", "unsure"), ("Jam?", "not_covered"), ("jam", "not_covered")]
    tiny.write_jsonl(tmp_path / "log.jsonl", [{"say": say, "got": {"status": status}} for say, status in said])
    assert main(["check", "log.jsonl"]) == 0
    assert capsys.readouterr().out.strip().splitlines() == [
        "Logged turns: 2 not_covered, 1 answered, 1 unsure.",
        "",
        "Unanswered, the commonest first:",
        "    2  Jam?  (not_covered, line 3)",
        "       jam  (not_covered, line 4)",
        "    1  Milk?  (unsure, line 2)",
    ]


def test_questions_are_grouped_by_meaning():
    meanings = {"wifi": [1, 0.0], "leave": [0, 1.0], "time off": [0.3, 1], "holiday": [-0.3, 1]}
    asked = [Asked(say, "unsure", "", 1) for say in ["wifi", *meanings]]
    groups = like_questions(asked, lambda said: torch.tensor([meanings[each] for each in said]))
    assert [[each.say for each in group] for group in groups] == [["leave", "time off", "holiday"], ["wifi", "wifi"]]


@pytest.mark.parametrize("cache", [True, False])
def test_a_watcher_follows_changed_new_and_deleted_files(empty, picks, tmp_path, cache):
    docs = tmp_path / "docs"
    watcher = Watcher(empty, [docs], cache)
    assert not watcher.refresh()
    (docs / "tea.md").write_text("Tea costs 14 pounds.")
    (docs / "jam.md").write_text("Jam is free.")
    assert not watcher.refresh()
    assert watcher.refresh() and texts(watcher) == ["Jam is free.", "Tea costs 14 pounds."]
    for name in ("tea.md", "jam.md"):
        (docs / name).unlink()
    assert watcher.refresh() and texts(watcher) == [] and "has no documents" in watcher.notices[-1]
    with pytest.raises(DocumentError, match="has no documents"):
        Watcher(empty, [docs], cache)
    (docs / "jam.md").write_text("Jam is back.")
    assert not watcher.refresh()
    assert watcher.refresh() and texts(watcher) == ["Jam is back."] and len(watcher.notices) == 1


def test_a_file_that_is_being_written_is_not_read_and_holds_up_no_other(empty, picks, tmp_path):
    docs, seen = tmp_path / "docs", []
    watcher = Watcher(empty, [docs])
    (docs / "jam.md").write_text("Jam is free.")
    for text in ("Price: 1", "Price: 15", "Price: 150", "Price: 1504.00", None):
        if text:
            (docs / "tea.md").write_text(text)
        watcher.refresh()
        seen.append((texts(watcher), f"tea.md: {indexing.CHANGING}" in watcher.notices))
    old, without = (["Tea costs 3 pounds."], False), (["Jam is free."], True)
    assert seen == [old, old, without, without, (["Jam is free.", "Price: 1504.00"], False)]


@pytest.mark.parametrize("during", ["the wait", "the reading"])
def test_a_file_that_changes_during_the_start_is_read_later(empty, picks, tmp_path, monkeypatch, during):
    docs, read_file = tmp_path / "docs", indexing.read_file
    (docs / "jam.md").write_text("Price: 15")

    def finish(result):
        (docs / "jam.md").write_text("Price: 1504.00")
        return result

    with monkeypatch.context() as patch:
        if during == "the wait":
            patch.setattr(indexing, "QUIET_SECONDS", 600)
            patch.setattr(indexing, "time", SimpleNamespace(time=indexing.time.time, sleep=finish))
        else:
            patch.setattr(indexing, "read_file", lambda *given: finish(read_file(*given)))
        watcher = Watcher(empty, [docs])
    assert texts(watcher) == ["Tea costs 3 pounds."]
    assert (watcher.refresh() or watcher.refresh()) and texts(watcher) == ["Price: 1504.00", "Tea costs 3 pounds."]


def test_a_watcher_follows_a_saved_index_in_the_background_and_answers_meanwhile(empty, picks, tmp_path, monkeypatch):
    index, reports, meanwhile = tmp_path / "docs.safetensors", queue.Queue(), []
    Indexer(empty.encoder).update(index, [tmp_path / "docs"])
    (tmp_path / "docs" / "jam.jsonl").write_text(json.dumps({"text": "Jam is free."}))
    Indexer(empty.encoder).update(newer := tmp_path / "newer", [tmp_path / "docs"])
    watcher, load = Watcher(empty, [index]), indexing.load_index
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(indexing, "load_index", lambda *given: meanwhile.append(texts(watcher)) or load(*given))
    with watcher.watching(reports.put):
        newer.replace(index)
        assert "2 pieces from 2 files" in reports.get(timeout=60)
    assert meanwhile == [["Tea costs 3 pounds."]]


def test_the_guides_examples_run(picks, tmp_path, capsys):
    guide = (tiny.ROOT / "docs" / "improving.md").read_text("utf-8").partition("## Teaching")[0]
    [questions], [snippet] = (
        re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL) for language in ("json", "python")
    )
    (tmp_path / "questions.jsonl").write_text(questions)
    exec(snippet)
    assert "'turns': 3" in capsys.readouterr().out
