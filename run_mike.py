"""Train and evaluate MIKe. With no arguments, runs the quickstart; `--help` lists the flags.

accelerate launch run_mike.py --recipe mike-plus-cpu --train_file A --validation_file B --test_file C --output_dir D
"""

import sys
from collections.abc import Sequence

import baselines_mike  # noqa: F401  (enters the rivals for --selector)
from dataset_scripts import DataError
from modeling_mike import InputError
from training_mike import report
from training_mike.arguments import QUICKSTART, parse_arguments
from training_mike.data import load_splits
from training_mike.errors import JobError
from training_mike.job import Job, score_file


def run(argv: Sequence[str]) -> None:
    arguments = parse_arguments(argv)
    report.configure_logging(arguments.training)
    with arguments.training.main_process_first():
        splits = load_splits(arguments.data)
    if arguments.data.predictions_file:
        report.print_scores(score_file(arguments, splits))
        return

    job = Job(arguments, splits)
    job.train()
    job.evaluate()
    job.save()

    report.print_scores(job.results)
    if arguments.recipe == QUICKSTART and arguments.data.dataset_name == "sample" and "test" in job.predictions:
        report.print_conversation(splits.tests["test"][0], job.predictions["test"])
        report.print_next_steps(arguments.training.output_dir)


def main(argv: Sequence[str] | None = None) -> None:
    try:
        run(sys.argv[1:] if argv is None else argv)
    except (DataError, InputError, JobError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command resumes from the last whole checkpoint.")


if __name__ == "__main__":
    main()
