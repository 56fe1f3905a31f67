"""Time of one turn with 100 pieces indexed and with 100,000, the time to open each index, and the peak memory.

    python benchmarks/index_selection.py [MODEL]

The pieces are random words, of which a few are common, and their vectors are synthetic, which spares the encoding:
a scan takes the same time whatever the vectors hold. Each turn has a new utterance, and is timed in CPU seconds from
its text to the reply. The run needs Linux or macOS.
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
from torch.nn.functional import normalize

from chat_mike import Assistant
from chat_mike.documents import Piece, Reading
from chat_mike.retrieval.encoding import Encoder
from chat_mike.retrieval.index import Collection
from chat_mike.retrieval.index_file import save_index
from chat_mike.retrieval.words import Postings
from chat_mike.session import Session

SIZES = (100, 100_000)
SECTION_PIECES = 20
CONVERSATIONS = 6  # the first warms up, and is not counted
TURNS = 10
MAX_RATIO = 3
MEMORY_BUDGET_GB = 2


def phrase(words: list[str], length: int) -> str:
    """As in real text, a word's frequency falls with its rank."""
    return " ".join(words[int(len(words) ** random.random()) - 1] for _ in range(length))


def save_synthetic_index(size: int, words: list[str], encoder: Encoder, file: Path) -> None:
    titles = [f"{phrase(words, 2)} {number}" for number in range(size // SECTION_PIECES)]
    pieces = [
        Piece(title=title, text=phrase(words, 20), source="synthetic")
        for title in titles
        for _ in range(SECTION_PIECES)
    ]
    vectors, title_vectors = (normalize(torch.randn(len(texts), encoder.width)) for texts in (pieces, titles))
    postings = Postings.build(piece["text"] for piece in pieces)
    save_index(Collection(Reading(pieces, []), vectors, title_vectors, postings), file, encoder)


def time_turns(session: Session, words: list[str]) -> list[float]:
    seconds = []
    for _ in range(TURNS):
        utterance = phrase(words, 12)
        start = time.process_time()
        session.answer(utterance)
        seconds.append(time.process_time() - start)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?")
    empty = Assistant(model=parser.parse_args().model)
    chat = empty.chat
    random.seed(0)
    torch.manual_seed(0)
    words = sorted(word for word in chat.processor.tokenizer.get_vocab() if word.isascii() and word.isalpha())

    with tempfile.TemporaryDirectory() as folder:
        assistants = []
        for size in SIZES:
            file = Path(folder, str(size))
            save_synthetic_index(size, words, empty.encoder, file)
            start = time.process_time()
            assistants.append(empty.extended(file))
            print(f"{size:,} pieces open in {time.process_time() - start:.2f} s")
        # The sizes take turns, so that a change in the machine's load falls on both.
        rounds = [[time_turns(Session(each), words) for each in assistants] for _ in range(CONVERSATIONS)]
    small, large = (statistics.median(chain(*times)) for times in zip(*rounds[1:], strict=True))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9

    print(f"Median of {(CONVERSATIONS - 1) * TURNS} turns on {chat.device}, with synthetic pieces and vectors:")
    print(f"{SIZES[0]:,} pieces: {small * 1000:.1f} ms; {SIZES[1]:,} pieces: {large * 1000:.1f} ms")
    print(f"ratio {large / small:.2f}, peak memory {peak_gb:.2f} GB")
    if large > MAX_RATIO * small or peak_gb >= MEMORY_BUDGET_GB:
        sys.exit(f"Over the budget of {MAX_RATIO} times as long, within {MEMORY_BUDGET_GB} GB.")


if __name__ == "__main__":
    main()
