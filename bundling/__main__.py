"""Train the bundled model, and put it into the package. Run it again to resume.

python -m bundling --output_dir build-bundled
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chat_mike.retrieval.encoding import Encoder
from modeling_mike.saved_files import BUNDLED, save_bundle
from training_mike.arguments import Arguments, parse_arguments
from training_mike.building import build
from training_mike.trainer import MikeTrainer
from training_mike.vectors import FrozenVectors

from .mixture import CREDIT, Mixture, encode, mix, training_folders

RERANKER_STAGE = {
    "num_train_epochs": 1,
    "global_batch_size": 3,
    "learning_rate": 1e-3,
    "warmup_steps": 40,
    "weight_decay": 0,
    "save_strategy": "steps",
    "save_steps": 100,
    "logging_steps": 50,
}
SELECTORS_STAGE = {"num_train_epochs": 7, "learning_rate": 7e-3, "weight_decay": 0.7}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output_dir", type=Path, required=True, help="gets the documents, data and checkpoints")
    folder = parser.parse_args(argv).output_dir

    model, processor = build(stage_arguments(folder))
    encoder, vectors = Encoder(model, processor), FrozenVectors(model, processor)
    collections = encode(training_folders(folder / "manuals"), encoder, vectors)
    data = folder / "mixture.json"
    if not data.exists():
        data.write_text(json.dumps(mix(collections, encoder)))
    mixture = Mixture(*json.loads(data.read_text()))
    for share, conversations, name, settings in (
        (1.0, mixture.for_reranker, "reranker", RERANKER_STAGE),
        (0.0, mixture.for_selectors, "selectors", SELECTORS_STAGE),
    ):
        model.config.selector_settings["reranker_share"] = share
        args = stage_arguments(folder / name, **settings).training
        MikeTrainer(model, args, processor, conversations, vectors=vectors).train(resume_from_checkpoint=True)

    model.config.update({"recipe": BUNDLED, "trained_on": "model-written conversations", "data_credits": [CREDIT]})
    save_bundle(model, processor)


def stage_arguments(folder: Path, **settings: Any) -> Arguments:
    settings |= {"recipe": BUNDLED, "output_dir": folder, "eval_strategy": "no", "load_best_model_at_end": False}
    return parse_arguments(["--int8", *(f"--{name}={value}" for name, value in settings.items())])


if __name__ == "__main__":
    main()
