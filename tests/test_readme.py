"""The README's and the docs' snippets, on a tiny checkpoint."""

import json
import re
import shlex

import pytest
import tiny

from dataset_scripts.validation import parse_conversation
from training_mike.arguments import parse_arguments

PAGES = [tiny.ROOT / "README.md", *sorted((tiny.ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/model.md"])
def test_the_python_snippet_runs(page, checkpoint, capsys):
    [snippet] = [block for block in blocks(tiny.ROOT / page, "python") if "mike-quickstart" in block]
    exec(snippet.replace('"mike-quickstart"', repr(checkpoint)))
    assert len(capsys.readouterr().out.splitlines()) == 2


def test_the_readmes_assistant_answers(monkeypatch, capsys):
    monkeypatch.chdir(tiny.ROOT)
    [snippet] = [block for block in blocks(PAGES[0], "python") if "Assistant" in block]
    exec(snippet)
    assert capsys.readouterr().out.startswith("answered The warranty lasts two years.")


def test_the_readmes_conversation_is_valid():
    [line] = blocks(PAGES[0], "json")
    assert parse_conversation(json.loads(line), "1")["turns"][0]["gold"] == [1]


def test_every_command_parses(checkpoint):
    scripts = [script.replace("\\\n", "") for page in PAGES for script in blocks(page, "bash")]
    commands = [flags for script in scripts for flags in re.findall(r"launch .*run_mike\.py(.*)", script)]
    assert len(commands) > 4
    for flags in commands:
        flags = re.sub(r"(?<=--model_name_or_path )\S+", checkpoint, flags)
        arguments = parse_arguments(shlex.split(flags))
        assert arguments.training.do_train == ("--train_file" in flags or "--model_name_or_path" not in flags)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
