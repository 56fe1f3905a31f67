"""Two CPU processes, over loopback."""

import json
import os
import socket
import subprocess
import sys

import gradient_probe
import pytest
import tiny
import torch
from accelerate.commands.config.config_args import load_config_from_file
from corpus_fixtures import write_wow

import run_mike
from training_mike.checkpoints import checkpoints_in


def launch(*command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1"
    environment = {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(tiny.ROOT), "OMP_NUM_THREADS": "1"}
    environment["HF_HUB_OFFLINE"] = "1"
    arguments = [sys.executable, *launcher.split(), "--main_process_port", str(port), *map(str, command)]
    done = subprocess.run(arguments, env=os.environ | environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def launched(encoder, data_file, tmp_path_factory):
    """The folder of one launch, which probes the gradients and then runs `wow` offline; and that run's flags."""
    folder = tmp_path_factory.mktemp("processes")
    write_wow(folder / "wow")
    flags = ["--recipe", "wow", "--data_dir", folder / "wow", "--encoder", encoder, "--use_cpu", "--bf16", "false"]
    flags += ["--num_train_epochs", 2, "--turn_layers", 1, "--decoder_layers", 1, "--max_new_tokens", 3]
    launch(gradient_probe.__file__, encoder, data_file, folder, *flags, "--output_dir", folder / "two")
    return folder, flags


def test_two_processes_compute_what_one_does(launched, encoder, data_file):
    folder, _ = launched
    alone = gradient_probe.probe(encoder, data_file, folder, accumulation=1)
    assert (alone["world_size"], alone["scores"]["eval_turns_scored"], len(set(alone["picks"]))) == (1, 22, 22)
    for result in [*torch.load(folder / "0.pt"), *torch.load(folder / "1.pt")]:
        assert result["world_size"] == 2
        assert result["losses"][:2] == [pytest.approx(losses, rel=1e-4) for losses in alone["losses"][:2]]
        torch.testing.assert_close(result["weights"], alone["weights"], rtol=1e-4, atol=1e-5)
        assert (result["scores"], result["picks"]) == (pytest.approx(alone["scores"], rel=1e-3), alone["picks"])


def test_wow_runs_offline_on_two_processes_with_the_updates_of_one(launched):
    folder, flags = launched
    run_mike.main(list(map(str, [*flags, "--output_dir", folder / "one"])))
    one, two = (checkpoints_in(folder / name)[0] for name in ("one", "two"))
    assert (two.name, (two / "rng_state_1.pth").exists()) == (one.name, True)
    one, two = (json.loads((folder / name / "all_results.json").read_text()) for name in ("one", "two"))
    assert (two.keys(), two["test_seen_turns_scored"]) == (one.keys(), one["test_seen_turns_scored"])


@pytest.mark.parametrize(("name", "machines"), [("multi-gpu", 1), ("multi-node", 2)])
def test_accelerate_reads_our_configurations(name, machines):
    config = load_config_from_file(str(tiny.ROOT / "accelerate_configs" / f"{name}.yaml"))
    assert (config.distributed_type, config.num_machines) == ("MULTI_GPU", machines)
