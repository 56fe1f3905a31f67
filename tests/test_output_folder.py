"""A run touches only what it wrote, and resumes whatever has happened to its folder."""

import shutil
from unittest.mock import Mock

import pytest
import tiny
from safetensors.torch import load_file
from torch.testing import assert_close

import run_mike
from modeling_mike.loading import load_checkpoint
from training_mike import output
from training_mike.job import Job
from training_mike.output import UNFINISHED_NAME, RunFolder
from training_mike.ownership import LIST_NAME, OutputFolder


@pytest.fixture(scope="module")
def run(job_flags):
    flags = [*job_flags, "--generator", "none", "--per_device_train_batch_size", "7", "--num_train_epochs", "3"]
    # No epoch is better than the first, so that one must be found again after the others.
    flags += ["--save_total_limit", "3", "--metric_for_best_model", "loss", "--greater_is_better", "true"]
    return lambda folder, *more: run_mike.main([*flags, "--output_dir", str(folder), *more])


@pytest.fixture(scope="module")
def earlier(run, tmp_path_factory):
    """A folder that holds a finished run, and a copy of it from just before its model was written."""
    root, train = tmp_path_factory.mktemp("earlier"), Job.train

    def train_and_copy(job):
        train(job)
        shutil.copytree(root / "finished", root / "unfinished")
        for path in (root / "unfinished").iterdir():
            if path.is_file() and path.name not in (LIST_NAME, UNFINISHED_NAME):
                path.unlink()
        shutil.rmtree(root / "unfinished/generator_tokenizer")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Job, "train", train_and_copy)
        run(root / "finished")
    return root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != output.LOCK_NAME}


def write(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "batch.py",
        "config.json",
        "predictions.jsonl",
        "all_results.json",
        "checkpoint-1/a",
        "checkpoint-best/a",
    ],
)
def test_a_users_file_in_the_way_is_named_before_any_work(run, tmp_path, name):
    write(tmp_path / name)
    with pytest.raises(SystemExit, match=f"{name.removesuffix('/a')}: was not written by MIKe"):
        run(tmp_path, "--overwrite_output_dir")
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_replacing_a_run_spares_the_users_files(run, earlier, tmp_path):
    folder = shutil.copytree(earlier / "finished", tmp_path / "out")
    theirs = [folder / name for name in ("predictions_old.jsonl", "predictions_test_old.jsonl", "notes.py")]
    for path in theirs:
        write(path)
    run(folder, "--overwrite_output_dir", "--num_train_epochs", "1")
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert [path.name for path in folder.glob("checkpoint-*")] == ["checkpoint-1"]


def test_an_edited_card_is_the_users(run, earlier, tmp_path):
    folder = shutil.copytree(earlier / "finished", tmp_path / "out")
    with open(folder / "README.md", "a") as card:
        card.write("My own notes.")
    before = contents(folder)
    with pytest.raises(SystemExit, match=r"README\.md: has changed since"):
        run(folder, "--overwrite_output_dir")
    assert contents(folder) == before


@pytest.mark.parametrize("other", ["--model_name_or_path", "--predictions_file"])
def test_a_systems_results_give_way_only_to_its_own(earlier, data_file, tmp_path, caplog, other):
    folder = shutil.copytree(earlier / "finished", tmp_path / "out")
    source = earlier / "finished" / ("predictions.jsonl" if other == "--predictions_file" else "")

    def score(*flags):
        run_mike.main([*map(str, flags), "--test_file", data_file, "--output_dir", str(folder)])

    score("--model_name_or_path", folder)
    assert "replacing this system's earlier results" in caplog.text
    before = contents(folder)
    with pytest.raises(SystemExit, match="holds the results of another system"):
        score(other, source)
    assert contents(folder) == before
    score(other, source, "--overwrite_output_dir")
    score(other, source)


def test_a_second_run_in_a_busy_folder_is_refused(run, tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(SystemExit, match="another run is using it"):
        run(tmp_path)


@pytest.mark.parametrize("cut", [None, "model.safetensors", "optimizer.pt"])
def test_a_moved_run_resumes_from_its_last_whole_checkpoint(run, earlier, tmp_path, caplog, cut):
    folder = shutil.copytree(earlier / "unfinished", tmp_path / "moved")
    for state in folder.glob("*/trainer_state.json"):
        state.write_text(state.read_text().replace(str(earlier), "/gone"))
    if cut:
        path = folder / "checkpoint-3" / cut
        path.write_bytes(path.read_bytes()[:-100])
    run(folder)
    assert f"Resuming from {folder}/checkpoint-{2 if cut else 3}" in caplog.text
    assert (f"{cut} is missing or damaged" in caplog.text) == bool(cut)
    assert_close(load_file(folder / "model.safetensors"), load_file(folder / "checkpoint-1/model.safetensors"))


def test_a_run_that_saves_no_optimizer_starts_again_and_ends_the_same(run, tmp_path, monkeypatch):
    flags = ["--save_only_model", "--load_best_model_at_end", "false", "--learning_rate", "1e-2"]
    run(tmp_path / "whole", *flags)
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="Stopped"):
        patch.setattr(Job, "evaluate", Mock(side_effect=KeyboardInterrupt))
        run(tmp_path / "broken", *flags)
    shutil.rmtree(tmp_path / "broken/checkpoint-3")
    run(tmp_path / "broken", *flags)
    assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken")), rtol=0, atol=0)


def test_a_damaged_checkpoint_is_refused_when_asked_for_by_name(run, earlier, tmp_path):
    checkpoint = shutil.copytree(earlier / "unfinished/checkpoint-2", tmp_path / "copy")
    (checkpoint / "optimizer.pt").write_bytes(b"")
    with pytest.raises(SystemExit, match=r"optimizer\.pt: missing or damaged"):
        run(tmp_path / "out", "--resume_from_checkpoint", str(checkpoint))


@pytest.mark.parametrize("flags", ["--save_total_limit 1", "--overwrite_output_dir --seed 7 --save_total_limit 1"])
def test_a_users_notes_inside_checkpoints_outlast_them(run, earlier, tmp_path, flags):
    folder = shutil.copytree(earlier / "unfinished", tmp_path / "out")
    (folder / "checkpoint-3/optimizer.pt").write_bytes(b"")
    notes = [folder / f"checkpoint-{step}" / name for step in (2, 3) for name in ("README.md", "notes.json", "mine.py")]
    for path in notes:
        write(path)
    run(folder, *flags.split())
    assert [path.read_text() for path in notes] == ["mine"] * 6
    assert set((folder / "checkpoint-2").iterdir()) == set(notes[:3])


def test_checkpoints_without_a_list_of_their_own_are_dropped_whole(run, earlier, tmp_path):
    """Release 72a6621 wrote them so."""
    folder = shutil.copytree(earlier / "finished", tmp_path / "out")
    for path in folder.glob(f"*/{LIST_NAME}"):
        path.unlink()
    write(folder / "checkpoint-3/mine.py")
    run(folder, "--overwrite_output_dir", "--num_train_epochs", "1")
    assert not (folder / "checkpoint-2").exists()
    assert list((folder / "checkpoint-3").iterdir()) == [folder / "checkpoint-3/mine.py"]


def test_a_new_model_inherits_no_code_and_no_chat_template(encoder, tmp_path):
    model, processor = tiny.build(encoder, selector_type="skt")
    processor.generator_tokenizer.chat_template = "{{ messages }}"
    OutputFolder(tmp_path).write_model(model, processor)
    OutputFolder(tmp_path).write_model(*tiny.build(encoder))
    assert load_checkpoint(tmp_path)[1].generator_tokenizer.chat_template is None
    assert [path.name for path in tmp_path.glob("selector_*")] == ["selector_mike.py"]


def test_a_run_of_the_first_release_resumes_into_a_new_folder(run, earlier, tmp_path):
    """It kept no list of its files, so its own folder counts as the user's."""
    folder = shutil.copytree(earlier / "unfinished", tmp_path / "old", ignore=lambda *_: [LIST_NAME])
    before = contents(folder)
    with pytest.raises(SystemExit, match="was not written by MIKe"):
        run(folder)
    run(tmp_path / "new", "--resume_from_checkpoint", str(folder / "checkpoint-2"))
    assert contents(folder) == before
    assert_close(*(load_file(path / "model.safetensors") for path in (tmp_path / "new", earlier / "finished")))
