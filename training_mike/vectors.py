"""A frozen encoder's vectors: computed once, and kept on disk if the user wishes."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor
from tqdm.auto import tqdm

from common_mike import write_atomically
from dataset_scripts import pool_of
from modeling_mike import InputError, MikeModel, MikeProcessor, VectorCache
from modeling_mike.batch import Tokens, title_and_text
from modeling_mike.encoder import packed
from modeling_mike.processing_mike import Conversation

# Texts that are encoded, exchanged and written together: enough to sort into chunks of one length, and at most 50 MB
# of BERT-base's vectors.
ROUND_TEXTS = 16_384

EncodedChunk = tuple[list[Tokens], Tensor]  # texts, and their vectors as [texts, width]


class FrozenVectors(VectorCache):
    """This cache is filled ahead of training, in a fixed order.

    A vector's last bits depend on the texts that it is encoded with, so filling on demand would give a resumed run
    other vectors than an unbroken one.
    """

    def __init__(self, model: MikeModel, processor: MikeProcessor, folder: str | Path | None = None) -> None:
        super().__init__()
        self.model, self.processor = model, processor
        self.folder = Path(folder, model.encoder.fingerprint()[:16]) if folder else None
        for path in sorted(self.folder.glob("*.safetensors")) if self.folder else ():
            self.store_chunk(*read_vectors(path))

    def fill(self, conversations: Iterable[Conversation], quiet: bool = False) -> None:
        """Encode every text of the conversations. The processes share the work, so each must make the same call."""
        batches = map(self.processor, without_repeated_sentences(conversations))
        texts = (text for batch in batches for group in self.model.texts_to_encode(batch) for text in group)
        with tqdm(desc="Encoding", unit=" texts", unit_scale=True, disable=quiet) as progress:
            # Rounds are cut before the known texts are left out: processes may know different ones, and must still
            # meet equally often.
            while round_texts := list(islice(texts, ROUND_TEXTS)):
                own_chunks = self.encode_own_share([text for text in round_texts if packed(text) not in self.rows])
                if self.folder and own_chunks:
                    write_vectors(self.folder, own_chunks)
                for chunk, vectors in gather_object(own_chunks):
                    self.store_chunk(chunk, vectors)
                progress.update(len(round_texts))

    @torch.no_grad()
    def encode_own_share(self, texts: list[Tokens]) -> list[EncodedChunk]:
        """Encode this process's share. Whole chunks are dealt out, so the number of processes changes no vector."""
        encoder, state = self.model.encoder.eval(), PartialState()
        own = islice(encoder.chunks(texts), state.process_index, None, state.num_processes)
        return [(chunk, encoder(chunk).vectors.cpu()) for chunk in own]

    def store_chunk(self, texts: list[Tokens], vectors: Tensor) -> None:
        self.store(zip(texts, vectors.to(self.model.device), strict=True))


def without_repeated_sentences(conversations: Iterable[Conversation]) -> Iterator[Conversation]:
    """Yield the same texts, with each sentence only where it is first needed. A corpus repeats them."""
    seen: set[tuple[str, str]] = set()
    for conversation in conversations:
        knowledge, turns = conversation["knowledge"], conversation["turns"]
        needed = {index for turn in turns for index in (*pool_of(conversation, turn), *(turn.get("gold") or ()))}
        sentences = dict.fromkeys(title_and_text(knowledge[index]) for index in sorted(needed))
        new = [sentence for sentence in sentences if sentence not in seen]
        seen.update(new)
        emptied: list[dict[str, Any]] = [{**turn, "candidates": [], "gold": None} for turn in turns]
        emptied[0]["candidates"] = range(len(new))
        yield {**conversation, "knowledge": [{"title": title, "text": text} for title, text in new], "turns": emptied}


def read_vectors(path: Path) -> EncodedChunk:
    try:
        saved = load_file(path)
        return [tuple(text.tolist()) for text in saved["tokens"].split(saved["lengths"].tolist())], saved["vectors"]
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{path}: damaged ({error}). Delete it, and it will be made again.") from None


def write_vectors(folder: Path, chunks: list[EncodedChunk]) -> None:
    texts = [text for chunk, _ in chunks for text in chunk]
    tokens = torch.tensor([token for text in texts for token in text], dtype=torch.int32)
    lengths = torch.tensor([len(text) for text in texts])
    content = save({"tokens": tokens, "lengths": lengths, "vectors": torch.cat([vectors for _, vectors in chunks])})
    write_atomically(folder / f"{hashlib.sha256(tokens.numpy().data).hexdigest()[:16]}.safetensors", content)
