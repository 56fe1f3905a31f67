"""What the README's examples print, and every page's links. test_docs.py runs the other examples."""

import json
import re

import pytest
import tiny

from dataset_scripts.validation import parse_conversation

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


def test_the_readmes_conversation_is_valid():
    [line] = blocks(PAGES[0], "json")
    assert parse_conversation(json.loads(line), "1")["turns"][0]["gold"] == [1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
