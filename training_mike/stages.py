"""The settings of each stage, where `generator_epochs` has the generator learn after the selector."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from training_mike.checkpoints import GENERATOR_STAGE_NAME
from training_mike.hub import repository_name
from training_mike.metrics.catalogue import REPLY_METRICS
from training_mike.settings import SCHEDULES_THAT_VALIDATE, MikeTrainingArguments

Stage = Literal["joint", "selector", "generator"]

# The generator's stage can be shorter than an epoch, and still the longer of the two.
SHARE_BETWEEN_SAVES = 0.25
JUDGING_THE_GENERATOR = (*REPLY_METRICS, "perplexity")


def selector_stage(args: MikeTrainingArguments) -> MikeTrainingArguments:
    """Set up the first stage. Its generator is untrained, so R@1 takes the place of a score of replies."""
    if args.deciding_metric not in JUDGING_THE_GENERATOR:
        return args
    without_mode = {name: value for name, value in (args.lr_scheduler_kwargs or {}).items() if name != "mode"}
    changes: dict[str, Any] = {"metric_for_best_model": "recall_at_1", "greater_is_better": True}
    changes["lr_scheduler_kwargs"] = without_mode
    return replace(args, **changes)


def generator_stage(args: MikeTrainingArguments) -> MikeTrainingArguments:
    """Set up the second stage. It is validated only if the deciding score can tell generators apart."""
    assert args.generator_epochs
    steps = args.save_steps if args.save_strategy == "steps" else SHARE_BETWEEN_SAVES
    changes: dict[str, Any] = {
        "output_dir": str(Path(args.output_dir, GENERATOR_STAGE_NAME)),
        "hub_model_id": repository_name(args),
        "num_train_epochs": args.generator_epochs,
        "save_strategy": "no" if args.save_strategy == "no" else "steps",
        "save_steps": steps,
    }
    if args.generator_batch_size:
        flag = "global_batch_size" if args.global_batch_size else "per_device_train_batch_size"
        changes[flag] = args.generator_batch_size
    if args.eval_strategy != "no" and args.deciding_metric in (*JUDGING_THE_GENERATOR, "loss"):
        changes |= {"eval_strategy": "steps", "eval_steps": steps}
    else:
        changes |= {"eval_strategy": "no", "eval_on_start": False, "load_best_model_at_end": False}
        if args.lr_scheduler_type in SCHEDULES_THAT_VALIDATE:
            changes |= {"lr_scheduler_type": "constant", "lr_scheduler_kwargs": None}
    return replace(args, **changes)
