"""The model and processor that a job's settings describe."""

from dataclasses import asdict
from inspect import signature
from typing import Any

from transformers import set_seed

from modeling_mike import GENERATORS, InputError, MikeModel, MikeProcessor
from modeling_mike.configuration_mike import public_name
from modeling_mike.int8 import use_int8
from modeling_mike.loading import load_checkpoint
from modeling_mike.registry import complete_settings
from training_mike.arguments import LOADING_FLAGS, Arguments, revision_to_load
from training_mike.stages import JUDGING_THE_GENERATOR

PROCESSOR_SETTINGS = signature(MikeProcessor).parameters
ADJUSTABLE = ("freeze_encoder", "question_prior", "ungrounded_likeness", "no_knowledge_penalty", "repeat_penalty")


def build(arguments: Arguments) -> tuple[MikeModel, MikeProcessor]:
    set_seed(arguments.training.seed)
    settings = {name: value for name, value in asdict(arguments.model).items() if name not in LOADING_FLAGS}
    if checkpoint := arguments.model.model_name_or_path:
        model, processor = load_checkpoint(checkpoint, revision_to_load(arguments.chosen))
        flags = {name: value for name, value in settings.items() if name in arguments.chosen}
        _adjust(checkpoint, model, processor, flags)
    else:
        model, processor = _assemble(settings)
    decoding = {name: value for name, value in asdict(arguments.decoding).items() if value is not None}
    if words := decoding.pop("banned_openings", None):
        openings = processor.generator_tokenizer(words, add_special_tokens=False).input_ids
        decoding["begin_suppress_tokens"] = [token for tokens in openings for token in tokens[:1]]
    model.generation_config.update(**decoding)
    args = arguments.training
    model.config.license = args.license or model.config.license
    if args.history == "generated" and not model.generator:
        raise InputError("The model has no generator, which --history generated needs.")
    if args.do_train and args.deciding_metric in JUDGING_THE_GENERATOR and not model.generator:
        raise InputError(f"The model has no generator, which the metric {args.deciding_metric} judges.")
    if arguments.model.int8:
        if args.do_train and not model.config.freeze_encoder:
            raise InputError("An encoder cannot learn in int8: add --freeze_encoder, or use --int8 only to predict.")
        use_int8(model, processor)
    return model.to(args.device), processor


def _assemble(settings: dict[str, Any]) -> tuple[MikeModel, MikeProcessor]:
    encoder, generator = settings.pop("encoder"), settings.pop("generator")
    given = {name: value for name in PROCESSOR_SETTINGS if (value := settings.pop(name, None)) is not None}
    seq2seq = None if generator in GENERATORS else generator
    settings["selector_type"] = settings.pop("selector")
    model = MikeModel.from_parts(encoder, seq2seq, generator_type=generator, **settings)
    processor = MikeProcessor.from_parts(encoder, seq2seq, titles_apart=model.selector.titles_apart, **given)
    model.generation_config.max_new_tokens = processor.max_reply_tokens
    return model, processor


def _adjust(checkpoint: str, model: MikeModel, processor: MikeProcessor, flags: dict[str, Any]) -> None:
    """Apply the flags that a checkpoint's weights do not depend on, and refuse those that contradict it."""
    config = model.config
    encoder, *others = config.base_models or [""]
    parts = {"encoder": encoder, "generator": others[0] if config.seq2seq and others else config.generator_type}
    given = flags.get("selector_settings") or {}
    if adjusted := {name: given[name] for name in model.selector.adjustable_settings if name in given}:
        config.selector_settings |= adjusted
        config.selector_settings = complete_settings(type(model.selector), config)
    own = {**vars(config), **parts, "selector": config.selector_type}
    for name, value in flags.items():
        if name in PROCESSOR_SETTINGS:
            setattr(processor, name, value)
        elif name in ADJUSTABLE:
            setattr(config, name, value)
        elif name in parts and public_name(value) == public_name(parts[name]):
            continue
        elif (own[name] | value if name == "selector_settings" else value) != own[name]:
            raise InputError(f"{checkpoint}: was built with --{name} {own[name]}, which cannot become {value}.")
