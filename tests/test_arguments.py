from random import Random

import pytest

from modeling_mike import InputError
from training_mike.arguments import parse_arguments
from training_mike.sampling import Examples
from training_mike.settings import MikeTrainingArguments

FILES = ["--train_file", "a", "--output_dir", "out"]


def with_recipe(tmp_path, content, *flags):
    (tmp_path / "mine.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return parse_arguments(["--recipe", str(tmp_path / "mine.yaml"), *FILES, *flags])


def test_flags_override_a_recipe_which_overrides_its_parent(tmp_path):
    arguments = with_recipe(tmp_path, "extends: mike-cpu\nlearning_rate: 1e-3\nseed: 1\n", "--seed", "42")
    assert (arguments.model.pooling, arguments.training.learning_rate, arguments.training.seed) == ("unit", 1e-3, 42)


def test_a_recipe_as_users_save_it(tmp_path):
    arguments = with_recipe(tmp_path, "\ufeff# Mine\r\n\r\nsave_strategy: no\r\nfreeze-encoder: yes \r\nablation:\r\n")
    assert (arguments.training.save_strategy, arguments.model.freeze_encoder) == ("no", True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\nlearning_rat: 1", "line 2: 'learning_rat' is not a setting. Did you mean learning_rate"),
        ("seed: 1\nseed: 2", "line 2: seed was already set on line 1"),
        ("selector_settings: 3", "line 1: bad value for selector_settings: expected names"),
        ("seed: many", "line 1: bad value for seed"),
        ("seed:", "line 1: bad value for seed"),
        ("seed: [1, 2]", "line 1: bad value for seed: expected a single value"),
        ("\nhistory: silver", "line 2: bad value for history: 'silver' is not one of gold"),
        ("dropout: 2", "line 1: bad value for dropout: dropout must be from 0 to 1"),
        ("seed: 1\n\tdropout: 0", "line 2: not valid YAML"),
        (b"encoder: caf\xe9", "not valid YAML in UTF-8"),
        ("", "expected one `name: value` a line"),
        ("extends: mine.yaml", "leads back to it"),
        ("extends: wov", "extends an unknown recipe 'wov'"),
        ("#" * 200_000, "larger than a recipe may be"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_recipe_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        with_recipe(tmp_path, content)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--recipe wov", "Unknown recipe 'wov'. Choose from bundled, cookdial,"),
        ("--train_file a", "--output_dir"),
        ("--selecter skt", "unrecognized arguments: --selecter"),
        ("--selector stk", "Unknown selector 'stk'. Choose from mike"),
        ("--train_file a --dataset_name sample", "not both"),
        ("--test_file a --do_predict", "no model to evaluate"),
        ("--history generated --no_generate", "needs the model's own replies"),
        ("--int8 --bf16_full_eval", "Choose one precision"),
        ("--train_pool_size 1", "train_pool_size must be from 2"),
        ("--global_batch_size 4 --per_device_train_batch_size 1", "not both"),
        ("--selector_settings [1]", "--selector_settings.*invalid json_object"),
        ("--seed -1", "seed must be from 0 to 4294967295"),
    ],
)
def test_bad_flags_are_refused(flags, message):
    with pytest.raises(InputError, match=message):
        parse_arguments(flags.split())


def test_no_arguments_mean_the_quickstart():
    arguments = parse_arguments([])
    assert (arguments.recipe, arguments.data.dataset_name) == ("quickstart", "sample")
    assert arguments.training.do_train
    assert arguments.training.do_predict


def test_a_selectors_settings_come_from_the_recipe_and_the_flag(tmp_path):
    recipe = "selector_settings:\n  rate: 2e-5\n  sizes: [1, 2]\n  name: '7'\n  tied: yes\n  depth: 1\n"
    settings = with_recipe(
        tmp_path, recipe, "--selector", "skt", "--selector_settings", '{"depth": 3}'
    ).model.selector_settings
    assert settings == {"rate": 2e-5, "sizes": [1, 2], "name": "7", "tied": True, "depth": 3}


def test_a_flag_withdraws_the_settings_that_suited_what_it_replaces():
    plain, changed = (
        parse_arguments(flags) for flags in ([], ["--encoder", "a", "--per_device_train_batch_size", "3"])
    )
    assert (plain.model.ungrounded_likeness, plain.training.global_batch_size) == (7, 8)
    assert (changed.model.ungrounded_likeness, changed.training.global_batch_size) == (None, None)


@pytest.mark.parametrize(("processes", "accumulation"), [(1, 1), (1, 4), (2, 1), (3, 1), (8, 1), (2, 3)])
def test_a_recipes_updates_do_not_depend_on_the_processes(monkeypatch, caplog, processes, accumulation):
    monkeypatch.setattr(MikeTrainingArguments, "world_size", processes)
    args = parse_arguments(
        ["--recipe", "wow", "--push_to_hub", f"--gradient_accumulation_steps={accumulation}"]
    ).training
    rows = [row for _, row in Examples(range(10), args)]
    steps = [set(rows[start : start + args.batch_slots]) - {None} for start in range(0, len(rows), args.batch_slots)]
    order = Random("42 0").sample(range(10), 10)
    assert steps == [set(order[:4]), set(order[4:8]), set(order[8:])]
    assert ("cannot be split evenly" in caplog.text) == (processes * accumulation in (3, 6, 8))


def test_files_replace_a_recipes_dataset():
    arguments = parse_arguments(["--recipe", "wow", *FILES])
    assert (arguments.data.dataset_name, arguments.training.eval_strategy) == (None, "no")


@pytest.mark.parametrize("flags", ["--save_steps 7", "--eval_strategy steps --eval_steps 7"])
def test_saving_and_validation_keep_in_step(flags):
    training = parse_arguments([*FILES, "--validation_file", "b", *flags.split()]).training
    assert (training.save_strategy, training.save_steps, training.eval_steps) == ("steps", 7, 7)
    assert training.load_best_model_at_end
    assert not training.do_eval
