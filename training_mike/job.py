"""The steps of one run of run_mike.py."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset

from modeling_mike import InputError, Prediction
from modeling_mike.model_card import METRIC_NAMES, Score, model_card
from training_mike import output
from training_mike.arguments import DATA_SOURCES, Arguments
from training_mike.building import build
from training_mike.data import Splits, has_field, load_splits
from training_mike.errors import JobError, saving
from training_mike.hub import create_repository, push_model
from training_mike.inference import predict_split
from training_mike.metrics import score_predictions
from training_mike.predictions import history_of, read_predictions, write_predictions
from training_mike.trainer import MikeTrainer
from training_mike.vectors import FrozenVectors

logger = logging.getLogger(__name__)


def run_job(arguments: Arguments) -> dict[str, Any]:
    """Do all that the arguments ask for, and return the contents of all_results.json."""
    job = Job(arguments, load_splits(arguments.data))
    job.train()
    job.evaluate()
    job.save()
    return job.results


class Job:
    """Checks its input and builds the model. A step that was not asked for does nothing."""

    def __init__(self, arguments: Arguments, splits: Splits) -> None:
        self.arguments, self.splits = arguments, splits
        self.args: Any = arguments.training
        self.folder = Path(self.args.output_dir)
        self.results: dict[str, Any] = {}
        self.predictions: dict[str, list[Prediction]] = {}
        self.scores: list[Score] = []
        self.scored_splits = splits_to_score(arguments, splits)
        if self.args.do_train:
            check_training_data(arguments, splits)
            # The data counts by its contents, wherever it lies.
            contents = {"train": splits.train, **splits.validations}
            self.settings = {k: v for k, v in output.decisive(arguments.chosen).items() if k not in DATA_SOURCES}
            self.settings |= {f"the {name} data": rows._fingerprint for name, rows in contents.items() if rows}
            allowed = self.args.overwrite_output_dir or bool(self.args.resume_from_checkpoint)
            self.resumes = output.check_may_train(self.folder, self.settings, allowed)
        if self.args.push_to_hub:
            self.args.hub_model_id = create_repository(self.args)
        self.model, self.processor = build(arguments)
        self.vectors = None
        if self.model.config.freeze_encoder:
            self.vectors = FrozenVectors(self.model, self.processor, self.args.vector_cache_dir)

    def train(self) -> None:
        args, config, validation = self.args, self.model.config, self.splits.validation
        if not args.do_train:
            return
        with args.main_process_first(local=False):
            if args.should_save and not self.resumes:
                with saving(self.folder):
                    output.begin_training(self.folder, self.settings, bool(args.resume_from_checkpoint))
        config.update({"recipe": self.arguments.recipe, "trained_on": self.splits.names["train"], "scores": None})
        unvalidated = {"eval_strategy": "no", "load_best_model_at_end": False}
        in_stages = args.generator_epochs is not None
        train = self.splits.train
        make_trainer = partial(MikeTrainer, processor=self.processor, train_dataset=train, vectors=self.vectors)

        first = args if validation else replace(args, **unvalidated)
        trainer = make_trainer(self.model, first, eval_dataset=validation, stage="selector" if in_stages else "joint")
        trainer.train(args.resume_from_checkpoint or True)
        trainer.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)  # or each stage would add an autocast
        if trainer.state.best_metric is not None:
            self.results[f"best_validation_{args.metric_for_best_model}"] = trainer.state.best_metric

        if args.generator_epochs and self.model.generator:
            logger.info("Training the generator")
            second = replace(
                args,
                **unvalidated,
                output_dir=str(self.folder / output.GENERATOR_STAGE_NAME),
                num_train_epochs=args.generator_epochs,
                per_device_train_batch_size=args.generator_batch_size or args.per_device_train_batch_size,
                save_strategy="no" if args.save_strategy == "no" else "steps",
                # This stage can be shorter than an epoch, and still the longer of the two.
                save_steps=args.save_steps if args.save_strategy == "steps" else 0.25,
            )
            make_trainer(self.model, second, stage="generator").train(resume_from_checkpoint=True)
        self.write_model()

    def evaluate(self) -> None:
        args = self.args
        self.results |= {"recipe": self.model.config.recipe, "history": args.history}
        if args.from_gold:
            self.results["replies_from"] = "the gold sentence"
        for split, conversations in self.scored_splits.items():
            logger.info("Predicting the %s split, with %s history", split, args.history)
            if self.vectors and self.vectors.folder:
                self.vectors.fill(conversations, args.disable_tqdm or args.process_index > 0)
            options = {"history": args.history, "generate": args.generate, "from_gold": args.from_gold}
            predictions = predict_split(self.model, self.processor, conversations, args, self.vectors, **options)
            if not args.should_save:
                continue
            self.predictions[split] = predictions
            only_test = list(self.splits.tests) == [split]
            path = self.folder / ("predictions.jsonl" if only_test else f"predictions_{split}.jsonl")
            with saving(path):
                # An earlier job's scores must not stand beside these predictions.
                (self.folder / output.RESULTS_NAME).unlink(missing_ok=True)
                write_predictions(path, predictions)
            scores, data = score_predictions(conversations, predictions), self.splits.names[split]
            if args.from_gold:
                scores.pop("grounding", None)  # It compares a reply with the pick, which these did not come from.
            self.results |= {f"{split}_{name}": value for name, value in {"data": data, **scores}.items()}
            for metric in [] if args.from_gold else [name for name in METRIC_NAMES if name in scores]:
                self.scores.append(Score(data, split, args.history, metric, float(scores[metric])))

    def save(self) -> None:
        args, config = self.args, self.model.config
        if self.scores:
            config.scores = [score._asdict() for score in self.scores]
        if args.should_save and (args.do_train or self.scored_splits):
            with saving(self.folder):
                if args.do_train:
                    config.save_pretrained(self.folder)
                    model_card(config, args.hub_model_id or str(self.folder)).save(self.folder / "README.md")
                output.finish(self.folder, self.results, args.do_train)
        if args.push_to_hub:
            try:
                push_model(self.model, self.processor, args, "End of training" if args.do_train else "Upload the model")
            except JobError as error:
                source = self.folder if args.do_train else self.arguments.model.model_name_or_path
                retry = f"--model_name_or_path {source} --push_to_hub --hub_model_id {args.hub_model_id}"
                raise JobError(f"{error}\nThe model is whole in {source}. To try again, use: {retry}") from error

    def write_model(self) -> None:
        if self.args.should_save:
            with saving(self.folder):
                self.model.save_pretrained(self.folder)
                self.processor.save_pretrained(self.folder)


def score_file(arguments: Arguments, splits: Splits) -> dict[str, Any]:
    """Score `--predictions_file` against the one test split."""
    if len(splits.tests) != 1:
        raise InputError(f"--predictions_file needs one test split, not {len(splits.tests)}: give it as --test_file.")
    [(split, conversations)] = splits.tests.items()
    predictions = read_predictions(str(arguments.data.predictions_file), conversations)
    history = history_of(predictions)
    scores = {"data": splits.names[split], **score_predictions(conversations, predictions)}
    results = {"history": arguments.chosen.get("history", history) if history == "unstated" else history}
    results |= {f"{split}_{name}": value for name, value in scores.items()}
    with saving(arguments.training.output_dir):
        output.finish(Path(arguments.training.output_dir), results, trained=False)
    return results


def splits_to_score(arguments: Arguments, splits: Splits) -> dict[str, Dataset]:
    args = arguments.training
    if args.do_eval and not splits.validations:
        raise InputError("--do_eval needs a validation split: add --validation_file.")
    if args.do_predict and not splits.tests:
        raise InputError("--do_predict needs a test split: add --test_file.")
    return (splits.validations if args.do_eval else {}) | (splits.tests if args.do_predict else {})


def check_training_data(arguments: Arguments, splits: Splits) -> None:
    if splits.train is None:
        raise InputError("There is nothing to train on: add --train_file or --dataset_name.")
    needs = [("train", splits.train, "gold", "the selector learns from")]
    needs += [(name, rows, "gold", "chooses the best checkpoint") for name, rows in splits.validations.items()]
    if arguments.training.initiative_weight:
        needs.append(("train", splits.train, "initiative", "--initiative_weight learns from"))
    if arguments.model.generator != "none" and not arguments.model.model_name_or_path:
        needs.append(("train", splits.train, "response", "the generator learns from (or use --generator none)"))
    for split, conversations, field, purpose in needs:
        if not has_field(conversations, field):
            raise InputError(f'{splits.names[split]}: no turn of the {split} split has "{field}", which {purpose}.')
