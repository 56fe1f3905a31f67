"""`Trainer`, taught about whole conversations and ISLe."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields
from itertools import chain
from typing import Any, Literal

import torch
from accelerate.utils import gather_object
from torch import Tensor, nn

from modeling_mike import ConversationBatch, MikeModel, MikeOutput, MikeProcessor
from modeling_mike.selection import Loss
from training_mike.checkpoints import ResumableTrainer
from training_mike.collator import MikeCollator
from training_mike.errors import JobError
from training_mike.inference import predict_split
from training_mike.isle import initiative_label_loss, locating_loss, pseudo_label_loss
from training_mike.metrics import score_predictions
from training_mike.sampling import EpochSampler, Examples
from training_mike.settings import MikeTrainingArguments
from training_mike.vectors import FrozenVectors


class MikeTrainer(ResumableTrainer):
    """Trains a `MikeModel` on conversations in the format of docs/data.md.

    Each loss is a mean over the whole optimizer step, so its value does not depend on how the step is split
    between processes and accumulated batches.

    Args:
        stage: What learns: everything, as in the paper; the encoder and selector; or the generator alone.
        vectors: A frozen encoder's vectors, to share with other trainers.
        kwargs: Further arguments of `Trainer`, such as `callbacks`.
    """

    loss_is_scaled_for_ga = True
    args: MikeTrainingArguments

    def __init__(
        self,
        model: MikeModel,
        args: MikeTrainingArguments,
        processor: MikeProcessor,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        stage: Literal["joint", "selector", "generator"] = "joint",
        vectors: FrozenVectors | None = None,
        **kwargs: Any,
    ) -> None:
        settings = {field.name: getattr(args, field.name) for field in fields(MikeCollator)[3:]}
        seed = args.seed if args.data_seed is None else args.data_seed
        collator = MikeCollator(processor, seed, train_dataset if stage != "generator" else (), **settings)
        if stage == "selector":
            collator.min_grounding = 0  # Some rivals learn from every reply.
        model.encoder.requires_grad_(stage != "generator" and not model.config.freeze_encoder)
        model.selector.requires_grad_(stage != "generator")
        if model.generator:
            model.generator.requires_grad_(stage != "selector")
        examples = None if train_dataset is None else Examples(train_dataset)
        super().__init__(model, args, processor, collator, examples, eval_dataset, **kwargs)
        self.vectors = None if model.encoder.learning else vectors or FrozenVectors(model, processor)
        self.parts = {"selector_loss": stage != "generator", "generator_loss": stage != "selector"}
        self.loss_sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=args.device))
        self.steps_since_log = 0

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> Any:
        if self.vectors and self.parts["selector_loss"]:
            training = chain.from_iterable(map(self.data_collator.variants, self.train_dataset.conversations))
            quiet = self.args.disable_tqdm or not self.is_local_process_zero()
            self.vectors.fill(chain(training, self.eval_dataset or ()), quiet)
        return super().train(resume_from_checkpoint, **kwargs)

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Any], num_items_in_batch: dict[str, int] | None = None, **kwargs: Any
    ) -> Tensor:
        """Eq. 14: L_ks + L_g + λ(L_loc + L_mse)."""
        batch: ConversationBatch = inputs["batch"]
        output = model(batch, self.vectors, self.progress, **self.parts)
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
        return loss

    def weighted_losses(self, output: MikeOutput, batch: ConversationBatch) -> dict[str, tuple[float, Loss]]:
        losses = {name: (1.0, part) for name, part in (output.losses or {}).items()}
        if logits := output.initiative:
            losses["locating"] = self.args.isle_weight, locating_loss(logits, batch)
            losses["pseudo_label"] = self.args.isle_weight, pseudo_label_loss(logits)
            if self.args.initiative_weight:
                losses["initiative_label"] = self.args.initiative_weight, initiative_label_loss(logits, batch)
        return losses

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> dict:
        """Score the picks alone. Generated history would need replies, so predicted history stands in for it."""
        conversations = self.eval_dataset if eval_dataset is None else eval_dataset
        history = "gold" if self.args.history == "gold" else "predicted"
        # Two validation splits may use the same ids.
        conversations = [{**c, "id": str(number)} for number, c in enumerate(conversations)]
        predictions = predict_split(
            self.model, self.processor, conversations, self.args, self.vectors, history=history, generate=False
        )
        scores = score_predictions(conversations, predictions)
        names = ("recall_at_1", "first_turn_recall_at_1", "initiative_macro_f1", "turns_scored")
        metrics = {f"{metric_key_prefix}_{name}": scores[name] for name in names if name in scores}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def log(self, logs: dict[str, Any], start_time: float | None = None) -> None:
        if "loss" in logs:
            gathered = gather_object([{name: total.item() for name, total in self.loss_sums.items()}])
            for name in sorted(set().union(*gathered)):
                total = sum(sums.get(name, 0) for sums in gathered)
                logs[f"{name}_loss"] = total / len(gathered) / self.steps_since_log
            self.loss_sums.clear()
            self.steps_since_log = 0
        super().log(logs, start_time)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        """Move the parts that have a learning rate of their own into groups of their own."""
        if self.optimizer is not None:
            return self.optimizer
        optimizer = super().create_optimizer(model)
        rates = {"generator": self.args.generator_learning_rate, "relations": self.args.relations_learning_rate}
        for part, rate in rates.items():
            members = {id(weight) for name, weight in self.model.named_parameters() if part in name.split(".")}
            for group in list(optimizer.param_groups):
                if rate is not None and (moved := [weight for weight in group["params"] if id(weight) in members]):
                    group["params"] = [weight for weight in group["params"] if id(weight) not in members]
                    optimizer.add_param_group({**group, "params": moved, "lr": rate})
        # The logs show the first group's rate, which must be one in use.
        optimizer.param_groups[:] = [group for group in optimizer.param_groups if group["params"]]
        return optimizer

    @property
    def progress(self) -> float:
        return self.state.global_step / max(self.state.max_steps, 1)

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        return self.progress > self.model.selector.warm_up and super()._determine_best_metric(metrics, trial)

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochSampler:
        step_size = self._train_batch_size * self.args.world_size
        seed = self.data_collator.seed
        return EpochSampler(len(self.train_dataset), step_size, seed, lambda: int(self.state.epoch or 0))

    def _get_num_items_in_batch(self, batch_samples: Sequence[dict[str, Any]], device: torch.device) -> dict[str, int]:
        self.steps_since_log += 1
        counts = [inputs["batch"].counts() for inputs in batch_samples if not inputs["filler"]]
        return sum(map(Counter, gather_object(counts)), Counter[str]())

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        return 0  # The stock estimate counts the elements of one padded tensor of tokens.
