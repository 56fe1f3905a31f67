"""The research pages' examples work as they are written."""

import argparse
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
import tiny
from test_readme import PAGES, blocks

from chat_mike.cli import COMMANDS
from training_mike.arguments import parse_arguments


def commands(pattern):
    scripts = [script.replace("\\\n", "") for page in PAGES for script in blocks(page, "bash")]
    found = [shlex.split(words) for script in scripts for words in re.findall(pattern, script)]
    assert found
    return found


def test_training_and_then_scoring_in_python(encoder, conversations, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for split in ("train", "validation", "test"):
        tiny.write_jsonl(f"{split}.jsonl", conversations)
    names = {}
    for page, word in [("data", '"conversations"'), ("training", "MikeTrainer("), ("metrics", "score_turns")]:
        [snippet] = [block for block in blocks(tiny.ROOT / f"docs/{page}.md", "python") if word in block]
        exec(snippet.replace("google-bert/bert-base-uncased", encoder).replace("epochs=10", "epochs=1"), names)
    assert Path("my-mike/model.safetensors").exists()
    assert names["scores"]["turns_scored"] == len(names["by_turn"]["recall_at_1"]) == 9


@pytest.mark.parametrize("name", ["compare", "show", "sheet", "tally"])
def test_each_commands_flags_are_known(name):
    for words in commands(rf"mike {name} (.*)"):
        parser = argparse.ArgumentParser()
        import_module(COMMANDS[name].module).add_arguments(parser)
        _, others = parser.parse_known_args(words)
        assert name == "compare" or not others
        if name == "compare" and "--imports" not in others:  # test_imports_flag.py runs that one
            parse_arguments([*others, "--output_dir", "out"])
