"""Train the bundled model, and put it into the package.

    python -m bundling CORPORA --output_dir build-bundled --int8

Further flags go to run_mike.py.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from modeling_mike.bundle import BUNDLED, save_bundle
from modeling_mike.loading import load_checkpoint
from training_mike.arguments import parse_arguments
from training_mike.job import run_job

from .mixture import CORPORA, WRITTEN, WRITTEN_CREDIT, mixture


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help=f"holds NAME/train.jsonl.gz for {', '.join(CORPORA)}")
    parser.add_argument("--output_dir", required=True, help="gets the model as an ordinary checkpoint")
    parser.add_argument("--without", choices=[*CORPORA, WRITTEN.name], help="leave out a corpus, and bundle nothing")
    args, flags = parser.parse_known_args(argv)

    with TemporaryDirectory() as scratch:
        data = Path(scratch, "mixture.jsonl")
        data.write_text("".join(json.dumps(each) + "\n" for each in mixture(args.corpora, args.without)))
        run_job(
            parse_arguments(["--recipe", BUNDLED, "--train_file", str(data), "--output_dir", args.output_dir, *flags])
        )
    if not args.without:
        model, processor = load_checkpoint(args.output_dir)
        model.config.trained_on = f"{', '.join(CORPORA)} and model-written conversations"
        model.config.data_credits = [*(corpus.credit for corpus in CORPORA.values()), WRITTEN_CREDIT]
        save_bundle(model, processor)


if __name__ == "__main__":
    main()
