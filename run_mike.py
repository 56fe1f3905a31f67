"""Train and evaluate MIKe. With no arguments, runs the quickstart; `--help` lists the flags.

accelerate launch run_mike.py --recipe mike-plus-cpu --train_file A --validation_file B --test_file C --output_dir D
"""

import sys
from collections.abc import Sequence

from common_mike import UserError, escape_unencodable_output, printable
from modeling_mike import InputError
from training_mike import report
from training_mike.arguments import parse_arguments
from training_mike.job import run_job


def main(argv: Sequence[str] | None = None) -> None:
    escape_unencodable_output()
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        report.configure_logging(arguments.training)
        report.print_outcome(arguments, run_job(arguments))
    except (UserError, InputError, OSError) as error:
        sys.exit(printable(f"error: {error}"))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command resumes from the last whole checkpoint.")


if __name__ == "__main__":
    main()
