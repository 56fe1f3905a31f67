"""run_mike.py from its command line to its files."""

import io
import json
from pathlib import Path

import pytest
import tiny
from corpus_fixtures import write_holle, write_wow
from picking import to_rounding
from safetensors.torch import load_file
from torch.testing import assert_close

import run_mike
from training_mike.predictions import RANKINGS
from training_mike.recipe import built_in_recipes


def run(folder, *flags):
    run_mike.main([*map(str, flags), "--output_dir", str(folder)])
    return json.loads((folder / "all_results.json").read_text())


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, job_flags):
    folder = tmp_path_factory.mktemp("trained")
    return folder, run(folder, *job_flags, "--learning_rate", "1e-2", "--save_total_limit", "5")


@pytest.mark.parametrize("recipe", built_in_recipes())
def test_every_recipe_trains_saves_reloads_and_evaluates(recipe, encoder, seq2seq, data_file, tmp_path, capsys):
    corpus = recipe.partition("-")[0]
    data, splits = ["--train_file", data_file, "--test_file", data_file], ["test"]
    if corpus in ("wow", "holle"):
        {"wow": write_wow, "holle": write_holle}[corpus](tmp_path / corpus)
        data = ["--data_dir", tmp_path / corpus]
        splits = ["test_seen", "test_unseen"] if corpus == "wow" else ["test", "test_multi"]
    elif recipe == "quickstart":
        data = []
    parts = ["--encoder", encoder, "--generator", seq2seq if "plus" in recipe or not data else "copy"]
    small = ["--max_steps", 1, "--max_new_tokens", 3, "--min_new_tokens", 3, "--bf16", "false"]
    first = run(tmp_path / "model", "--recipe", recipe, *data, *parts, *small)
    assert ("Led by" in capsys.readouterr().out) == (recipe == "quickstart")

    data = [*data, "--dataset_name", corpus] if len(splits) > 1 else data or ["--dataset_name", "sample"]
    again = run(tmp_path / "again", "--model_name_or_path", tmp_path / "model", "--do_predict", *data)
    assert again.items() <= first.items()
    assert (again["recipe"], again["history"]) == (recipe, "gold")
    for split in splits:
        name = "predictions.jsonl" if len(splits) == 1 else f"predictions_{split}.jsonl"
        assert lines(tmp_path / "again" / name) == to_rounding(lines(tmp_path / "model" / name))
        assert {f"{split}_{metric}" for metric in ("recall_at_1", "bleu4", "rougeL", "f1")} <= again.keys()


def test_the_best_validated_selector_is_kept(trained):
    folder, results = trained
    state = json.loads((folder / "checkpoint-8" / "trainer_state.json").read_text())
    recalls = [entry["eval_recall_at_1"] for entry in state["log_history"] if "eval_recall_at_1" in entry]
    assert len(recalls) == 2
    assert results["best_validation_recall_at_1"] == results["test_recall_at_1"] == max(recalls)


def test_the_test_split_has_no_say_in_the_weights(trained, job_flags, conversations, tmp_path):
    other = tiny.write_jsonl(tmp_path / "other.jsonl", conversations[2:])
    run(tmp_path, *job_flags, "--learning_rate", "1e-2", "--test_file", other)
    assert_close(load_file(tmp_path / "model.safetensors"), load_file(trained[0] / "model.safetensors"), rtol=0, atol=0)


@pytest.mark.parametrize("history", ["predicted", "generated"])
def test_a_predictions_file_scores_as_its_run_did(trained, data_file, tmp_path, history):
    made = run(tmp_path / "made", "--model_name_or_path", trained[0], "--test_file", data_file, "--history", history)
    predictions = tmp_path / "made" / "predictions.jsonl"
    assert lines(predictions)[0].keys() == {"id", "turn", "selected", "p_user", "response", "history", *RANKINGS}
    scored = run(tmp_path / "scored", "--predictions_file", predictions, "--test_file", data_file)
    assert made.keys() - scored.keys() == {"recipe", "test_perplexity", "test_perplexity_turns_scored"}
    assert scored.pop("metric_variants").keys() == made["metric_variants"].keys() - {"perplexity"}
    assert scored.items() <= made.items()
    assert made["test_recall_at_1"] <= made["test_mrr"] <= 100
    assert (scored["history"], scored["test_turns_scored"]) == (history, 22)


def test_fine_tuning_starts_from_the_checkpoint(trained, data_file, tmp_path):
    flags = ["--model_name_or_path", trained[0], "--train_file", data_file, "--max_steps", 1, "--bf16", "false"]
    run(tmp_path, *flags, "--warmup_steps", 0)
    before, after = (load_file(folder / "model.safetensors") for folder in (trained[0], tmp_path))
    assert 0 < max((before[name] - after[name]).abs().max() for name in before) < 2e-3
    with pytest.raises(SystemExit, match="was built with --turn_layers 1, which cannot become 3"):
        run(tmp_path / "other", *flags, "--turn_layers", 3)


def test_each_split_can_be_limited(job_flags, tmp_path):
    limits = ["--max_train_samples", 2, "--max_eval_samples", 1, "--max_predict_samples", 2, "--generator", "none"]
    results = run(tmp_path, *job_flags, *limits, "--do_train", "--do_eval", "--do_predict", "--num_train_epochs", 1)
    assert (results["validation_turns_scored"], results["test_turns_scored"]) == (4, 4 + 2)
    assert [path.name for path in tmp_path.glob("checkpoint-*")] == ["checkpoint-1"]


def test_help_can_go_to_a_file_on_windows(monkeypatch):
    monkeypatch.setattr("sys.stdout", file := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit, match="0"):
        run_mike.main(["--help"])
    assert b"--isle_weight" in file.buffer.getvalue()


def test_no_reply_opens_with_a_banned_word(trained, data_file, tmp_path):
    def openings(folder):
        return {prediction["response"].split()[0] for prediction in lines(folder / "predictions.jsonl")}

    flags = ["--model_name_or_path", trained[0], "--test_file", data_file, "--min_new_tokens", 4]
    run(tmp_path / "free", *flags)
    run(tmp_path / "banned", *flags, "--banned_openings", *openings(tmp_path / "free"))
    assert openings(tmp_path / "banned") != openings(tmp_path / "free")


def test_a_finished_model_is_replaced_only_on_request(job_flags, tmp_path):
    flags = [*job_flags, "--generator", "none", "--max_steps", 1]
    run(tmp_path, *flags)
    weights = (tmp_path / "model.safetensors").read_bytes()
    with pytest.raises(SystemExit, match="already holds a finished model"):
        run(tmp_path, *flags, "--seed", 1)
    assert (tmp_path / "model.safetensors").read_bytes() == weights
    run(tmp_path, *flags, "--seed", 1, "--overwrite_output_dir")
    assert (tmp_path / "model.safetensors").read_bytes() != weights


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--test_file", '\n{"knowledge": [], "turns": [', r"bad\.jsonl, line 2"),
        ("--train_file", '{"knowledge": [], "turns": [{"utterance": "Hi"}]}', r'bad\.jsonl: no turn .* has "gold"'),
        ("--validation_file", "", r"bad\.jsonl: the file has no conversations"),
    ],
)
def test_bad_data_is_refused_before_anything_is_written(job_flags, tmp_path, flag, content, message):
    (tmp_path / "bad.jsonl").write_text(content)
    with pytest.raises(SystemExit, match=message):
        run(tmp_path / "out", *job_flags, flag, tmp_path / "bad.jsonl")
    assert not (tmp_path / "out").exists()


def test_replies_from_gold_sentences_are_marked_as_such(trained, data_file, tmp_path):
    flags = ["--model_name_or_path", trained[0], "--test_file", data_file, "--no_knowledge_penalty", 100]
    results = run(tmp_path, *flags, "--from_gold")
    assert results["replies_from"] == "the gold sentence"
    assert "test_f1" in results and "test_grounding" not in results


@pytest.fixture
def int8(tmp_path, monkeypatch):
    pytest.importorskip("ctranslate2")
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))


def test_int8_trains_over_a_frozen_encoder_only_and_saves_its_weights_whole(int8, trained, job_flags, tmp_path):
    flags = [*job_flags, "--int8", "--max_steps", 1]
    assert run(tmp_path / "frozen", *flags)["precision"] == "int8"
    weights, expected = (load_file(folder / "model.safetensors") for folder in (tmp_path / "frozen", trained[0]))
    encoder = [name for name in expected if name.startswith("encoder.")]
    assert encoder and all(weights[name].equal(expected[name]) for name in encoder)
    with pytest.raises(SystemExit, match="cannot learn in int8"):
        run(tmp_path / "learning", *flags, "--freeze_encoder", "false")


def test_int8_predicts_nearly_the_same_and_keeps_its_vectors_apart(int8, trained, data_file, tmp_path):
    flags = ["--model_name_or_path", trained[0], "--test_file", data_file, "--vector_cache_dir", tmp_path / "vectors"]
    p_user = {}
    for name, precision in {"before": [], "int8": ["--int8"], "after": []}.items():
        assert ("precision" in run(tmp_path / name, *flags, *precision)) == bool(precision)
        p_user[name] = [line["p_user"] for line in lines(tmp_path / name / "predictions.jsonl")]
    assert p_user["after"] == p_user["before"] != p_user["int8"]
    assert p_user["int8"] == pytest.approx(p_user["before"], abs=0.02)
