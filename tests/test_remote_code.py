"""The real Hub client against a loopback server, and a user who has none of our packages."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from huggingface_hub import ModelCard
from loopback_hub import loopback_hub

import run_mike
from modeling_mike import MikeConfig, MikeModel, MikeProcessor
from modeling_mike.hub import model_card
from modeling_mike.loading import load_checkpoint
from modeling_mike.saved_files import save_bundle

PUBLISHER = """
import sys, run_mike
from dataset_scripts import load_conversations
from transformers import AutoModel

data, folder, *flags = sys.argv[1:]
load_conversations("conversations", dict.fromkeys(["train", "validation", "test"], data)).push_to_hub("user/chats")
run_mike.main([*flags, "--dataset_name", "user/chats", "--output_dir", folder, "--push_to_hub"])
"""

STRANGER = """
import json, sys

# Importing a module that is None in sys.modules fails.
ours = "modeling_mike configuration_mike training_mike dataset_scripts chat_mike datasets evaluate"
sys.modules.update(dict.fromkeys(ours.split()))
from transformers import AutoModel, AutoProcessor, pipeline

data, folder, first_push, snippet, *others = sys.argv[1:]
conversations = [json.loads(line) for line in open(data)]
AutoModel.from_pretrained(folder, trust_remote_code=True).push_to_hub("user/copy")
made = {}
for name, revision in [(folder, None), ("user/mike-wow", None), ("user/copy", None), ("user/mike-wow", first_push)]:
    model = AutoModel.from_pretrained(name, revision=revision, trust_remote_code=True)
    processor = AutoProcessor.from_pretrained(name, revision=revision, trust_remote_code=True)
    batch = processor(conversations)
    chat = pipeline("knowledge-grounded-chat", model=name, revision=revision, trust_remote_code=True)
    opening = {"role": "user", "content": conversations[0]["turns"][0]["utterance"]}
    out = chat({"messages": [opening], "knowledge": conversations[0]["knowledge"], "topic": conversations[0]["topic"]})
    made["midway" if revision else name] = {
        "p_user": model.select(batch).scores.p_user.tolist(),
        "responses": processor.batch_decode(model.generate(batch)),
        "chat": out["generated_text"],
    }
exec(snippet)
for name in others:
    chat = pipeline("knowledge-grounded-chat", model=name, trust_remote_code=True)
    made[name] = chat.model.select(chat.processor(conversations)).scores.log_probs.flatten().tolist()
print(json.dumps(made))
"""


def python(environment, *arguments, cwd=tiny.ROOT):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, cwd=cwd, capture_output=True, text=True, timeout=400)


def test_a_pushed_model_gives_a_stranger_the_same_predictions(encoder, seq2seq, data_file, tmp_path):
    folder = tmp_path / "mike-wow"
    flags = ["--recipe", "mike-plus-cpu", "--encoder", encoder, "--generator", seq2seq, "--max_steps", 2, "--use_cpu"]
    (tmp_path / "bundle").mkdir()
    save_bundle(*tiny.build(encoder, selector_type="reading", generator_type="none"), tmp_path / "bundle")
    others = {
        str(tmp_path / "rival"): tiny.build(encoder, selector_type="skt"),
        str(tmp_path / "unbundled"): [kind.from_pretrained(tmp_path / "bundle") for kind in (MikeModel, MikeProcessor)],
    }
    for name, parts in others.items():
        for part in parts:
            part.save_pretrained(name)
    with loopback_hub() as hub:
        pushed = python(hub.environment(tmp_path / "publisher"), "-c", PUBLISHER, data_file, folder, *flags)
        assert pushed.returncode == 0, pushed.stderr
        files = hub.files("user/mike-wow")
        assert not [name for name in files if name.endswith((".bin", ".pt", ".jsonl"))]
        assert any(name.endswith(".parquet") for name in hub.files("user/chats", "dataset"))

        card = ModelCard(files["README.md"].decode())
        recall = json.loads((folder / "all_results.json").read_text())["test_recall_at_1"]
        result = card.data.eval_results[0]
        assert (result.dataset_name, result.metric_name) == ("user/chats", "R@1 (gold history)")
        assert result.metric_value == round(recall, 2)

        commits = hub.repositories["model", "user/mike-wow"].commits
        first_push = next(commit for commit, contents in commits.items() if "config.json" in contents)
        assert commits[first_push]["model.safetensors"] != files["model.safetensors"]
        snippet = card.text.split("```python")[1].split("```")[0]
        arguments = ["-c", STRANGER, data_file, folder, first_push, snippet, *others]
        pulled = python(hub.environment(tmp_path / "stranger"), *arguments, cwd=tmp_path)
    assert pulled.returncode == 0, pulled.stderr

    made = json.loads(pulled.stdout.splitlines()[-1])
    predictions = [json.loads(line) for line in (folder / "predictions.jsonl").read_text().splitlines()]
    assert len(made.pop("midway")["responses"]) == len(predictions)
    for name, (model, processor) in others.items():
        scores = model.select(processor([json.loads(line) for line in Path(data_file).read_text().splitlines()])).scores
        assert made.pop(name) == pytest.approx(scores.log_probs.flatten().tolist(), abs=1e-4)
    for outputs in made.values():
        assert outputs["p_user"] == pytest.approx([prediction["p_user"] for prediction in predictions], abs=1e-5)
        assert outputs["responses"] == [prediction["response"] for prediction in predictions]
        assert outputs["chat"] == predictions[0]["response"]


def test_a_missing_token_fails_before_training(job_flags, tmp_path, monkeypatch):
    monkeypatch.setattr("training_mike.job.get_token", lambda: None)
    with pytest.raises(SystemExit, match="needs a token"):
        run_mike.main([*job_flags, "--output_dir", str(tmp_path / "out"), "--push_to_hub"])
    assert not (tmp_path / "out").exists()


def test_a_run_on_data_of_any_name_pushes_its_card_and_last_checkpoint(hub, job_flags, data_file, tmp_path):
    (tmp_path / "My Data").mkdir()
    flags = ["--test_file", shutil.copy(data_file, tmp_path / "My Data"), "--max_steps", "1", "--generator", "none"]
    run_mike.main(
        [*job_flags, *flags, "--output_dir", str(tmp_path / "out"), "--push_to_hub", "--hub_strategy=checkpoint"]
    )
    files = hub.files("user/out")
    assert ("last-checkpoint/optimizer.pt" in files, b"`chats.jsonl`" in files["README.md"]) == (True, True)


def test_a_failed_upload_leaves_the_checkpoint_whole(hub, job_flags, tmp_path, caplog):
    folder, hub.refuse_uploads = tmp_path / "out", True
    with pytest.raises(SystemExit) as end:
        run_mike.main([*job_flags, "--max_steps", "1", "--output_dir", str(folder), "--push_to_hub"])
    assert "Training goes on" in caplog.text
    assert f"use: --model_name_or_path {folder} --push_to_hub --hub_model_id user/out" in end.value.code
    assert (folder / "all_results.json").exists()
    assert load_checkpoint(folder)[0].config.scores


def test_names_in_a_model_card_stay_text():
    name = "x` <script>\n# [a](b) | ```"
    score = {"data": name, "split": "test", "history": "gold", "metric": "f1", "value": 1.0}
    card = model_card(MikeConfig(trained_on=name, scores=[score]), "user/mike")
    assert card.data.eval_results[0].dataset_name == name
    assert card.text.count("`x <script> # [a](b) `") == card.text.count("<script>") == 2
