"""The example of docs/training.md, run as the page says."""

import json
import re
import sys
from unittest.mock import patch

import pytest
import tiny
from safetensors.torch import load_file

import run_mike
from chat_mike.commands.cli import main
from modeling_mike import SELECTORS, InputError
from modeling_mike.selection import Dialogue, Objective, Scores, Selector
from training_mike.arguments import parse_arguments
from training_mike.job import run_job
from training_mike.own_parts import import_files


@pytest.fixture
def example(tmp_path, monkeypatch):
    section = (tiny.ROOT / "docs/training.md").read_text(encoding="utf-8").partition("## Your own")[2]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_selector.py").write_text(re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0])
    yield tmp_path / "my_selector.py"
    sys.modules.pop("my_selector", None)
    SELECTORS.pop("sticky", None)


def test_the_docs_selector_trains_from_its_own_start_and_is_compared(example, encoder, data_file, tmp_path, capsys):
    pytest.importorskip("matplotlib")
    flags = ["--imports", example.name, "--encoder", encoder, "--generator", "none", "--test_file", data_file]
    flags += ["--train_file", data_file, "--max_steps", "1", "--warmup_steps", "0", "--output_dir", "runs"]
    flags += ["--selector_settings", '{"stickiness": 2}']
    compare = ["compare", "--systems", "sticky", "tmemnet", "--seeds", "1", "--history", "gold", "predicted", *flags]
    assert main(compare) == 0
    (tmp_path / "own.yaml").write_text("extends: mike-cpu\nselector: sticky")
    renamed = ["compare", "--systems", "mine=own.yaml", "--seeds", "1", *flags]
    assert main(renamed) == 0
    weights = load_file("runs/sticky/seed-1/model.safetensors")["selector.mix.weight"].flatten().tolist()
    assert [10, 2] != weights == pytest.approx([10, 2], abs=0.01)

    trained = ["--model_name_or_path", "runs/sticky/seed-1", "--test_file", data_file, "--output_dir", "again"]
    run_mike.main([*trained, "--imports", example.name])
    assert json.loads((tmp_path / "again/all_results.json").read_text())["test_turns_scored"] == 22

    tuning = [*trained[:2], "--imports", example.name, "--train_file", data_file, "--max_steps=1", "--output_dir=tuned"]
    with patch("training_mike.job.Job.evaluate", side_effect=InputError("stopped")), pytest.raises(InputError):
        run_job(parse_arguments(tuning))

    example.write_text(example.read_text().replace("10.0", "20.0"))
    with pytest.raises(InputError, match="the code of sticky was"):
        run_job(parse_arguments(tuning))
    for command in (compare, renamed):
        assert main(command) == 1
        assert "the code of sticky was" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "message"), [("json.py", "already called json"), ("mine.txt", "a Python file")])
def test_a_file_that_cannot_be_a_module_is_refused(tmp_path, name, message):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=message):
        import_files([tmp_path / name])


def test_the_docs_give_the_whole_selector_interface():
    page = (tiny.ROOT / "docs/training.md").read_text(encoding="utf-8")
    names = [*vars(Selector), *vars(Dialogue), *Dialogue.__annotations__, *Scores._fields, *Objective._fields]
    assert [name for name in names if name[0] != "_" and not re.search(rf"`[^`]*\b{name}\b", page)] == []
