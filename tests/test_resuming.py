"""Real processes, killed or starved of disk, must end where an unbroken run does."""

import multiprocessing
import os
import pkgutil
import resource
import signal
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import run_mike

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.preloaded"])

# Every source of randomness is on, and the last step falls in the middle of an epoch.
RANDOM = "--freeze_encoder false --train_pool_size 3 --title_dropout 0.3 --learning_rate 1e-2"
RANDOM += " --num_train_epochs 2.5 --generator_epochs 1 --generator_batch_size 1"


def child(flags, errors, kill_after, file_limit):
    with open(errors, "w") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    if kill_after:
        target, count = kill_after
        owner_name, _, name = target.rpartition(".")
        owner = pkgutil.resolve_name(owner_name)
        original, calls = getattr(owner, name), iter(range(1, 1000))

        def fatal(*args, **kwargs):
            result = original(*args, **kwargs)
            if next(calls) == count:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        setattr(owner, name, fatal)
    run_mike.main(flags)


def run(folder, flags, kill_after=None, file_limit=None):
    """The exit code and error output of run_mike.py, killed after the nth call of a function."""
    errors = folder.with_suffix(".errors")
    process = PROCESSES.Process(
        target=child, args=([*flags, "--output_dir", str(folder)], errors, kill_after, file_limit)
    )
    process.start()
    process.join()
    return process.exitcode, errors.read_text()


@pytest.fixture(scope="module", params=["", "--save_steps 3 --freeze_encoder"], ids=["epochs", "steps"])
def unbroken(request, tmp_path_factory, job_flags):
    flags, folder = [*job_flags, "--use_cpu", *RANDOM.split(), *request.param.split()], tmp_path_factory.mktemp("whole")
    code, errors = run(folder, flags)
    assert code == 0, errors
    return flags, folder


def assert_ends_the_same(folder, unbroken):
    flags, reference = unbroken
    code, errors = run(folder, flags)
    assert code == 0, errors
    weights, expected = (load_file(path / "model.safetensors") for path in (folder, reference))
    torch.testing.assert_close(weights, expected, rtol=0, atol=0)
    for name in ("predictions.jsonl", "all_results.json"):
        assert (folder / name).read_text() == (reference / name).read_text()
    return errors


def test_a_run_killed_again_and_again_ends_the_same(unbroken, tmp_path):
    folder = tmp_path / "out"
    moments = [
        ("training_mike.trainer.MikeTrainer.training_step", 6),
        ("training_mike.trainer.MikeTrainer.save_model", 1),  # the weights are saved, the optimizer is not
        ("training_mike.trainer.MikeTrainer.generator_trainer", 1),  # between the stages
        ("training_mike.trainer.MikeTrainer.training_step", 4),  # in the second
        ("training_mike.job.as_results", 1),  # the predictions are written, the scores are not
    ]
    for moment in moments:
        assert run(folder, unbroken[0], moment)[0] == -signal.SIGKILL
        assert not (folder / "all_results.json").exists()
    assert "Resuming from" in assert_ends_the_same(folder, unbroken)


def test_a_full_disk_stops_the_run_and_loses_nothing(unbroken, tmp_path):
    folder = tmp_path / "out"
    run(folder, unbroken[0], ("training_mike.trainer.MikeTrainer.training_step", 6))
    code, errors = run(folder, unbroken[0], file_limit=20_000)
    assert (code, "could not be written" in errors, "Traceback" in errors) == (1, True, False)

    code, errors = run(folder, [*unbroken[0], "--seed", "7"])
    assert (code, "unfinished run with other settings (seed" in errors) == (1, True)
    assert "Resuming from" in assert_ends_the_same(folder, unbroken)


def test_a_half_written_file_never_has_its_final_name(checkpoint, data_file, tmp_path):
    flags = ["--model_name_or_path", checkpoint, "--test_file", data_file, "--disable_tqdm", "true"]
    run_mike.main([*flags, "--output_dir", str(tmp_path / "first")])
    size = (tmp_path / "first" / "predictions.jsonl").stat().st_size
    code, errors = run(tmp_path / "out", flags, file_limit=size - 1)
    assert (code, "predictions.jsonl: could not be written" in errors) == (1, True)
    assert not list(Path(tmp_path / "out").glob("*predictions*"))


def test_a_non_finite_loss_names_its_conversations(job_flags, tmp_path):
    code, errors = run(tmp_path / "out", [*job_flags, "--learning_rate", "1e30", "--per_device_train_batch_size", "7"])
    assert (code, "Traceback" in errors) == (1, False)
    assert "The loss is nan at step 2" in errors
    assert "'tea4'" in errors
