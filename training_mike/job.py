"""The steps of one run of run_mike.py."""

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import get_token
from transformers import SchedulerType
from transformers.utils import SAFE_WEIGHTS_NAME

from common_mike import printable
from modeling_mike import InputError
from modeling_mike.configuration_mike import check_choice
from modeling_mike.hub import CARD_NAME, METRIC_NAMES, Score, model_card
from modeling_mike.loading import load_config
from training_mike.arguments import DATA_SOURCES, Arguments, decisive, revision_to_load
from training_mike.building import build
from training_mike.data import Splits, load_splits
from training_mike.errors import explained, saving
from training_mike.hub import create_repository, push_model
from training_mike.inference import Inference
from training_mike.metrics import score_predictions
from training_mike.metrics.catalogue import METRICS, as_results
from training_mike.output import RESULTS_NAME, RunFolder, predictions_name, source_of
from training_mike.own_parts import own_code
from training_mike.ownership import save_model
from training_mike.predictions import UNSTATED_HISTORY, as_json_lines, history_of, read_predictions
from training_mike.settings import SCHEDULES_THAT_VALIDATE
from training_mike.trainer import MikeTrainer
from training_mike.vectors import FrozenVectors

logger = logging.getLogger(__name__)


def run_job(arguments: Arguments) -> dict[str, Any]:
    """Do all that the arguments ask for, and return the contents of all_results.json."""
    args = arguments.training
    if args.push_to_hub and not (args.hub_token or get_token()):
        raise InputError("--push_to_hub needs a token. Run `hf auth login`, or set HF_TOKEN.")
    with args.main_process_first():
        splits = load_splits(arguments.data)
    if arguments.data.predictions_file:
        return score_file(arguments, splits)
    check_data(arguments, splits)
    job = Job(arguments, splits)
    with job.folder.locked() if job.writes and args.process_index == 0 else nullcontext():
        job.prepare()
        if args.do_train:
            job.train()
        job.evaluate()
        if job.writes:
            job.save()
    if args.push_to_hub:
        job.push()
    return job.results


class Job:
    """Every process takes each step, and only one of them `writes`."""

    def __init__(self, arguments: Arguments, splits: Splits) -> None:
        self.arguments, self.splits = arguments, splits
        self.args: Any = arguments.training
        self.scored = (splits.validations if self.args.do_eval else {}) | (splits.tests if self.args.do_predict else {})
        self.folder = RunFolder(self.args.output_dir)
        self.writes = self.args.should_save and bool(self.args.do_train or self.scored)
        self.results: dict[str, Any] = {}

    @property
    def settings(self) -> dict[str, Any]:
        """Collect all that the trained weights depend on. The data counts by its contents, wherever it lies."""
        data = {f"the {name} data": rows._fingerprint for name, rows in self.splits.learnt_from.items()}
        model, chosen = self.arguments.model, self.arguments.chosen
        start = load_config(model.model_name_or_path, revision_to_load(chosen)) if model.model_name_or_path else None
        parts = (start.selector_type, start.generator_type) if start else (model.selector, model.generator)
        return decisive(chosen, DATA_SOURCES) | own_code(*parts) | data

    def prepare(self) -> None:
        """Build the model, and before any work, check that the output folder and the Hub can take what it makes."""
        args, checkpoint = self.args, str(self.arguments.model.model_name_or_path)
        self.source = None if args.do_train else source_of(checkpoint, revision_to_load(self.arguments.chosen))
        if self.writes:
            self.folder.check([RESULTS_NAME, *(predictions_name(split, self.splits.tests) for split in self.scored)])
            if self.source:
                self.folder.check_may_score(self.source, args.overwrite_output_dir)
            else:
                self.folder.check_may_train(self.settings, args.overwrite_output_dir or args.resume_from_checkpoint)
        if args.push_to_hub:
            args.hub_model_id = create_repository(args)
        self.model, self.processor = build(self.arguments)
        if self.writes and args.do_train:
            # The names of a model's files depend on its parts, so save it, without its weights, to learn them.
            with TemporaryDirectory() as scratch, saving(scratch):
                names = save_model(Path(scratch), self.model, self.processor, state_dict={})
            self.folder.check([*names, SAFE_WEIGHTS_NAME])
        # The same weights give other vectors in int8.
        cache = args.vector_cache_dir and Path(args.vector_cache_dir, "int8" if self.arguments.model.int8 else "")
        self.vectors = FrozenVectors(self.model, self.processor, cache) if self.model.config.freeze_encoder else None

    def train(self) -> None:
        validation = self.splits.validation
        args = self.args if validation else replace(self.args, eval_strategy="no", load_best_model_at_end=False)
        trainer = MikeTrainer(self.model, args, self.processor, self.splits.train, validation, vectors=self.vectors)
        self.model.config.update({"recipe": self.arguments.recipe, "trained_on": self.splits.public_name("train")})
        with args.main_process_first(local=False):
            if self.writes:
                self.folder.begin_training(self.settings, keep_checkpoints=bool(args.resume_from_checkpoint))
        logger.info("Training on %d conversations an update", args.global_batch_size or args.batch_slots)
        trainer.train(args.resume_from_checkpoint or True)
        trainer.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # or perplexity would be under autocast
        self.results |= {f"best_validation_{name}": value for name, value in trainer.best_scores.items()}
        if self.writes:
            self.folder.write_model(self.model, self.processor)

    def evaluate(self) -> None:
        args, by_split, for_card = self.args, {}, []
        self.results |= {"recipe": self.model.config.recipe, "history": args.history}
        if args.from_gold:
            self.results["replies_from"] = "the gold sentence"
        if self.arguments.model.int8:
            self.results["precision"] = "int8"
        for split, conversations in self.scored.items():
            logger.info("Predicting the %s split, with %s history", printable(split), args.history)
            if self.vectors and self.vectors.folder and not args.half_precision_in_evaluation:
                self.vectors.fill(conversations, args.quiet)
            predictions, scores = Inference(self.model, self.processor, args, self.vectors).score(conversations)
            if self.writes:
                self.folder.remove(RESULTS_NAME)  # An earlier job's scores must not stand beside these predictions.
                self.folder.write(predictions_name(split, self.splits.tests), as_json_lines(predictions))
            by_split[split], data = {"data": self.splits.names[split], **scores}, self.splits.public_name(split)
            for metric in filter(scores.__contains__, METRIC_NAMES):
                for_card.append(
                    Score(data, split, args.history, metric, scores[metric], scores[METRICS[metric].turns_key])
                )
        self.results |= as_results(by_split)
        if for_card and not args.from_gold:
            self.model.config.scores = [score._asdict() for score in for_card]

    def save(self) -> None:
        if self.args.do_train:
            with saving(self.folder.path):
                self.model.config.save_pretrained(self.folder.path)
            card = model_card(self.model.config, self.args.hub_model_id or self.folder.path.resolve().name)
            self.folder.write(CARD_NAME, str(card))
        self.folder.write_results(self.results, self.source)
        if self.args.do_train:
            self.folder.end_training()

    def push(self) -> None:
        args, message = self.args, "End of training" if self.args.do_train else "Upload the model"
        source = self.folder.path if args.do_train else self.arguments.model.model_name_or_path
        retry = f"To try again, use: --model_name_or_path {source} --push_to_hub --hub_model_id {args.hub_model_id}"
        with explained(f"Could not upload to {args.hub_model_id}", f"The model is whole in {source}. {retry}"):
            push_model(self.model, self.processor, args, commit_message=message)


def score_file(arguments: Arguments, splits: Splits) -> dict[str, Any]:
    """Score `--predictions_file` against the one test split."""
    if len(splits.tests) != 1:
        raise InputError(f"--predictions_file needs one test split, not {len(splits.tests)}: give it as --test_file.")
    [(split, conversations)], file = splits.tests.items(), str(arguments.data.predictions_file)
    predictions = read_predictions(file, conversations)
    folder, history = RunFolder(arguments.training.output_dir), history_of(predictions)
    results = {"history": arguments.chosen.get("history", history) if history == UNSTATED_HISTORY else history}
    with folder.locked():
        folder.check_may_score(source_of(file), arguments.training.overwrite_output_dir)
        results |= as_results({split: {"data": splits.names[split], **score_predictions(conversations, predictions)}})
        folder.write_results(results, source_of(file))
    return results


def check_data(arguments: Arguments, splits: Splits) -> None:
    """Refuse data that lacks a split or a label which the job needs."""
    args, metric = arguments.training, arguments.training.deciding_metric
    if args.do_train and splits.train is None:
        raise InputError("There is nothing to train on: add --train_file or --dataset_name.")
    if args.do_predict and not splits.tests:
        raise InputError("--do_predict needs a test split: add --test_file.")
    schedule = SchedulerType(args.lr_scheduler_type).value
    validating = {
        "--do_eval": args.do_eval,
        "--eval_on_start": args.do_train and args.eval_on_start,
        "--save_strategy best": args.do_train and args.save_strategy == "best",
        f"--lr_scheduler_type {schedule}": args.do_train and schedule in SCHEDULES_THAT_VALIDATE,
    }
    if not splits.validations and (flag := next(filter(validating.get, validating), None)):
        raise InputError(f"{flag} needs a validation split: add --validation_file.")
    if not args.do_train:
        return
    if metric:
        check_choice("--metric_for_best_model", metric, ("loss", *METRICS))

    judged_by = METRICS[metric].label if metric in METRICS else "gold"
    needs = [("train", "gold", "the selector learns from")]
    needs += [(split, judged_by, "chooses the best checkpoint") for split in splits.validations]
    if args.initiative_weight:
        needs.append(("train", "initiative", "--initiative_weight learns from"))
    if arguments.model.generator != "none" and not arguments.model.model_name_or_path:
        needs.append(("train", "response", "the generator learns from (or use --generator none)"))
    for split, field, purpose in needs:
        if all(turn[field] is None for turns in splits.rows[split]["turns"] for turn in turns):
            raise InputError(f'{splits.names[split]}: no turn of the {split} split has "{field}", which {purpose}.')
