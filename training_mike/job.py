"""The steps of one run of run_mike.py."""

import logging
import math
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datasets import Dataset
from transformers import SchedulerType
from transformers.utils import SAFE_WEIGHTS_NAME

from common_mike import printable
from dataset_scripts import turns_of
from modeling_mike import InputError
from modeling_mike.configuration_mike import check_choice
from modeling_mike.hub import CARD_NAME, METRIC_NAMES, Score, model_card
from training_mike import output
from training_mike.arguments import DATA_SOURCES, Arguments, revision_to_load
from training_mike.building import build
from training_mike.data import Splits, has_field, load_splits
from training_mike.errors import JobError, saving
from training_mike.hub import check_token, create_repository, push_model
from training_mike.inference import Inference
from training_mike.metrics import score_predictions
from training_mike.metrics.catalogue import METRICS, as_results
from training_mike.own_parts import own_code
from training_mike.ownership import RESULTS_NAME, OutputFolder, save_model
from training_mike.predictions import UNSTATED_HISTORY, history_of, read_predictions, write_predictions
from training_mike.settings import SCHEDULES_THAT_VALIDATE, MikeTrainingArguments
from training_mike.trainer import MikeTrainer
from training_mike.vectors import FrozenVectors

logger = logging.getLogger(__name__)


def run_job(arguments: Arguments) -> dict[str, Any]:
    """Do all that the arguments ask for, and return the contents of all_results.json."""
    args = arguments.training
    check_token(args)
    with args.main_process_first():
        splits = load_splits(arguments.data)
    if arguments.data.predictions_file:
        return score_file(arguments, splits)
    scored_splits = splits_to_score(arguments, splits)
    if args.do_train:
        check_training_data(arguments, splits)
    writes = args.process_index == 0 and (args.do_train or scored_splits)
    with output.alone_in(Path(args.output_dir)) if writes else nullcontext():
        job = Job(arguments, splits, scored_splits)
        job.train()
        job.evaluate()
        job.save()
    return job.results


class Job:
    """Checks its output folder and builds the model. A step that was not asked for does nothing."""

    def __init__(self, arguments: Arguments, splits: Splits, scored_splits: dict[str, Dataset]) -> None:
        self.arguments, self.splits, self.scored_splits = arguments, splits, scored_splits
        self.args: Any = arguments.training
        self.folder = OutputFolder(self.args.output_dir)
        self.writes = self.args.should_save and bool(self.args.do_train or scored_splits)
        self.results: dict[str, Any] = {}
        self.scores: list[Score] = []
        if self.writes:
            self.folder.check([RESULTS_NAME, *(output.predictions_name(s, splits.tests) for s in scored_splits)])
        self.source = None
        if self.writes and not self.args.do_train:
            self.source = output.source_of(str(arguments.model.model_name_or_path), revision_to_load(arguments.chosen))
            output.check_may_score(self.folder, self.source, self.args.overwrite_output_dir)
        elif self.writes:
            replaces = self.args.overwrite_output_dir or bool(self.args.resume_from_checkpoint)
            self.resumes = output.check_may_train(self.folder, self.settings, replaces)
        if self.args.push_to_hub:
            self.args.hub_model_id = create_repository(self.args)
        self.model, self.processor = build(arguments)
        if self.writes and self.args.do_train:
            # The names of a model's files depend on its parts, so save it, without its weights, to learn them.
            with TemporaryDirectory() as scratch, saving(scratch):
                names = save_model(Path(scratch), self.model, self.processor, state_dict={})
            self.folder.check_model([*names, SAFE_WEIGHTS_NAME])
        self.vectors = None
        if self.model.config.freeze_encoder:
            folder: str | Path | None = self.args.vector_cache_dir
            if folder and arguments.model.int8:
                folder = Path(folder, "int8")  # The same weights give other vectors in int8.
            self.vectors = FrozenVectors(self.model, self.processor, folder)

    @property
    def settings(self) -> dict[str, Any]:
        """Collect all that the trained weights depend on. The data counts by its contents, wherever it lies."""
        flags = {k: v for k, v in output.decisive(self.arguments.chosen).items() if k not in DATA_SOURCES}
        learnt_from = {"train": self.splits.train, **self.splits.validations}
        data = {f"the {name} data": rows._fingerprint for name, rows in learnt_from.items() if rows}
        return flags | own_code(self.arguments.model.selector, self.arguments.model.generator) | data

    def train(self) -> None:
        args, validation = self.args, self.splits.validation
        if not args.do_train:
            return
        if not validation:
            args = replace(args, eval_strategy="no", load_best_model_at_end=False)
        trainer = MikeTrainer(self.model, args, self.processor, self.splits.train, validation, vectors=self.vectors)
        self.model.config.update({"recipe": self.arguments.recipe, "trained_on": self.splits.public_name("train")})
        with args.main_process_first(local=False), saving(self.folder.path):
            if self.writes:
                keep_checkpoints = self.resumes or bool(args.resume_from_checkpoint)
                output.begin_training(self.folder, self.settings, keep_checkpoints)
        logger.info("Training on %d conversations an update", args.global_batch_size or args.batch_slots)
        trainer.train(args.resume_from_checkpoint or True)
        trainer.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # or perplexity would be under autocast
        self.results |= {f"best_validation_{name}": value for name, value in trainer.best_scores.items()}
        if self.writes:
            with saving(self.folder.path):
                self.folder.write_model(self.model, self.processor)

    def evaluate(self) -> None:
        self.results |= {"recipe": self.model.config.recipe, "history": self.args.history}
        if self.args.from_gold:
            self.results["replies_from"] = "the gold sentence"
        if self.arguments.model.int8:
            self.results["precision"] = "int8"
        by_split = {}
        for split, conversations in self.scored_splits.items():
            logger.info("Predicting the %s split, with %s history", printable(split), self.args.history)
            scores, data = self.predict_and_score(split, conversations), self.splits.public_name(split)
            by_split[split] = {"data": self.splits.names[split], **scores}
            for metric in [] if self.args.from_gold else [name for name in METRIC_NAMES if name in scores]:
                turns = scores[METRICS[metric].turns_key]
                self.scores.append(Score(data, split, self.args.history, metric, float(scores[metric]), turns))
        self.results |= as_results(by_split)

    def predict_and_score(self, split: str, conversations: Dataset) -> dict[str, Any]:
        """Predict a split on every process. Only the one that writes returns its scores."""
        args = self.args
        if self.vectors and self.vectors.folder and not args.half_precision_in_evaluation:
            self.vectors.fill(conversations, args.disable_tqdm or args.process_index > 0)
        inference = Inference(self.model, self.processor, args, self.vectors)
        predictions = inference.predictions(conversations)
        losses = inference.losses(conversations, selector_loss=False) if args.generate and self.model.generator else {}
        if not self.writes:
            return {}
        name = output.predictions_name(split, self.splits.tests)
        with saving(self.folder.path / name):
            self.folder.remove(RESULTS_NAME)  # An earlier job's scores must not stand beside these predictions.
            with self.folder.writing(name) as path:
                write_predictions(path, predictions)
        scores: dict[str, Any] = score_predictions(conversations, predictions)
        if "reply" in losses:
            scores["perplexity"] = math.exp(losses["reply"])
            scores["perplexity_turns_scored"] = sum(bool(turn["response"]) for turn in turns_of(conversations))
        if args.from_gold:
            scores.pop("grounding", None)  # It compares a reply with the pick, which these did not come from.
        return scores

    def save(self) -> None:
        args, config, folder = self.args, self.model.config, self.folder.path
        if self.scores:
            config.scores = [score._asdict() for score in self.scores]
        if self.writes:
            with saving(folder):
                if args.do_train:
                    config.save_pretrained(folder)
                    self.folder.write(CARD_NAME, str(model_card(config, args.hub_model_id or folder.resolve().name)))
                output.finish(self.folder, self.results, args.do_train, self.source)
        if args.push_to_hub:
            try:
                push_model(self.model, self.processor, args, "End of training" if args.do_train else "Upload the model")
            except JobError as error:
                source = folder if args.do_train else self.arguments.model.model_name_or_path
                retry = f"--model_name_or_path {source} --push_to_hub --hub_model_id {args.hub_model_id}"
                raise JobError(f"{error}\nThe model is whole in {source}. To try again, use: {retry}") from error


def score_file(arguments: Arguments, splits: Splits) -> dict[str, Any]:
    """Score `--predictions_file` against the one test split."""
    if len(splits.tests) != 1:
        raise InputError(f"--predictions_file needs one test split, not {len(splits.tests)}: give it as --test_file.")
    [(split, conversations)] = splits.tests.items()
    predictions = read_predictions(str(arguments.data.predictions_file), conversations)
    folder, history = OutputFolder(arguments.training.output_dir), history_of(predictions)
    results = {"history": arguments.chosen.get("history", history) if history == UNSTATED_HISTORY else history}
    with output.alone_in(folder.path):
        source = output.source_of(str(arguments.data.predictions_file))
        output.check_may_score(folder, source, arguments.training.overwrite_output_dir)
        scores = {"data": splits.names[split], **score_predictions(conversations, predictions)}
        results |= as_results({split: scores})
        with saving(folder.path):
            output.finish(folder, results, trained=False, source=source)
    return results


def splits_to_score(arguments: Arguments, splits: Splits) -> dict[str, Dataset]:
    args = arguments.training
    if args.do_eval and not splits.validations:
        raise InputError("--do_eval needs a validation split: add --validation_file.")
    if args.do_predict and not splits.tests:
        raise InputError("--do_predict needs a test split: add --test_file.")
    return (splits.validations if args.do_eval else {}) | (splits.tests if args.do_predict else {})


def check_training_data(arguments: Arguments, splits: Splits) -> None:
    args = arguments.training
    if splits.train is None:
        raise InputError("There is nothing to train on: add --train_file or --dataset_name.")
    if not splits.validations and (flag := _flag_that_validates(args)):
        raise InputError(f"{flag} needs a validation split: add --validation_file.")
    if metric := args.deciding_metric:
        check_choice("--metric_for_best_model", metric, ("loss", *METRICS))

    judged_by = METRICS[metric].label if metric in METRICS else "gold"
    needs = [("train", splits.train, "gold", "the selector learns from")]
    needs += [(name, rows, judged_by, "chooses the best checkpoint") for name, rows in splits.validations.items()]
    if args.initiative_weight:
        needs.append(("train", splits.train, "initiative", "--initiative_weight learns from"))
    if arguments.model.generator != "none" and not arguments.model.model_name_or_path:
        needs.append(("train", splits.train, "response", "the generator learns from (or use --generator none)"))
    for split, conversations, field, purpose in needs:
        if not has_field(conversations, field):
            raise InputError(f'{splits.names[split]}: no turn of the {split} split has "{field}", which {purpose}.')


def _flag_that_validates(args: MikeTrainingArguments) -> str | None:
    if args.lr_scheduler_type in SCHEDULES_THAT_VALIDATE:
        return f"--lr_scheduler_type {SchedulerType(args.lr_scheduler_type).value}"
    if args.save_strategy == "best":
        return "--save_strategy best"
    return "--eval_on_start" if args.eval_on_start else None
