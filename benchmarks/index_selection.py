"""Time of one turn's selection with 100 sentences indexed and with 100,000, and the peak memory.

    python benchmarks/index_selection.py CHECKPOINT

The sentences are random words and their vectors are synthetic, which spares the encoding: a scan takes the same
time whatever the vectors hold. Each turn has a new utterance, and is timed from its text to the ranked candidates,
without a reply. The run needs Linux or macOS.
"""

import argparse
import random
import resource
import statistics
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

import torch

import baselines_mike  # noqa: F401
from chat_mike.commands.loading import load_pipeline
from chat_mike.index import Document, Index
from chat_mike.index_file import load_index, save_index
from chat_mike.session import Session
from modeling_mike import KnowledgeGroundedChatPipeline

SIZES = (100, 100_000)
DOCUMENT_SENTENCES = 20
CONVERSATIONS = 6  # the first warms up, and is not counted
TURNS = 10
MAX_RATIO = 3
MEMORY_BUDGET_GB = 2


def phrase(words: list[str], length: int) -> str:
    return " ".join(random.choices(words, k=length))


def synthetic_index(size: int, words: list[str], chat: KnowledgeGroundedChatPipeline, file: Path) -> Index:
    """Saved and loaded again, as `mike chat` would get it."""
    documents = [
        Document(f"{phrase(words, 2)} {number}", "synthetic", [phrase(words, 20) for _ in range(DOCUMENT_SENTENCES)])
        for number in range(size // DOCUMENT_SENTENCES)
    ]
    width = chat.model.config.width
    save_index(Index(documents, torch.randn(size, width).div_(width**0.5)), file, chat)
    return load_index(file, chat)


def time_turns(session: Session, words: list[str]) -> list[float]:
    seconds = []
    for _ in range(TURNS):
        utterance = phrase(words, 12)
        start = time.perf_counter()
        session.answer(utterance, generate=False)
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint")
    chat = load_pipeline(parser.parse_args().checkpoint)
    random.seed(0)
    torch.manual_seed(0)
    words = sorted(word for word in chat.processor.tokenizer.get_vocab() if word.isascii() and word.isalpha())

    with tempfile.TemporaryDirectory() as folder:
        indexes = {size: synthetic_index(size, words, chat, Path(folder, str(size))) for size in SIZES}
        # The sizes take turns, so that a change in the machine's load falls on both.
        rounds = [[time_turns(Session(chat, indexes[size]), words) for size in SIZES] for _ in range(CONVERSATIONS)]
    small, large = (statistics.median(chain(*times)) for times in zip(*rounds[1:], strict=True))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9

    print(f"Median of {(CONVERSATIONS - 1) * TURNS} turns on {chat.device}, with synthetic sentences and vectors:")
    print(f"{SIZES[0]:,} sentences: {small * 1000:.1f} ms; {SIZES[1]:,} sentences: {large * 1000:.1f} ms")
    print(f"ratio {large / small:.2f}, peak memory {peak_gb:.2f} GB")
    if large > MAX_RATIO * small or peak_gb >= MEMORY_BUDGET_GB:
        sys.exit(f"Over the budget of {MAX_RATIO} times as long, within {MEMORY_BUDGET_GB} GB.")


if __name__ == "__main__":
    main()
