"""Uploading a checkpoint to the Hub."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from transformers import PreTrainedModel

from .model_card import CARD_NAME, model_card
from .processing_mike import MikeProcessor

# Left in place, an earlier push's single file would be loaded instead of the new shards.
WEIGHT_FILES = ["model.safetensors", "model.safetensors.index.json", "model-*-of-*.safetensors"]


def publish(
    model: PreTrainedModel,
    processor: MikeProcessor,
    repo_id: str,
    private: bool | None,
    token: str | bool | None,
    revision: str | None = None,
    tags: str | Sequence[str] | None = None,
    max_shard_size: int | str | None = None,
    **commit: Any,
) -> CommitInfo:
    hub = HfApi(token=token)
    repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision and not hub.revision_exists(repo_id, revision):
        hub.create_branch(repo_id, branch=revision, exist_ok=True)
    tags = [*(model.model_tags or ()), *([tags] if isinstance(tags, str) else tags or ())]
    with TemporaryDirectory() as folder:
        model.save_pretrained(folder, **({"max_shard_size": max_shard_size} if max_shard_size else {}))
        processor.save_pretrained(folder)
        model_card(model.config, repo_id, tags).save(Path(folder, CARD_NAME))
        commit = {"delete_patterns": WEIGHT_FILES, **commit}
        return hub.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, **commit)
