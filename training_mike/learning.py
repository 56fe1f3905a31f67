"""Which weights learn in a stage of training, and at what rate."""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from dataset_scripts import Conversation
from modeling_mike import InputError, MikeModel
from modeling_mike.selector_plus import FeatureNetwork
from training_mike.settings import MikeTrainingArguments
from training_mike.stages import Stage

logger = logging.getLogger(__name__)

LEAST_DECLINED_SHARE = 0.1


def learning_weights(model: MikeModel, stage: Stage, encoder_layers: int | None) -> set[nn.Parameter]:
    """Return the weights of the stage's parts, but for those that the user or the model has frozen."""
    parts: list[nn.Module] = []
    if stage != "generator":
        parts.append(model.selector)
        if not model.config.freeze_encoder:
            parts.append(_last_layers(model.encoder.model, encoder_layers) if encoder_layers else model.encoder)
    if stage != "selector" and model.generator:
        parts.append(model.generator)
    return {weight for part in parts for weight in part.parameters() if weight.requires_grad}


def weights_that_keep_declining(model: MikeModel, conversations: Iterable[Conversation]) -> set[nn.Parameter]:
    """Return the weights to hold still, where data that seldom declines would teach a model to answer anything."""
    if not model.name_or_path or not (parts := model.selector.declining_parts()):
        return set()
    golds = [turn["gold"] for each in conversations for turn in each["turns"] if turn["gold"] is not None]
    if (share := golds.count([]) / max(len(golds), 1)) >= LEAST_DECLINED_SHARE:
        return set()
    if model.selector.warm_up < 1:  # or they would not learn anyway
        logger.warning(
            'The weights that decide when to decline stay as they are: %.0f%% of the training turns have "gold": [], '
            "and they learn from %.0f%% or more.",
            math.floor(100 * share),
            100 * LEAST_DECLINED_SHARE,
        )
    return set(nn.ModuleList(parts).parameters())


def save_untrained_parts(model: Any) -> None:
    """Add to an adapter's `modules_to_save` the parts that start at random. Frozen, they would stay so, and be lost."""
    if not is_peft_wrapper(model):
        return
    adapter, config = model.active_adapter, model.active_peft_config
    if missing := [part for part in model.untrained_parts if part not in (config.modules_to_save or ())]:
        logger.info("The %s will be trained and saved whole, beside the adapter.", " and ".join(missing))
        model.unload()
        config.modules_to_save = [*(config.modules_to_save or ()), *missing]
        model.base_model.inject_adapter(model.get_base_model(), adapter)


def give_own_rates(optimizer: torch.optim.Optimizer, model: MikeModel, args: MikeTrainingArguments) -> None:
    """Move the parts that have a learning rate of their own into groups of their own."""
    networks = nn.ModuleList(part for part in model.modules() if isinstance(part, FeatureNetwork))
    rates = [
        (set(model.encoder.parameters()), args.encoder_learning_rate),
        (set(model.generator.parameters() if model.generator else ()), args.generator_learning_rate),
        (set(networks.parameters()), args.relations_learning_rate),
    ]
    for members, rate in rates:
        for group in list(optimizer.param_groups):
            if rate is not None and (moved := [weight for weight in group["params"] if weight in members]):
                group["params"] = [weight for weight in group["params"] if weight not in members]
                optimizer.add_param_group({**group, "params": moved, "lr": rate})
    # The logs show the first group's rate, which must be one in use.
    optimizer.param_groups[:] = [group for group in optimizer.param_groups if group["params"]]


def pretrained_parts(model: MikeModel) -> list[PreTrainedModel]:
    inside_generator = model.generator.children() if model.generator else ()
    return [model.encoder.model, *(part for part in inside_generator if isinstance(part, PreTrainedModel))]


@contextmanager
def embedding_noise(model: MikeModel, alpha: float) -> Iterator[None]:
    """Apply NEFTune to each pretrained part that learns. `Trainer`'s own expects a single table of embeddings."""
    parts = [part for part in pretrained_parts(model) if alpha and any(w.requires_grad for w in part.parameters())]
    with ExitStack() as hooks:
        for part in parts:
            table = part.get_input_embeddings().weight
            # An encoder and a decoder can read the same table, each through a module of its own.
            for module in part.modules():
                if isinstance(module, nn.Embedding) and module.weight is table:
                    hooks.enter_context(module.register_forward_hook(partial(_add_noise, alpha)))
        yield


def check_can_learn(model: MikeModel, args: MikeTrainingArguments, has_optimizer: bool) -> None:
    # Adapters added in any other way would be missing from the checkpoints, or make them unloadable.
    if any(hasattr(part, "peft_config") for part in model.modules()) and not is_peft_wrapper(model):
        raise InputError("To train adapters, wrap the whole model, not a part of it: peft.get_peft_model(model, ...).")
    if args.generator_epochs and has_optimizer:
        raise InputError("One optimizer cannot serve two stages: with generator_epochs, use optimizer_cls_and_kwargs.")
    if args.trained_encoder_layers and model.config.freeze_encoder:
        raise InputError("--trained_encoder_layers needs an encoder that learns: add --freeze_encoder false.")
    if args.neftune_noise_alpha and model.config.freeze_encoder and pretrained_parts(model) == [model.encoder.model]:
        raise InputError("--neftune_noise_alpha needs an encoder that learns, or a pretrained generator.")


def is_peft_wrapper(model: nn.Module) -> bool:
    return not isinstance(model, PreTrainedModel) and hasattr(model, "get_base_model")


def _add_noise(alpha: float, module: nn.Module, inputs: tuple, embeddings: Tensor) -> Tensor:
    bound = alpha / embeddings.shape[-2:].numel() ** 0.5
    return embeddings + torch.empty_like(embeddings).uniform_(-bound, bound) if module.training else embeddings


def _last_layers(encoder: PreTrainedModel, count: int) -> nn.Module:
    depth = encoder.config.num_hidden_layers
    for module in encoder.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module[-count:]
    raise InputError(f"--trained_encoder_layers cannot apply to {type(encoder).__name__}, whose layers share weights.")


def excuse_tied_weights(model: Any, report: Any) -> None:
    """Tell `load_state_dict` that a weight which two modules share, and which is saved once, is not missing."""
    report.missing_keys[:] = [key for key in report.missing_keys if key not in model.all_tied_weights_keys]
