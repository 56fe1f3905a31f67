"""What a visitor pasted and uploaded, as sentences."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..documents import DocumentError, Sentence, read_documents, split_text

MAX_SENTENCES = 20_000  # Other visitors wait while they are encoded.
PASTED = "Pasted text"


def read_inputs(pasted: str, uploads: Sequence[str], topic: str) -> list[Sentence]:
    sentences = _read_uploads(uploads) if uploads else []
    taken = {sentence["title"] for sentence in sentences}
    for sentence in split_text(pasted, topic or PASTED, PASTED):
        if sentence["title"] in taken:
            sentence["title"] += " (pasted)"
        sentences.append(sentence)
    if len(sentences) > MAX_SENTENCES:
        raise DocumentError(
            f"That is {len(sentences):,} sentences, and the page takes {MAX_SENTENCES:,}. "
            "Give larger collections to `mike demo --knowledge`."
        )
    return sentences


def _read_uploads(uploads: Sequence[str]) -> list[Sentence]:
    """Read copies in one folder, so that the server's paths show in no title, source or message."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "uploads")
        folder.mkdir()
        copies: list[Path] = []
        for number, upload in enumerate(map(Path, uploads), start=1):
            copy = folder / upload.name
            copies.append(copy.with_stem(f"{copy.stem} ({number})") if copy in copies else copy)
            shutil.copyfile(upload, copies[-1])
        try:
            sentences = read_documents(copies)
        except DocumentError as error:
            raise DocumentError(str(error).replace(f"{folder}{os.sep}", "")) from None
    return [{**sentence, "source": Path(sentence["source"]).name} for sentence in sentences]
