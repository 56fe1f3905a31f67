"""Rehearse the `wow` and `wow-plus` recipes on a generated corpus of the official size, with tiny models.

    python benchmarks/wow_rehearsal.py [--share 0.05]

Each recipe loads the corpus, takes two steps, validates and saves. The encoder has no layers, which leaves our own
overhead, but it has BERT-base's width, so that its vectors take their real memory. Needs Linux, and 5 GB of disk.
"""

import argparse
import os
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import in_own_process, peak_gigabytes
from torch.optim.optimizer import register_optimizer_step_post_hook
from transformers import BertConfig, BertModel, BertTokenizer, T5Config, T5ForConditionalGeneration
from wow_corpus import SUFFIXES, Corpus, vocabulary

import run_mike
from training_mike.data import load_splits
from training_mike.settings import DataArguments

MEMORY_BUDGET_GB = 8
RECIPES = ("wow", "wow-plus")
BRIEFLY = "--do_train --max_steps 2 --bf16 false --disable_tqdm true --use_cpu"


def prepare(folder: Path, share: float) -> None:
    Corpus(share).write(folder)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *(f"##{s}" for s in SUFFIXES if s), *vocabulary()]
    tokenizer = BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}, eos_token="[SEP]")
    encoder = BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=0))
    shape = {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 1, "num_heads": 2}
    generator = T5ForConditionalGeneration(T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **shape))
    for name, model in {"encoder": encoder, "generator": generator}.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)


def convert(folder: Path) -> tuple[str, float]:
    """What was measured, and the peak memory."""
    start = time.process_time()
    train = load_splits(DataArguments(dataset_name="wow", data_dir=str(folder), drop_last_wizard_turn=True)).train
    seconds, gigabytes = time.process_time() - start, sum(path.stat().st_size for path in folder.glob("*.json")) / 1e9
    assert train
    return f"{gigabytes:.2f} GB of JSON, {len(train):,} training conversations, in {seconds:.0f} s", peak_gigabytes()


def rehearse(folder: Path, recipe: str) -> tuple[str, float]:
    """What was measured, from the start of the process, and the peak memory."""
    step_times = []
    register_optimizer_step_post_hook(lambda *arguments: step_times.append(time.process_time()))
    paths = {"data_dir": folder, "encoder": folder / "encoder", "output_dir": folder / recipe}
    if recipe == "wow-plus":
        paths["generator"] = folder / "generator"
    run_mike.main(["--recipe", recipe, *BRIEFLY.split(), *(f"--{flag}={path}" for flag, path in paths.items())])
    return f"first step after {step_times[0]:.0f} s, all done after {time.process_time():.0f} s", peak_gigabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--share", type=float, default=1.0, help="of the official size")
    parser.add_argument("--recipes", nargs="*", choices=RECIPES, default=RECIPES)
    options = parser.parse_args()

    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["HF_DATASETS_CACHE"] = str(folder / "cache")  # for the processes below
        in_own_process(prepare, folder, options.share)
        jobs = {"conversion": partial(convert, folder)}
        jobs |= {recipe: partial(rehearse, folder, recipe) for recipe in options.recipes}
        peaks = []
        for name, job in jobs.items():
            measured, peak = in_own_process(job)
            print(f"{name}: {measured} of CPU time; peak memory {peak:.2f} GB", flush=True)
            peaks.append(peak)
    if max(peaks) > MEMORY_BUDGET_GB:
        sys.exit(f"Over the budget of {MEMORY_BUDGET_GB} GB.")


if __name__ == "__main__":
    main()
