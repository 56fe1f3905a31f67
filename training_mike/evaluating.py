"""`Trainer`'s `evaluate` and `predict`, over whole conversations."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from transformers import EvalPrediction
from transformers.trainer_utils import PredictionOutput

from dataset_scripts import Conversation
from modeling_mike import InputError, Prediction, VectorCache
from training_mike.checkpoints import ResumableTrainer
from training_mike.inference import measure_losses, predict_split
from training_mike.isle import summarise
from training_mike.learning import Stage
from training_mike.metrics import score_predictions
from training_mike.metrics.catalogue import REPLY_METRICS, SELECTION_METRICS
from training_mike.sampling import checked
from training_mike.settings import MikeTrainingArguments


class EvaluatingTrainer(ResumableTrainer):
    """Scores with the metrics of docs/metrics.md, and with `compute_metrics` if there is one.

    That function gets an `EvalPrediction` whose `predictions` are the turns' `Prediction` records, and whose
    `label_ids` are the turns themselves.
    """

    args: MikeTrainingArguments  # this stage's
    whole_args: MikeTrainingArguments  # as the user gave them
    stage: Stage
    vectors: VectorCache | None

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> dict:
        """The loss and the picks' scores. Replies are slow, so they are written only for a metric that reads them."""
        data = self.eval_dataset if eval_dataset is None else eval_dataset
        if isinstance(data, str):
            data = self.eval_dataset[data]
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
        """A record for each turn, the turns, and every score, under `history`, `generate` and `from_gold`."""
        args, conversations = self.args, list(checked(test_dataset))
        options = {"history": args.history, "generate": args.generate, "from_gold": args.from_gold}
        predictions = predict_split(self.model, self.processor, conversations, args, self.vectors, **options)
        scores = score_predictions(conversations, predictions) | self._own_scores(conversations, predictions)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.control = self.callback_handler.on_predict(args, self.state, self.control, metrics)
        return PredictionOutput(predictions, _turns(conversations), metrics)

    def _validate(self, data: Any) -> dict[str, Any]:
        # Two validation splits may use the same ids.
        conversations: list[Any] = [{**c, "id": str(number)} for number, c in enumerate(checked(data))]
        deciding = self.whole_args.deciding_metric
        # While only the selector learns, the generator's part in a score would be noise.
        with_generator = bool(self.model.generator) and not (self.is_in_train and self.stage == "selector")
        generate = with_generator and bool(deciding in REPLY_METRICS or (self.compute_metrics and self.args.generate))
        history = "predicted" if self.args.history == "generated" and not generate else self.args.history
        inputs = self.model, self.processor, conversations, self.args, self.vectors or VectorCache()
        predictions = predict_split(*inputs, history=history, generate=generate)
        losses = measure_losses(*inputs, selector_loss=self.stage != "generator", generator_loss=with_generator)

        every = score_predictions(conversations, predictions)
        shown = (*SELECTION_METRICS, *(REPLY_METRICS if generate else ()), "turns_scored")
        scores = {"loss": sum(losses.values())} | {name: every[name] for name in shown if name in every}
        if deciding == "perplexity" and "reply" in losses:
            scores["perplexity"] = math.exp(losses["reply"])
        scores |= summarise({"p_user": [p["p_user"] for p in predictions if p["p_user"] is not None]})
        return scores | self._own_scores(conversations, predictions)

    def _own_scores(self, conversations: list[Conversation], predictions: list[Prediction]) -> dict[str, Any]:
        if not self.compute_metrics:
            return {}
        inputs = conversations if "inputs" in self.args.include_for_metrics else None
        return self.compute_metrics(EvalPrediction(predictions, _turns(conversations), inputs))


def _turns(conversations: list[Conversation]) -> Any:
    return [turn for conversation in conversations for turn in conversation["turns"]]
