"""The docs are the promised interface, so their examples run as they are written, on tiny models.

A new example is picked up by itself. If it names a new file, add that to `workspace`.
"""

import json
import re
import shlex
import shutil
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest
import tiny
from corpus_fixtures import write_wow
from fronts import running
from picking import always_pick_a_sentence
from test_readme import PAGES, blocks

import run_mike
from chat_mike import Assistant
from chat_mike.checking import read_questions
from chat_mike.commands.cli import COMMANDS, main
from chat_mike.server import Access, create_app
from chat_mike.watching import Watcher
from dataset_scripts.validation import parse_conversation
from modeling_mike import SELECTORS
from training_mike import read_predictions
from training_mike.arguments import parse_arguments

DOCS = tiny.ROOT / "docs"
SAMPLE = tiny.ROOT / "chat_mike/web/sample"
SERVER = "http://127.0.0.1:8000/"
SEQUELS = {"training.md": DOCS / "metrics.md"}  # whose example goes on from that page's
WITH_PYTHON = [page for page in PAGES if blocks(page, "python") and page not in SEQUELS.values()]
OTHER_PROGRAMS_FLAGS = {"--config_file", "--multi_gpu", "--num_processes", "--main_process_ip"}


def commands(pattern):
    """The words after `pattern` in each command of every page."""
    scripts = [script.replace("\\\n", "") for page in PAGES for script in blocks(page, "bash", "")]
    lines = [line for script in scripts for line in re.findall(rf"{pattern}([^&\n]*)", script)]
    assert lines
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def workspace(tmp_path, monkeypatch, hub, checkpoint, conversations):
    """The current folder, with all that the examples name. The bundled model, the Hub and WoW have stand-ins."""
    monkeypatch.chdir(tmp_path)
    for split in ("train", "validation", "test"):
        tiny.write_jsonl(f"{split}.jsonl", conversations)
    for folder in ("docs", "handbook", "notes", "chat_mike/web/sample"):
        shutil.copytree(SAMPLE, folder)
    for folder in ("mike-quickstart", "my-mike"):
        shutil.copytree(checkpoint, folder)
    shutil.copy(tiny.ROOT / "tests/documents/menu.pdf", "manual.pdf")
    Path("questions.jsonl").write_text(*blocks(DOCS / "improving.md", "json"))
    Path("mine.yaml").write_text(*blocks(DOCS / "training.md", "yaml"))
    write_wow(tmp_path / "wow")
    shutil.copy("wow/test_random_split.json", tmp_path)

    monkeypatch.setattr("dataset_scripts.wow.download", lambda *_: shutil.make_archive("wow", "tar", "wow"))
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr("datasets.config.HF_ENDPOINT", hub.url)
    monkeypatch.setattr("chat_mike.assistant.BUNDLED", checkpoint)
    always_pick_a_sentence(monkeypatch)
    yield
    SELECTORS.pop("sticky", None)


@pytest.mark.parametrize("page", WITH_PYTHON, ids=lambda page: page.name)
def test_a_pages_python_runs(page, workspace, hub, encoder):
    snippets = [snippet for each in (page, SEQUELS.get(page.name)) if each for snippet in blocks(each, "python")]
    code = "\n".join(snippets).replace("google-bert/bert-base-uncased", encoder).replace("epochs=10", "epochs=1")
    names = {"path": "my-mike"}
    if SERVER in code:
        with running(create_app(Watcher(Assistant(SAMPLE)), Access(), max_pending=1)) as server:
            exec(code.replace(SERVER, server.url), names)
    else:
        exec(code.replace("your-name/", "user/"), names)

    match page.name:
        case "README.md":
            assert names["out"]["status"] == "answered"
        case "chat.md":
            assert names["messages"][-1]["content"] == names["out"]["generated_text"]
        case "data.md":
            assert any(name.endswith(".parquet") for name in hub.files("user/wow", "dataset"))
        case "documents.md":
            assert len(names["knowledge"]) == len(names["pieces"]) > 0
        case "serving.md":
            assert names["completion"].status == names["response"].mike["status"]
        case "training.md":
            assert "model.safetensors" in hub.files("user/my-mike")
            assert json.loads(Path("my-mike/config.json").read_text())["generator_type"] == "copy"
            assert names["scores"]["turns_scored"] == len(names["by_turn"]["recall_at_1"]) == 9
        case "writers.md":
            assert names["assistant"].writing.writer.name == "polite writer"


def test_the_example_files_are_valid(workspace):
    [conversation] = blocks(DOCS / "data.md", "json")
    assert parse_conversation(json.loads(conversation), "1")["turns"][1]["gold"] == []
    Path("predictions.jsonl").write_text(*blocks(DOCS / "metrics.md", "json"))
    predicted = parse_conversation({"knowledge": list("abcd"), "turns": [{"utterance": ""}]}, "c1")
    assert read_predictions("predictions.jsonl", [predicted])[0]["selected"] == 3
    assert len(read_questions("questions.jsonl")) == 3
    assert parse_arguments(
        ["--recipe", "mine.yaml", "--dataset_name", "sample", "--output_dir", "out"]
    ).training.do_train


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_examples_parse(name, monkeypatch):
    calls = []
    monkeypatch.setattr(import_module(COMMANDS[name].module), "run", calls.append)
    monkeypatch.chdir(tiny.ROOT)
    for words in commands(rf"(?:^|(?<=\n)|&& )mike {name}\b"):
        assert main([name, *words]) == 0
        if name == "compare" and "--imports" not in words:  # test_imports_flag.py runs that one
            parse_arguments([*calls[-1].training_flags, "--recipe", calls[-1].recipe, "--output_dir", "out"])


def test_the_examples_of_run_mike_parse(checkpoint):
    examples = [words for words in commands(r"run_mike\.py") if "--imports" not in words]
    assert len(examples) > 4
    for words in examples:
        if "--model_name_or_path" in words:
            words[words.index("--model_name_or_path") + 1] = checkpoint
        trains = "--train_file" in words or {"--model_name_or_path", "--predictions_file"}.isdisjoint(words)
        assert parse_arguments(words).training.do_train == trains


def test_every_flag_that_a_page_names_exists(capsys):
    for program, words in [(run_mike.main, []), *((main, [name]) for name in COMMANDS)]:
        with suppress(SystemExit):
            program([*words, "--help"])
    scripts = [path.read_text() for folder in ("benchmarks", "bundling") for path in (tiny.ROOT / folder).glob("*.py")]
    known = set(re.findall(r"--\w+", " ".join([capsys.readouterr().out, *scripts]))) | OTHER_PROGRAMS_FLAGS
    prose = {page.name: re.sub(r"```json.*?```", "", page.read_text(), flags=re.DOTALL) for page in PAGES}
    named = {(page, flag) for page, text in prose.items() for flag in re.findall(r"(?<=[ `])--\w+", text)}
    assert {(page, flag) for page, flag in named if flag not in known} == set()
