"""The flags of `TrainingArguments` that do not apply to MIKe as they stand. None is ignored in silence."""

import logging
import os
from dataclasses import fields
from functools import cache
from typing import Any

from transformers import TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from modeling_mike import InputError

logger = logging.getLogger(__name__)

_SHARDING = "prediction needs the whole model on each device; use several processes with plain data parallelism"
_OWN_EVALUATION = "evaluation gathers one record a turn, and no logits"
_OWN_SAMPLER = "conversations are shuffled by the seed and the epoch alone"

# Each with its reason. These would promise another result, or break the run.
REFUSED = {
    "label_smoothing_factor": "each selector defines its own loss",
    "fsdp": _SHARDING,
    "deepspeed": _SHARDING,
    "parallelism_config": _SHARDING,
    "remove_unused_columns": "the collator reads whole conversations",
    "include_num_input_tokens_seen": "a batch holds ragged texts, not one tensor of tokens",
    "ddp_static_graph": "a batch can leave some parts unused",
}
# These change nothing here, so the run goes on.
WITHOUT_EFFECT = {
    "train_sampling_strategy": _OWN_SAMPLER,
    "length_column_name": _OWN_SAMPLER,
    "average_tokens_across_devices": "losses are always averaged over the whole step",
    "use_liger_kernel": "Liger has no kernels for MIKe",
    "liger_kernel_config": "Liger has no kernels for MIKe",
    "use_cache": "the decoder always caches in generation, and never in training",
    "fsdp_config": "FSDP is not supported",
    "hub_always_push": "training waits for each upload",
    "label_names": _OWN_EVALUATION,
    "prediction_loss_only": _OWN_EVALUATION,
    "batch_eval_metrics": _OWN_EVALUATION,
    "eval_accumulation_steps": _OWN_EVALUATION,
    "eval_do_concat_batches": _OWN_EVALUATION,
    "eval_use_gather_object": _OWN_EVALUATION,
}
# Arguments of `Trainer` itself, each with what to do instead.
UNSUPPORTED = {
    "model_init": "pass the model itself",
    "compute_loss_func": "override `weighted_losses`, or the selector's `objective`",
    "preprocess_logits_for_metrics": "`compute_metrics` gets a record for each turn, and no logits",
}


def check_trainer_options(options: dict[str, Any]) -> None:
    if name := next(filter(options.get, UNSUPPORTED), None):
        raise InputError(f"MikeTrainer does not support {name}: {UNSUPPORTED[name]}.")


def check_applicable(args: TrainingArguments) -> None:
    """Call before `TrainingArguments.__post_init__`, which acts on some of these flags and rewrites others."""
    for field in fields(args):
        if _is_set(getattr(args, field.name), field.default):
            if field.name in REFUSED:
                raise InputError(f"--{field.name} is not supported: {REFUSED[field.name]}.")
            if field.name in WITHOUT_EFFECT:
                warn_once(f"--{field.name} has no effect: {WITHOUT_EFFECT[field.name]}.")


def check_environment(args: TrainingArguments) -> None:
    if missing := [name for name in args.report_to if name not in get_available_reporting_integrations()]:
        available = ", ".join(["none", *get_available_reporting_integrations()])
        raise InputError(f"--report_to {missing[0]} is not available: install its package, or choose from {available}.")
    if args.accelerator_config.split_batches or args.accelerator_config.dispatch_batches:
        raise InputError("--accelerator_config cannot split or dispatch batches: they are ragged.")


def launcher_precision() -> str | None:
    """Accelerate's `mixed_precision`. Its "no" counts as no choice, since the launcher sends that by default."""
    precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    return None if precision == "no" else precision


def _is_set(value: Any, default: Any) -> bool:
    # `dataclasses.replace` hands back values that `__post_init__` has rewritten: None as False, for one.
    return value != default and (default is True or value not in (None, False, "no", "", [], {}))


@cache
def warn_once(message: str) -> None:
    logger.warning(message)
