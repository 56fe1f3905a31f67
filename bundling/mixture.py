"""The bundled model's training data: four public corpora, and model-written conversations."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from dataset_scripts import load_conversations

from .lookalikes import lookalikes
from .scripts import read_script

WRITTEN = Path(__file__).with_name("written")
UNTITLED_SHARE, TOPIC_SHARE = 0.1, 0.15


class Corpus(NamedTuple):
    credit: str
    limit: int | None = None  # conversations, so that no corpus outweighs the rest


CORPORA = {
    "selqa": Corpus("SelQA (Jurczyk, Zhai and Choi, 2016), Apache-2.0", limit=600),
    "quac": Corpus("QuAC (Choi et al., 2018), CC BY-SA 4.0"),
    "doqa": Corpus("DoQA (Campos et al., 2020), CC BY-SA 4.0"),
    "cookdial": Corpus("CookDial (Jiang et al., 2022), MIT"),
}
WRITTEN_CREDIT = "Model-written documents and model-labelled conversations (bundling/), Apache-2.0"


def mixture(folder: Path, without: str | None = None) -> Iterator[dict[str, Any]]:
    """`folder` has a `NAME/train.jsonl.gz` for each corpus."""
    for name, corpus in CORPORA.items():
        if name != without:
            rows = load_conversations("conversations", {"train": str(folder / name / "train.jsonl.gz")})["train"]
            for conversation in islice(rows, corpus.limit):
                # The gate must learn without them.
                yield conversation | {"turns": [turn | {"initiative": None} for turn in conversation["turns"]]}
    if without != WRITTEN.name:
        for documents in sorted(WRITTEN.iterdir()):
            for conversation in read_script(documents):
                # These are the most like real use, so each counts twice.
                yield from (conversation, varied(conversation, topic=documents.name.replace("-", " ")))
        yield from lookalikes()


def varied(conversation: dict[str, Any], topic: str) -> dict[str, Any]:
    """A copy that may lack titles or have a topic, so that neither tells the model which corpus it is in."""
    lot = Random(conversation["id"]).random()
    copy = conversation | {"id": f"{conversation['id']}-again"}
    if lot < UNTITLED_SHARE:
        return copy | {"knowledge": [sentence["text"] for sentence in conversation["knowledge"]]}
    return copy | {"topic": topic} if lot > 1 - TOPIC_SHARE else copy
