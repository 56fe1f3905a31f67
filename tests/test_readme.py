"""What the README's examples print, and every page's links. test_docs.py runs the other examples."""

import json
import re

import pytest
import tiny

from dataset_scripts.validation import parse_conversation
from training_mike.arguments import parse_arguments

PAGES = [tiny.ROOT / "README.md", *sorted((tiny.ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    fenced = re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)
    return [code for kind, code in fenced if kind in languages]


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


def test_the_readme_says_which_model_each_training_command_trains():
    text = PAGES[0].read_text()
    assert re.search(r"# Train MIKe\+.*\n.*run_mike\.py\n", text)
    assert parse_arguments([]).model.selector == "mike_plus"
    [papers] = re.findall(r"These train the paper's model.*?```bash\n(.*?)```", text, re.DOTALL)
    assert {parse_arguments(line.split()[3:]).model.selector for line in papers.splitlines()} == {"mike"}


def test_the_readmes_conversation_is_valid():
    [line] = blocks(PAGES[0], "json")
    assert parse_conversation(json.loads(line), "1")["turns"][0]["gold"] == [1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], target
