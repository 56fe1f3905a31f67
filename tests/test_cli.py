import io
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import tiny

from chat_mike.commands.cli import COMMANDS, main
from dataset_scripts import DataError


def python(code, *arguments, **options):
    return subprocess.run([sys.executable, "-c", code, *arguments], cwd=tiny.ROOT, capture_output=True, **options)


def stand_in(monkeypatch, name, run):
    module = SimpleNamespace(add_arguments=lambda parser: parser.add_argument("--output_dir"), run=run)
    monkeypatch.setitem(sys.modules, COMMANDS[name].module, module)


def test_help_and_mistyped_flags_need_no_torch():
    code = "import runpy, sys; sys.modules['torch'] = None; runpy.run_module('chat_mike', run_name='__main__')"
    shown = python(code, "--help", text=True, check=True).stdout
    assert all(f"    {name} " in shown for name in COMMANDS)
    assert "--output_dir FOLDER" in python(code, "teach", "--help", text=True, check=True).stdout
    assert "from 1 to 65535, not 99999" in python(code, "demo", "--port", "99999", text=True).stderr


def test_chat_needs_no_training_or_web_libraries(checkpoint, tmp_path):
    (tmp_path / "tea.txt").write_text("Tea is hot.")
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['datasets', 'evaluate', 'gradio', 'training_mike']));"
        "from chat_mike.commands.cli import main; sys.exit(main())"
    )
    result = python(code, "chat", checkpoint, "--knowledge", tmp_path, input="Why?\n", text=True)
    assert result.returncode == 0, result.stderr
    assert "MIKe: " in result.stdout


def test_the_model_is_optional_and_may_follow_the_flags(monkeypatch, tmp_path):
    names = []

    def load_checkpoint(name):
        names.append(name)
        raise OSError

    monkeypatch.setattr("chat_mike.assistant.load_checkpoint", load_checkpoint)
    main(["chat", "--knowledge", "docs"])
    main(["index", "--knowledge", "docs", "--output", str(tmp_path / "index")])
    main(["chat", "--topic", "Tea", "mine", "--knowledge", "docs"])
    assert names == ["bundled", "bundled", "mine"]


def test_only_compare_takes_unknown_flags_and_none_is_abbreviated(monkeypatch, capsys):
    calls = []
    stand_in(monkeypatch, "compare", calls.append)
    stand_in(monkeypatch, "tally", calls.append)
    assert main(["compare", "--output_dir", "a", "--output", "b", "--bf16"]) == 0
    assert (calls[0].output_dir, calls[0].training_flags) == ("a", ["--output", "b", "--bf16"])
    with pytest.raises(SystemExit):
        main(["tally", "--output", "b"])
    assert "unrecognized arguments: --output b" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [DataError, OSError])
def test_a_users_error_is_one_printable_line(monkeypatch, capsys, kind):
    def fail(args):
        raise kind("a.jsonl:\nbad\x1b[2J")

    stand_in(monkeypatch, "tally", fail)
    assert main(["tally"]) == 1
    assert capsys.readouterr().err == "mike: a.jsonl: bad\\x1b[2J\n"


def test_help_can_be_written_to_a_file_in_an_encoding_of_windows(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", output)
    monkeypatch.setitem(COMMANDS, "tally", COMMANDS["tally"]._replace(summary="Weigh by λ."))
    with pytest.raises(SystemExit):
        main(["--help"])
    assert b"Weigh by \\u03bb." in output.buffer.getvalue()


def test_a_bug_keeps_its_traceback(monkeypatch):
    stand_in(monkeypatch, "tally", lambda args: int("many"))
    with pytest.raises(ValueError, match="many"):
        main(["tally"])


def test_a_missing_model_and_missing_knowledge_are_named(checkpoint, encoder, tmp_path, capsys):
    for model, knowledge, cause in [
        (tmp_path / "absent", tmp_path, f"{tmp_path / 'absent'}: "),
        (encoder, tmp_path, "not a MIKe checkpoint"),
        (checkpoint, tmp_path, "the folder has no documents"),
        (checkpoint, tmp_path / "absent.safetensors", "absent.safetensors: no such file"),
    ]:
        assert main(["chat", str(model), "--knowledge", str(knowledge)]) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert cause in line


@pytest.mark.parametrize("command", ["demo", "serve"])
def test_a_server_says_where_it_is_and_warns_if_others_can_reach_it(command, checkpoint, tmp_path, monkeypatch, capsys):
    (tmp_path / "tea.txt").write_text("Tea is hot.")
    listener = SimpleNamespace(getsockname=lambda: ("::", 81, 0, 0))
    monkeypatch.setattr("chat_mike.commands.serving._listen", lambda host, ports: nullcontext(listener))
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    assert main([command, checkpoint, "--knowledge", str(tmp_path)]) == 0
    shown = capsys.readouterr()
    assert "Serving 1 piece from 1 file at http://[::]:81/" in shown.out and "Anyone who reaches" in shown.err


def test_the_demo_says_how_to_install_gradio(monkeypatch, checkpoint, capsys):
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert main(["demo", checkpoint]) == 1
    assert "`demo` extra" in capsys.readouterr().err
