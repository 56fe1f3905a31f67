"""Time and peak memory of converting a Wizard of Wikipedia training file of the official size.

    python benchmarks/wow_conversion.py SAMPLE.json

The sample is a JSON list of dialogs in the official layout, repeated to fill the file. The run needs about
2 GB of temporary disk space, and Linux or macOS.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from dataset_scripts import load_conversations
from dataset_scripts.json_files import read_json_list
from dataset_scripts.wow import FILE_NAMES

TRAINING_CONVERSATIONS = 18_430
MEMORY_BUDGET_GB = 4


def write_repeated(path: Path, dialogs: list[str], count: int) -> None:
    """Write one dialog at a time, so that building the file adds nothing to the peak."""
    with path.open("w", encoding="utf-8") as file:
        for position, dialog in enumerate(islice(cycle(dialogs), count)):
            file.write(("," if position else "[") + dialog)
        file.write("]")


def peak_memory_gb() -> float:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sample", type=Path)
    dialogs = [json.dumps(dialog) for _, dialog in read_json_list(parser.parse_args().sample)]

    with tempfile.TemporaryDirectory() as folder:
        for split, name in FILE_NAMES.items():
            write_repeated(Path(folder, name), dialogs, TRAINING_CONVERSATIONS if split == "train" else 1)
        file_gb = Path(folder, FILE_NAMES["train"]).stat().st_size / 1e9
        start, cpu_start = time.perf_counter(), time.process_time()
        train = load_conversations("wow", data_dir=folder, cache_dir=Path(folder, "cache"))["train"]
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start

    print(f"{len(train):,} conversations: {file_gb:.2f} GB of JSON to {train.dataset_size / 1e9:.2f} GB of Arrow")
    print(f"{seconds:.0f} s ({cpu_seconds:.0f} s of CPU time), peak memory {peak_memory_gb():.2f} GB")
    if peak_memory_gb() >= MEMORY_BUDGET_GB:
        sys.exit(f"Over the budget of {MEMORY_BUDGET_GB} GB.")


if __name__ == "__main__":
    main()
