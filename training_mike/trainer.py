"""A `Trainer` for whole conversations and ISLe."""

import copy
import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import torch
from accelerate.utils import gather_object
from huggingface_hub import CommitInfo
from torch import Tensor, nn
from transformers import EarlyStoppingCallback, EvalPrediction, Trainer
from transformers.trainer_utils import PredictionOutput, TrainOutput

from common_mike import UserError
from dataset_scripts import Conversation, turns_of
from modeling_mike import ConversationBatch, InputError, MikeModel, MikeProcessor, Prediction, VectorCache
from modeling_mike.selection import frozen
from training_mike import learning
from training_mike.checkpoints import GENERATOR_STAGE_NAME, KeepCheckpoints, to_resume_from
from training_mike.collator import MikeCollator
from training_mike.data import warn_of_cuts
from training_mike.diagnostics import Diagnostics, observe, summarise
from training_mike.errors import explained, saving
from training_mike.hub import PushCheckpoints, push_model
from training_mike.inference import Inference
from training_mike.metrics import score_predictions
from training_mike.metrics.catalogue import REPLY_METRICS, SELECTION_METRICS
from training_mike.ownership import OutputFolder
from training_mike.sampling import Examples, as_examples, checked
from training_mike.settings import MikeTrainingArguments
from training_mike.stages import Stage, generator_stage, selector_stage
from training_mike.vectors import FrozenVectors

logger = logging.getLogger(__name__)

# Arguments of `Trainer` that cannot work, each with what to do instead.
UNSUPPORTED = {
    "model_init": "pass the model itself",
    "compute_loss_func": "override `compute_loss`, or the selector's `objective`",
    "preprocess_logits_for_metrics": "`compute_metrics` gets a record for each turn, and no logits",
}


class MikeTrainer(Trainer):
    """Trains a `MikeModel` on conversations in the format of docs/data.md: a dataset, a list or a stream.

    Each loss is a mean over the whole optimizer step, so its value does not depend on how the step is split
    between processes and accumulated batches.

    Args:
        stage: What learns: everything, as in the paper; the encoder and selector; or the generator alone.
            With `args.generator_epochs`, `"joint"` trains the last two in turn. Frozen weights never learn.
        vectors: A frozen encoder's vectors, to share with other trainers.
        kwargs: Further arguments of `Trainer`. A `data_collator` takes the processor's place in training: it gets a
            list of conversations, with their pools sampled, and returns their `ConversationBatch`. `compute_metrics`
            gets the turns' `Prediction` records as `predictions`, and the turns themselves as `label_ids`.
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
        # As `processing_class`, the processor would have the generator's special tokens replaced by the encoder's.
        processor = kwargs.pop("processing_class", None) or processor
        if not (isinstance(args, MikeTrainingArguments) and processor):
            raise InputError("MikeTrainer needs MikeTrainingArguments, and the model's MikeProcessor.")
        for name in filter(kwargs.get, UNSUPPORTED):
            raise InputError(f"MikeTrainer does not support {name}: {UNSUPPORTED[name]}.")
        learning.check_can_learn(model, args, has_optimizer=any(kwargs.get("optimizers", ())))
        self.processor, self.whole_args, self.options = processor, args, kwargs
        self.generator_follows = stage == "joint" and bool(args.generator_epochs and model.generator)
        if stage == "joint" and args.generator_epochs is not None:
            stage, args = "selector", selector_stage(args)
        args = copy.copy(args)
        args.hub_strategy, args.save_total_limit = "end", None  # Our callbacks do the pushing and the deleting.
        args.train_sampling_strategy = "sequential"  # `Examples` shuffles itself.
        self.stage = stage

        examples = None if train_dataset is None else as_examples(train_dataset, args)
        subjects = getattr(examples, "conversations", ())
        collator = MikeCollator(processor, args, stage, subjects, kwargs.get("data_collator"))
        data = {"data_collator": collator, "train_dataset": examples, "eval_dataset": eval_dataset}
        super().__init__(model, args, **kwargs | data)
        self.kept: set[nn.Parameter] = set()
        if examples is not None and stage != "generator":
            model.config.update({"isle_weight": args.isle_weight, "initiative_weight": args.initiative_weight})
            if model.name_or_path:  # What was said of the checkpoint does not hold for this model.
                model.config.update(dict.fromkeys(["trained_on", "scores", "license"]))
            model.config.license = args.license or model.config.license
            learning.save_untrained_parts(model)
            self.kept = learning.weights_that_keep_declining(model, examples.sample(10_000))
            if args.logging_strategy != "no":
                warn_of_cuts(processor, examples.sample(100), with_replies=bool(model.generator))
        self.neftune_noise_alpha = None  # `train` adds the noise.
        self.accelerator.dataloader_config.dispatch_batches = False  # the default for a stream; it needs tensors

        encoder_learns = not self.learning_weights().isdisjoint(model.encoder.parameters())
        self.vectors = None if encoder_learns else vectors or FrozenVectors(model, processor)
        self.folder = OutputFolder(args.output_dir)
        self.best_scores: dict[str, float] = {}  # what chose each stage's checkpoint
        self.diagnostics = Diagnostics()
        self.add_callback(self.diagnostics)
        self.checkpoints = KeepCheckpoints(
            self.whole_args.save_total_limit, model.selector.warm_up * (stage != "generator")
        )
        self.add_callback(self.checkpoints)
        if self.hub_model_id and self.whole_args.hub_strategy != "end":
            self.add_callback(PushCheckpoints(self.push_to_hub, self.hub_model_id, self.whole_args.hub_strategy))

    def learning_weights(self) -> set[nn.Parameter]:
        return learning.learning_weights(self.model, self.stage, self.args.trained_encoder_layers) - self.kept

    @property
    def runs_selector(self) -> bool:
        return self.stage != "generator" or self.model.selector.picks_for_generator

    @property
    def progress(self) -> float:
        """Give the share of the selector's training that is done."""
        return 1.0 if self.stage == "generator" else self.state.global_step / max(self.state.max_steps, 1)

    def train(self, resume_from_checkpoint: str | bool | None = None, **kwargs: Any) -> TrainOutput:
        """Train each stage, and return the output of the first. `True` resumes from the last whole checkpoint."""
        output = TrainOutput(0, 0.0, {})
        if weights := self.learning_weights():
            with (
                frozen(set(self.model.parameters()) - weights),
                learning.embedding_noise(self.model, self.args.neftune_noise_alpha or 0),
                self.model.register_load_state_dict_post_hook(learning.excuse_tied_weights),
            ):
                output = self._train_stage(to_resume_from(resume_from_checkpoint, self.args), **kwargs)
            if self.state.best_metric is not None:
                self.best_scores[str(self.args.deciding_metric)] = self.state.best_metric
        elif not self.generator_follows:
            raise InputError(f"Nothing can learn in the {self.stage} stage: all of its weights are frozen.")

        if self.generator_follows and not learning.learning_weights(self.model, "generator", None):
            logger.warning("The generator's weights are frozen, so generator_epochs has no effect.")
        elif self.generator_follows:
            logger.info("Training the generator")
            second = self.generator_trainer()
            second.train(bool(resume_from_checkpoint))
            self.best_scores |= second.best_scores
        self.model.untrained_parts.clear()
        return output

    def generator_trainer(self) -> Self:
        """Build the trainer of the second stage. A subclass whose constructor takes other arguments overrides this."""
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # or each stage would add an autocast
        if self.args.should_save:
            self.folder.check([GENERATOR_STAGE_NAME])
            self.folder.claim(GENERATOR_STAGE_NAME)
        callbacks = [c for c in self.options.get("callbacks") or () if not isinstance(c, EarlyStoppingCallback)]
        options: dict[str, Any] = self.options | {"callbacks": callbacks, "stage": "generator", "vectors": self.vectors}
        args = generator_stage(self.whole_args)
        return type(self)(self.model, args, self.processor, self.train_dataset, self.eval_dataset, **options)

    def _train_stage(self, checkpoint: str | None, **kwargs: Any) -> TrainOutput:
        if self.vectors and isinstance(self.train_dataset, Examples) and self.runs_selector:
            training = chain.from_iterable(map(self.data_collator.variants, self.train_dataset.conversations))
            sets = self.eval_dataset.values() if isinstance(self.eval_dataset, dict) else [self.eval_dataset or ()]
            self.vectors.fill(chain(training, *map(checked, sets)), self.args.quiet)
        try:
            return super().train(checkpoint, **kwargs)
        except Exception:
            with saving(self.checkpoints.unfinished) if self.checkpoints.unfinished else nullcontext():
                raise

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: Any) -> tuple[list, Counter[str]]:
        """Return a step's batches, and what its losses are divided by: the counts over all processes."""
        # Resumed at its last step, `Trainer` would take one more.
        samples = list(islice(epoch_iterator, num_batches if self.state.global_step < self.state.max_steps else 0))
        counts = [inputs["batch"].counts() for inputs in samples if not inputs["filler"]]
        return samples, sum(map(Counter, gather_object(counts)), Counter[str]())

    def compute_loss(
        self, model: nn.Module, inputs: dict[str, Any], num_items_in_batch: dict[str, int] | None = None, **kwargs: Any
    ) -> Tensor:
        """Turn the model's losses into this batch's share of the whole step's mean."""
        batch: ConversationBatch = inputs["batch"]
        parts = {"selector_loss": self.runs_selector, "generator_loss": self.stage != "selector"}
        output = model(batch, self.vectors, self.progress, **parts)
        # Averaging the processes' gradients divides by their number.
        share = 0 if inputs["filler"] else self.args.world_size
        loss = 0 * output.loss  # Even a batch with nothing to learn from takes part in that average.
        for name, part in output.losses.items():
            if self.stage == "generator" and name != "reply":  # A rival's selector ran only for its picks.
                continue
            mean = share * part.mean(num_items_in_batch or batch.counts())
            self.diagnostics.losses[name] += mean.item()
            loss = loss + part.weight * mean
        if not loss.isfinite():
            raise UserError(
                f"The loss is {loss.item()} at step {self.state.global_step + 1}, on the conversations "
                f"{', '.join(map(repr, batch.ids))}. Look at those, or lower the learning rate."
            )
        if output.initiative and not inputs["filler"]:
            self.diagnostics.observations.append(observe(output.initiative, batch))
        return loss

    def log(self, logs: dict[str, Any], start_time: float | None = None) -> None:
        super().log(logs | self.diagnostics.take() if "loss" in logs else logs, start_time)

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            with explained("--optim and its settings cannot be used"):
                optimizer = super().create_optimizer(model)
            learning.give_own_rates(optimizer, self.model, self.args)
        return self.optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> Any:
        with explained("--lr_scheduler_type and --lr_scheduler_kwargs cannot be used"):
            return super().create_scheduler(num_training_steps, optimizer)

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> dict:
        """Score the loss and the picks. Replies are slow, so they are written only for a metric that reads them."""
        data = self.eval_dataset if eval_dataset is None else eval_dataset
        data = self.eval_dataset[data] if isinstance(data, str) else data
        if data is None:
            raise InputError("There is nothing to evaluate: give an eval_dataset.")
        deciding = self.args.deciding_metric
        if isinstance(data, Mapping):
            sets = {name: self._validate(rows) for name, rows in data.items()}
            scores = {f"{name}_{metric}": value for name, own in sets.items() for metric, value in own.items()}
            if deciding and (values := [own[deciding] for own in sets.values() if deciding in own]):
                scores[deciding] = fmean(values)
        else:
            scores = self._validate(data)
        if self.is_in_train and deciding and deciding not in scores:
            raise InputError(f"--metric_for_best_model {deciding}: the validation data gives only {', '.join(scores)}.")
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> PredictionOutput:
        """Return a record for each turn, the turns, and every score, under `history`, `generate` and `from_gold`."""
        conversations = list(checked(test_dataset))
        predictions, scores = Inference(self.model, self.processor, self.args, self.vectors).score(conversations)
        scores |= self._own_scores(conversations, predictions)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, metrics)
        return PredictionOutput(predictions, turns_of(conversations), metrics)

    def _validate(self, data: Any) -> dict[str, Any]:
        # Two validation splits may use the same ids.
        conversations: list[Any] = [{**c, "id": str(number)} for number, c in enumerate(checked(data))]
        deciding = self.whole_args.deciding_metric
        # While only the selector learns, the generator's part in a score would be noise.
        with_generator = bool(self.model.generator) and not (self.is_in_train and self.stage == "selector")
        generate = with_generator and bool(deciding in REPLY_METRICS or (self.compute_metrics and self.args.generate))
        history = "predicted" if self.args.history == "generated" and not generate else self.args.history
        inference = Inference(self.model, self.processor, self.args, self.vectors or VectorCache())
        predictions = inference.predictions(conversations, history=history, generate=generate, from_gold=False)
        losses = inference.losses(conversations, selector_loss=self.stage != "generator", generator_loss=with_generator)

        every = score_predictions(conversations, predictions)
        shown = (*SELECTION_METRICS, *(REPLY_METRICS if generate else ()), "turns_scored")
        scores = {"loss": losses["loss"]} | {name: every[name] for name in shown if name in every}
        if deciding == "perplexity" and "reply" in losses:
            scores["perplexity"] = math.exp(losses["reply"])
        scores |= summarise({"p_user": [p["p_user"] for p in predictions if p["p_user"] is not None]})
        return scores | self._own_scores(conversations, predictions)

    def _own_scores(self, conversations: list[Conversation], predictions: list[Prediction]) -> dict[str, Any]:
        if not self.compute_metrics:
            return {}
        inputs = conversations if "inputs" in self.args.include_for_metrics else None
        return self.compute_metrics(EvalPrediction(predictions, turns_of(conversations), inputs))

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model and its processor, and no pickle of the arguments. A user's file in the way is refused."""
        folder = Path(output_dir or self.args.output_dir)
        if _internal_call:
            self.checkpoints.unfinished = folder
        if self.args.should_save:
            if _internal_call:
                self.folder.claim(folder.name)
            OutputFolder(folder).write_model(self.model, self.processor)
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub("Model save")

    def push_to_hub(self, commit_message: str = "End of training", **kwargs: Any) -> CommitInfo | None:
        """Upload the model, with any adapters merged into it. `kwargs` are those of `MikeModel.push_to_hub`."""
        model = copy.deepcopy(self.model).merge_and_unload() if learning.is_peft_wrapper(self.model) else self.model
        return push_model(model, self.processor, self.args, commit_message=commit_message, **kwargs)
