"""Time and memory at ten times the usual pool, turns and training set.

    python benchmarks/scaling.py

The encoder is the smallest BERT, so that any overhead of ours shows. Every sentence is distinct.
"""

import argparse
import multiprocessing
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from datasets import Dataset
from measuring import in_own_process, peak_gigabytes, timed
from transformers.utils.logging import disable_progress_bar, set_verbosity_error

from modeling_mike import MikeModel, MikeProcessor
from training_mike.inference import predict_split
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer

USUAL = {"pool": 70, "turns": 5, "conversations": 4}
WORDS = ["river", "stone", "winter", "market", "engine", "garden", "letter", "island", "music", "paper", "bridge"]


def conversation(number: int, pool: int, turns: int) -> dict[str, Any]:
    """Each turn brings a pool of its own, so the work is proportional to every one of the three sizes."""
    random = Random(number)

    def text() -> str:
        return " ".join(random.choices(WORDS, k=16))

    knowledge = [{"title": f"Part {row // 7}", "text": text()} for row in range(pool * turns)]
    pools = [list(range(turn * pool, (turn + 1) * pool)) for turn in range(turns)]
    exchanges = [{"utterance": text(), "response": text(), "candidates": rows, "gold": rows[:1]} for rows in pools]
    return {"id": str(number), "knowledge": knowledge, "turns": exchanges}


def measure(encoder: str, selector: str, pool: int, turns: int, conversations: int) -> list[float]:
    """Seconds to train for an epoch, seconds to select with predicted history, and the gigabytes that both add."""
    set_verbosity_error()
    disable_progress_bar()
    model = MikeModel.from_parts(encoder, selector_type=selector, generator_type="none", freeze_encoder=True)
    processor = MikeProcessor.from_parts(encoder, titles_apart=model.selector.titles_apart)
    data = Dataset.from_list([conversation(number, pool, turns) for number in range(conversations)])
    with TemporaryDirectory() as folder:
        args = MikeTrainingArguments(
            folder, num_train_epochs=1, save_strategy="no", train_pool_size=1000, disable_tqdm=True
        )
        trainer = MikeTrainer(model, args, processor, data)
        before = peak_gigabytes()
        training, _ = timed(trainer.train)
    selecting, _ = timed(lambda: predict_split(model, processor, data, args, history="predicted"))
    return [training, selecting, peak_gigabytes() - before]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--encoder", default="google/bert_uncased_L-2_H-128_A-2")
    encoder = parser.parse_args().encoder
    multiprocessing.set_forkserver_preload(["training_mike.trainer"])
    rows = ["| Selector | Size | Training, s | Selecting, s | Added memory, GB |", "|---|---|---|---|---|"]
    for selector in ("mike", "mike_plus"):
        usual = in_own_process(measure, encoder, selector, *USUAL.values())
        rows.append(f"| {selector} | usual | {' | '.join(f'{value:.2f}' for value in usual)} |")
        for name, size in USUAL.items():
            larger = in_own_process(measure, encoder, selector, *(USUAL | {name: 10 * size}).values())
            cells = [f"{value:.2f} ({value / base:.1f}×)" for value, base in zip(larger, usual, strict=True)]
            rows.append(f"| {selector} | {name} {10 * size} | {' | '.join(cells)} |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
