"""Train the bundled model, and put it into the package. Run it again to resume.

    python -m bundling --output_dir build-bundled

Only the reranker's stage gains from a GPU. To run it elsewhere, copy the folder `mixture` there, and `reranker` back.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from transformers import set_seed

from modeling_mike import MikeConfig
from modeling_mike.reranker import Reranker
from modeling_mike.saved_files import BUNDLED, save_bundle
from modeling_mike.selector_passages import PassageSelector

from .reading import ADAPTERS, load_reranker, save_reranker, train_reranker
from .selecting import batches, train_selectors
from .stored import Store

STAGES = ["mixture", "reranker", "selectors"]
RECIPE = Path(__file__).parents[1] / "training_mike" / "recipes" / f"{BUNDLED}.yaml"
CREDITS = [
    "Model-written, model-labelled conversations over Debian's manuals and model-written documents, Apache-2.0",
    "CookDial's training split (Jiang et al., 2022), MIT",
]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output_dir", type=Path, required=True, help="gets the documents, data and checkpoints")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--cookdial", help="its archive or folder, if it is not to be downloaded")
    parser.add_argument("--share", type=float, default=1.0, help="of the data that the reranker learns from")
    args = parser.parse_args(argv)
    store, adapted = Store(args.output_dir), args.output_dir / "reranker"

    if args.stages != ["reranker"]:
        model, processor, mixer = _with_documents(args.output_dir)
    if "mixture" in args.stages:
        mixer.mix(args.cookdial)
    if "reranker" in args.stages and not (adapted / ADAPTERS).exists():
        set_seed(42)
        train_reranker(_untrained(), store, adapted, args.share)
    if "selectors" in args.stages:
        load_reranker(model.selector.reranker, adapted)
        vectors = mixer.vectors()
        data = [list(batches(model, processor, store.read(part), vectors)) for part in ("selectors", "validation")]
        save_reranker(model.selector.reranker, adapted)
        set_seed(42)  # again, so that a resumed run ends as a whole one does
        train_selectors(model.selector, *data)
        trained_on = "model-written conversations and CookDial"
        model.config.update(
            {"recipe": BUNDLED, "trained_on": trained_on, "data_credits": CREDITS, "license": "apache-2.0"}
        )
        save_bundle(model, processor)


def _untrained() -> Reranker:
    settings = PassageSelector.default_settings | yaml.safe_load(RECIPE.read_text("utf-8"))["selector_settings"]
    return Reranker(MikeConfig(selector_settings=settings))


def _with_documents(folder: Path) -> tuple[Any, ...]:
    """The reranker's stage does without these imports, so its machine needs only torch, transformers and accelerate."""
    from chat_mike.retrieval.encoding import Encoder
    from training_mike.arguments import parse_arguments
    from training_mike.building import build

    from .mixture import Mixer

    model, processor = build(parse_arguments(["--int8", "--use_cpu", f"--recipe={BUNDLED}", f"--output_dir={folder}"]))
    return model.eval(), processor, Mixer(folder, Encoder(model, processor))


if __name__ == "__main__":
    main()
