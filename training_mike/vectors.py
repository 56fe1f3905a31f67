"""A frozen encoder's vectors: computed once, and kept on disk if the user wishes."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from tqdm.auto import tqdm

from modeling_mike import InputError, MikeModel, MikeProcessor, VectorCache
from modeling_mike.batch import Tokens
from modeling_mike.processing_mike import Conversation
from training_mike.files import write_atomically


class FrozenVectors(VectorCache):
    """Filled ahead of training, in a fixed order.

    A vector's last bits depend on the texts that it is encoded with, so filling on demand would give a resumed run
    other vectors than an unbroken one.
    """

    def __init__(self, model: MikeModel, processor: MikeProcessor, folder: str | None = None) -> None:
        super().__init__()
        self.model, self.processor = model, processor
        self.folder = Path(folder, model.encoder.fingerprint()[:16]) if folder else None
        for path in sorted(self.folder.glob("*.safetensors")) if self.folder else ():
            try:
                saved = load_file(path)
            except SafetensorError as error:
                raise InputError(f"{path}: damaged ({error}). Delete it, and it will be made again.") from None
            texts = (tuple(tokens.tolist()) for tokens in saved["tokens"].split(saved["lengths"].tolist()))
            self.store(zip(texts, saved["vectors"].to(model.device), strict=True))

    @torch.no_grad()
    def fill(self, conversations: Iterable[Conversation], quiet: bool = False) -> None:
        groups = (group for c in conversations for group in self.model.texts_to_encode(self.processor(c)))
        missing = list(dict.fromkeys(text for group in groups for text in group if text not in self.vectors))
        if not missing:
            return
        encoder = self.model.encoder.eval()
        chunks = tqdm(list(encoder.chunks(missing)), "Encoding texts", disable=quiet)
        fresh = {text: vector for c in chunks for text, vector in zip(c, encoder(c).vectors, strict=True)}
        self.store(fresh.items())
        if self.folder:
            self.write(self.folder, fresh)

    @staticmethod
    def write(folder: Path, vectors: dict[Tokens, torch.Tensor]) -> None:
        tokens = torch.tensor([token for text in vectors for token in text], dtype=torch.int32)
        lengths = torch.tensor([len(text) for text in vectors])
        content = save({"tokens": tokens, "lengths": lengths, "vectors": torch.stack(list(vectors.values())).cpu()})
        write_atomically(folder / f"{hashlib.sha256(tokens.numpy().data).hexdigest()[:16]}.safetensors", content)
