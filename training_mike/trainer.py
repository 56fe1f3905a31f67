"""`Trainer`, taught about whole conversations and ISLe."""

import copy
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor, nn
from transformers import EarlyStoppingCallback
from transformers.trainer_utils import TrainOutput

from modeling_mike import ConversationBatch, InputError, MikeModel, MikeOutput, MikeProcessor
from modeling_mike.selection import Loss, frozen
from training_mike.collator import MikeCollator
from training_mike.errors import JobError
from training_mike.evaluating import EvaluatingTrainer
from training_mike.isle import initiative_label_loss, locating_loss, observe, pseudo_label_loss, summarise
from training_mike.learning import (
    Stage,
    check_adapters,
    embedding_noise,
    give_own_rates,
    learning_weights,
    pretrained_parts,
)
from training_mike.ownership import GENERATOR_STAGE_NAME
from training_mike.sampling import EpochSampler, Examples, as_examples, checked
from training_mike.settings import MikeTrainingArguments
from training_mike.stages import generator_stage, selector_stage
from training_mike.vectors import FrozenVectors

logger = logging.getLogger(__name__)

# Arguments of `Trainer`, each with what to do instead.
UNSUPPORTED = {
    "model_init": "pass the model itself",
    "compute_loss_func": "override `weighted_losses`, or the selector's `objective`",
    "preprocess_logits_for_metrics": "`compute_metrics` gets a record for each turn, and no logits",
}


class MikeTrainer(EvaluatingTrainer):
    """Trains a `MikeModel` on conversations in the format of docs/data.md: a dataset, a list or a stream.

    Each loss is a mean over the whole optimizer step, so its value does not depend on how the step is split
    between processes and accumulated batches.

    Args:
        stage: What learns: everything, as in the paper; the encoder and selector; or the generator alone.
            With `args.generator_epochs`, `"joint"` trains the last two in turn. Frozen weights never learn.
        vectors: A frozen encoder's vectors, to share with other trainers.
        kwargs: Further arguments of `Trainer`. A `data_collator` takes the processor's place in training: it gets a
            list of conversations, with their pools sampled, and returns their `ConversationBatch`.
    """

    loss_is_scaled_for_ga = True

    def __init__(
        self,
        model: MikeModel,
        args: MikeTrainingArguments,
        processor: MikeProcessor | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        stage: Stage = "joint",
        vectors: FrozenVectors | None = None,
        **kwargs: Any,
    ) -> None:
        processor = kwargs.pop("processing_class", None) or processor
        if not (isinstance(args, MikeTrainingArguments) and processor):
            raise InputError("MikeTrainer needs MikeTrainingArguments, and the model's MikeProcessor.")
        _check_options(model, args, kwargs)
        self.whole_args, self.options = args, kwargs
        self.generator_follows = stage == "joint" and bool(args.generator_epochs and model.generator)
        if stage == "joint" and args.generator_epochs is not None:
            stage, args = "selector", selector_stage(args)
        self.stage = stage

        examples = None if train_dataset is None else as_examples(train_dataset, args)
        subjects = examples.conversations if isinstance(examples, Examples) and stage != "generator" else ()
        collator = kwargs.get("data_collator")
        if not isinstance(collator, MikeCollator):
            collator = MikeCollator.from_arguments(processor, args, subjects, collator)
            if stage == "selector":
                collator.min_grounding = 0  # Some rivals learn from every reply.
        data = {"data_collator": collator, "train_dataset": examples, "eval_dataset": eval_dataset}
        super().__init__(model, args, processor, **kwargs | data)
        self.neftune_noise_alpha = None  # `train` adds the noise.
        self.accelerator.dataloader_config.dispatch_batches = False  # the default for a stream; it needs tensors

        encoder_learns = not self.learning_weights().isdisjoint(model.encoder.parameters())
        self.vectors = None if encoder_learns else vectors or FrozenVectors(model, processor)
        self.loss_sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=args.device))
        self.isle_observations: dict[str, list[float]] = defaultdict(list)
        self.steps_since_log = 0
        self.best_scores: dict[str, float] = {}  # what chose each stage's checkpoint

    def learning_weights(self) -> set[nn.Parameter]:
        return learning_weights(self.model, self.stage, self.args.trained_encoder_layers)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        """Returns the first stage's output, where there are two."""
        output = TrainOutput(0, 0.0, {})
        if weights := self.learning_weights():
            others = set(self.model.parameters()) - weights
            with frozen(others), embedding_noise(self.model, self.args.neftune_noise_alpha or 0):
                self._encode_ahead()
                output = super().train(resume_from_checkpoint, **kwargs)
            if self.state.best_metric is not None:
                self.best_scores[str(self.args.deciding_metric)] = self.state.best_metric
        elif not self.generator_follows:
            raise InputError(f"Nothing can learn in the {self.stage} stage: all of its weights are frozen.")
        if self.generator_follows:
            self._train_generator(resume=bool(resume_from_checkpoint))
        return output

    def _train_generator(self, resume: bool) -> None:
        if not learning_weights(self.model, "generator", None):
            logger.warning("The generator's weights are frozen, so generator_epochs has no effect.")
            return
        logger.info("Training the generator")
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # or each stage would add an autocast
        args = generator_stage(self.whole_args)
        if args.should_save:
            self.folder.check([GENERATOR_STAGE_NAME])
            self.folder.claim(GENERATOR_STAGE_NAME)
        callbacks = [c for c in self.options.get("callbacks") or () if not isinstance(c, EarlyStoppingCallback)]
        options = dict[str, Any](
            self.options, callbacks=callbacks, eval_dataset=self.eval_dataset, vectors=self.vectors
        )
        # A copy keeps a subclass's methods and attributes, whatever its constructor takes.
        second = copy.copy(self)
        MikeTrainer.__init__(second, self.model, args, self.processor, self.train_dataset, stage="generator", **options)
        MikeTrainer.train(second, resume)
        self.best_scores |= second.best_scores

    def _encode_ahead(self) -> None:
        if isinstance(self.vectors, FrozenVectors) and isinstance(self.train_dataset, Examples) and self.runs_selector:
            training = chain.from_iterable(map(self.data_collator.variants, self.train_dataset.conversations))
            sets = self.eval_dataset.values() if isinstance(self.eval_dataset, dict) else [self.eval_dataset or ()]
            quiet = self.args.disable_tqdm or not self.is_local_process_zero()
            self.vectors.fill(chain(training, *map(checked, sets)), quiet)

    @property
    def runs_selector(self) -> bool:
        return self.stage != "generator" or self.model.selector.picks_for_generator

    @property
    def progress(self) -> float:
        """The share of the selector's training that is done."""
        return 1.0 if self.stage == "generator" else self.state.global_step / max(self.state.max_steps, 1)

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Any], num_items_in_batch: dict[str, int] | None = None, **kwargs: Any
    ) -> Tensor:
        """Eq. 14: L_ks + L_g + λ(L_loc + L_mse)."""
        batch: ConversationBatch = inputs["batch"]
        parts = {"selector_loss": self.runs_selector, "generator_loss": self.stage != "selector"}
        output = model(batch, self.vectors, self.progress, **parts)
        # Averaging the processes' gradients divides by their number.
        share = 0 if inputs["filler"] else self.args.world_size
        loss = 0 * output.loss  # Even a batch with nothing to learn from takes part in that average.
        for name, (weight, part) in self.weighted_losses(output, batch).items():
            mean = share * part.mean(num_items_in_batch or batch.counts())
            self.loss_sums[name] += mean.detach()
            loss = loss + weight * mean
        if not loss.isfinite():
            raise JobError(
                f"The loss is {loss.item()} at step {self.state.global_step + 1}, on the conversations "
                f"{', '.join(map(repr, batch.ids))}. Look at those, or lower the learning rate."
            )
        if output.initiative and not inputs["filler"]:
            for name, values in observe(output.initiative, batch).items():
                self.isle_observations[name] += values
        return loss

    def weighted_losses(self, output: MikeOutput, batch: ConversationBatch) -> dict[str, tuple[float, Loss]]:
        losses = {name: (1.0, part) for name, part in (output.losses or {}).items()}
        if self.stage == "generator":
            return {name: loss for name, loss in losses.items() if name == "reply"}
        if logits := output.initiative:
            losses["locating"] = self.args.isle_weight, locating_loss(logits, batch)
            losses["pseudo_label"] = self.args.isle_weight, pseudo_label_loss(logits)
            if self.args.initiative_weight:
                losses["initiative_label"] = self.args.initiative_weight, initiative_label_loss(logits, batch)
        return losses

    def log(self, logs: dict[str, Any], start_time: float | None = None) -> None:
        if "loss" in logs:
            gathered = gather_object([{name: total.item() for name, total in self.loss_sums.items()}])
            for name in sorted(set().union(*gathered)):
                total = sum(sums.get(name, 0) for sums in gathered)
                logs[f"{name}_loss"] = total / len(gathered) / self.steps_since_log
            logs |= summarise(*gather_object([dict(self.isle_observations)]))
            self.loss_sums.clear()
            self.isle_observations.clear()
            self.steps_since_log = 0
        super().log(logs, start_time)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            with _blaming("--optim and its settings"):
                optimizer = super().create_optimizer(model)
            give_own_rates(optimizer, self.model, self.args)
        return self.optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> Any:
        with _blaming("--lr_scheduler_type and --lr_scheduler_kwargs"):
            return super().create_scheduler(num_training_steps, optimizer)

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        return 0  # The stock estimate counts the elements of one padded tensor of tokens.

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        return self.progress > self.model.selector.warm_up and super()._determine_best_metric(metrics, trial)

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochSampler:
        step_size, seed = self._train_batch_size * self.args.world_size, self.data_collator.seed
        size, drop_last = len(self.train_dataset), self.args.dataloader_drop_last
        return EpochSampler(size, step_size, seed, lambda: int(self.state.epoch or 0), drop_last)

    def _get_num_items_in_batch(self, batch_samples: Sequence[dict[str, Any]], device: torch.device) -> dict[str, int]:
        self.steps_since_log += bool(batch_samples)  # A stream that has run out gives none.
        counts = [inputs["batch"].counts() for inputs in batch_samples if not inputs["filler"]]
        return sum(map(Counter, gather_object(counts)), Counter[str]())


@contextmanager
def _blaming(flags: str) -> Iterator[None]:
    """`Trainer` finds a missing package or a wrong setting only when it builds what these flags describe."""
    try:
        yield
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"{flags} cannot be used: {error}") from error


def _check_options(model: MikeModel, args: MikeTrainingArguments, options: dict[str, Any]) -> None:
    check_adapters(model)
    for name, advice in UNSUPPORTED.items():
        if options.get(name):
            raise InputError(f"MikeTrainer does not support {name}: {advice}.")
    if args.generator_epochs and any(options.get("optimizers", ())):
        raise InputError("One optimizer cannot serve two stages: with generator_epochs, use optimizer_cls_and_kwargs.")
    if args.trained_encoder_layers and model.config.freeze_encoder:
        raise InputError("--trained_encoder_layers needs an encoder that learns: add --freeze_encoder false.")
    if args.neftune_noise_alpha and model.config.freeze_encoder and pretrained_parts(model) == [model.encoder.model]:
        raise InputError("--neftune_noise_alpha needs an encoder that learns, or a pretrained generator.")
