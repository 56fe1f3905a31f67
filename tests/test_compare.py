import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import datasets
import pytest
import tiny
from datasets import Dataset
from scoring_examples import conversation, prediction, turn

from chat_mike.commands.cli import main
from dataset_scripts import FEATURES
from training_mike.comparison import compare, plan
from training_mike.comparison.runs import Run, complete_all, lock

pytest.importorskip("scipy")
pytest.importorskip("matplotlib")

SYSTEMS = "--systems mike_plus user_only tmemnet first --seeds 1 --history gold predicted --reference tmemnet"


def write_inputs(folder, encoder):
    """Returns the flags that every command here shares."""
    settings = {"encoder": encoder, "freeze_encoder": True, "num_train_epochs": 1, "disable_tqdm": True, **tiny.SMALL}
    (folder / "plain.yaml").write_text(json.dumps(settings | {"generator": "none"}))
    (folder / "plus.yaml").write_text(json.dumps(settings | {"max_new_tokens": 4}))
    data = tiny.write_jsonl(folder / "data.jsonl", tiny.conversations())
    recipes = ["--recipe", f"{folder}/plain.yaml", "--plus_recipe", f"{folder}/plus.yaml"]
    return ["compare", *recipes, "--train_file", data, "--test_file", data, "--output_dir", f"{folder}/out"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("comparison")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", folder / "cache")
        assert main([*write_inputs(folder, encoder), *SYSTEMS.split(), "--dropout", "0.1"]) == 0
    return folder / "out"


@pytest.fixture
def mike(tmp_path, encoder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    shared = write_inputs(tmp_path, encoder)
    return lambda flags: main([*shared, *flags.split()])


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(plan, "run_job", lambda arguments: pytest.fail("A run started."))


def rows_of(path):
    lines = [line.split("|")[1:5] for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in cells] for cells in lines if cells[0].strip(" -") not in ("", "System")]


def test_a_comparison_trains_each_system_and_reports_its_scores(finished):
    rows = rows_of(finished / "table_test.md")
    trained = ["mike_plus", "user_only", "tmemnet"]
    assert [row[0] for row in rows] == [*trained, "first", *trained, "first", "mike_plus", "mike_plus"]
    for system, history, _, recall in rows[:3] + rows[4:7]:
        folder = finished / system / "seed-1" / ("" if history == "gold" else history)
        results = json.loads((folder / "all_results.json").read_text())
        assert (results["history"], f"{results['test_recall_at_1']:.1f}") == (history, recall.split()[0])
    configs = [json.loads((finished / system / "seed-1/config.json").read_text()) for system in trained]
    assert [(config["recipe"], config["selector_type"], config["ablation"]) for config in configs] == [
        ("plus.yaml", "mike", None),
        ("plain.yaml", "mike", "user_only"),
        ("plain.yaml", "tmemnet", None),
    ]
    source = "Recipe: plain.yaml. Recipe of mike_plus: plus.yaml. Flags: --dropout 0.1."
    assert source in (finished / "table_test.md").read_text(encoding="utf-8")
    assert r"user\_only & predicted & 1" in (finished / "table_test.tex").read_text(encoding="utf-8")
    assert all((finished / f"by_{plot}_test.png").read_bytes()[1:4] == b"PNG" for plot in ("turn", "initiative"))


def test_finished_runs_are_reused_only_with_their_settings_and_data(finished, mike, no_training, tmp_path, capsys):
    shutil.copytree(finished, "out", ignore=shutil.ignore_patterns("table_*"))
    assert mike(f"--dropout=0.10 --logging_steps 3 {SYSTEMS}") == 0
    assert rows_of(tmp_path / "out/table_test.md") == rows_of(finished / "table_test.md")

    assert mike(SYSTEMS) == 1
    assert "mike_plus/seed-1 was made with other settings: dropout was 0.1, not 0.0" in capsys.readouterr().err
    tiny.write_jsonl("fewer.jsonl", tiny.conversations()[:2])
    assert mike(f"{SYSTEMS} --dropout 0.1 --train_file fewer.jsonl") == 1
    assert "the train data was" in capsys.readouterr().err


def test_a_failed_run_loses_no_other_and_is_tried_again(mike, monkeypatch, tmp_path):
    def fail_at_seed_1(arguments, run_job=plan.run_job):
        if arguments.training.seed == 1:
            raise MemoryError("too large")
        return run_job(arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"(?s)2 of 4 runs failed.*seed-1: Memory"):
        patch.setattr(plan, "run_job", fail_at_seed_1)
        mike("--systems mike --seeds 1 2 --history gold predicted")
    assert [row[:3] for row in rows_of(tmp_path / "out/table_test.md")] == [
        ["mike", "gold", "1"],
        ["mike", "predicted", "1"],
    ]
    assert mike("--systems mike --seeds 1 2") == 0
    assert rows_of(tmp_path / "out/table_test.md")[0][:3] == ["mike", "gold", "2"]


def test_two_commands_at_once_do_a_run_once(tmp_path):
    calls, overlapped = [], Event()

    def work():
        calls.append(1)
        if len(calls) > 1:
            overlapped.set()
        overlapped.wait(0.3)
        (tmp_path / "run/all_results.json").write_text("{}")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(Run.complete, [Run("mike", tmp_path / "run", {}, work)] * 2)) == [None, None]
    assert len(calls) == 1


def test_a_command_does_the_free_runs_before_it_waits_for_anothers(tmp_path):
    done, another_command = [], lock(tmp_path / "first")
    another_command.acquire()
    first = Run("mike", tmp_path / "first", {}, lambda: done.append("first"))
    second = Run("mike", tmp_path / "second", {}, lambda: (done.append("second"), another_command.release()))
    assert complete_all([first, second]) == {}
    assert done == ["second", "first"]


def test_each_system_may_have_its_own_recipe(mike, tmp_path):
    (tmp_path / "own.yaml").write_text("extends: plain.yaml\nselector: dukenet")
    assert mike("--systems skt=own.yaml mine=own.yaml first_unused --seeds 1") == 0
    configs = [json.loads((tmp_path / "out" / name / "seed-1/config.json").read_text()) for name in ("skt", "mine")]
    assert [(c["recipe"], c["selector_type"]) for c in configs] == [("own.yaml", "skt"), ("own.yaml", "dukenet")]
    assert "turns. Recipe of skt: own.yaml. Recipe of mine: own.yaml." in (tmp_path / "out/table_test.md").read_text(
        "utf-8"
    )
    assert rows_of(tmp_path / "out/table_test.md")[2][:2] == ["first_unused", "gold"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--systems mike dukent", "Unknown system 'dukent'. Choose from mike, mike_plus, no_isle,"),
        ("--systems bm25=plain.yaml", "only a trained system"),
        ("--systems ../up=plain.yaml", "only a trained system"),
        ("--systems all --reference x", "Choose from mike, no_isle, no_discriminator, system_only, user_only, tmemnet"),
        ("--systems mike --reference skt", "--reference skt is not compared here"),
        ("--systems mike --selector=skt", "--selector is for a single run"),
        ("--systems mike --learning_rat 1", "unrecognized arguments"),
        ("--systems mike --history gold generated --generator none", "Generated history"),
        ("--systems mike --predictions short.jsonl", "NAME=FILE"),
        ("--systems mike --predictions mike=short.jsonl", "in both"),
        (
            "--systems mike --predictions x=short.jsonl",
            "short.jsonl: no prediction for turn 1 of conversation 'skiing'",
        ),
        ("", "nothing to compare"),
    ],
)
def test_bad_input_is_refused_before_any_training(mike, no_training, capsys, flags, cause):
    tiny.write_jsonl("short.jsonl", [prediction(id="skiing")])
    assert mike(flags) == 1
    assert cause in capsys.readouterr().err


def test_a_missing_library_is_named_before_any_training(mike, no_training, monkeypatch, capsys):
    monkeypatch.setattr(compare, "find_spec", lambda library: library != "rank_bm25")
    assert mike("--systems mike bm25") == 1
    assert "pip install rank_bm25" in capsys.readouterr().err


def test_prediction_files_alone_make_a_table_for_each_test_split(mike, tmp_path, capsys):
    for split, gold in (("test_seen", 0), ("test_unseen", 1)):
        Dataset.from_list([conversation(turn(gold=[gold]))], FEATURES).to_parquet(f"corpus/{split}.parquet")
        for seed in "12":
            tiny.write_jsonl(f"{seed}_{split}.jsonl", [prediction(0, 0)])
    flags = ["compare", "--dataset_name", "corpus", "--output_dir", "out", "--predictions"]
    assert main([*flags, "$x$=1_{split}.jsonl", "$x$=2_{split}.jsonl"]) == 0
    assert rows_of(tmp_path / "out/table_test_seen.md") == [[r"\$x\$", "unstated", "2", "100.0"]]
    assert rows_of(tmp_path / "out/table_test_unseen.md") == [[r"\$x\$", "unstated", "2", "0.0"]]
    assert (tmp_path / "out/paper_tables.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "System,History,R@1 (test_seen),R@1 (test_unseen)",
        "$x$,unstated,100.00,0.00",
    ]
    assert main([*flags, "x=1_test_seen.jsonl"]) == 1
    assert "put {split} in" in capsys.readouterr().err
