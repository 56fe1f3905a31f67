"""Uploading a job's model."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from transformers import TrainerCallback, TrainerState, TrainingArguments

from modeling_mike import MikeModel, MikeProcessor
from training_mike.errors import explained

logger = logging.getLogger(__name__)


def repository_name(args: TrainingArguments) -> str:
    return args.hub_model_id or Path(args.output_dir).absolute().name


def create_repository(args: TrainingArguments) -> str:
    """Create the repository before any work, so that a bad token or name costs nothing, and return its full name."""
    with explained(f"Could not create {(name := repository_name(args))}"):
        return HfApi(token=args.hub_token).create_repo(name, private=args.hub_private_repo, exist_ok=True).repo_id


def push_model(
    model: MikeModel, processor: MikeProcessor, args: TrainingArguments, **options: Any
) -> CommitInfo | None:
    if args.process_index > 0:
        return None
    defaults = {"private": args.hub_private_repo, "token": args.hub_token, "revision": args.hub_revision}
    return model.push_to_hub(repository_name(args), processor, **defaults | options)


@dataclass
class PushCheckpoints(TrainerCallback):
    """Pushes the model with its code and processor, which `Trainer`'s own pushes in mid-training leave behind."""

    push: Callable[[str], object]
    repository: str
    strategy: str

    def on_save(self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        checkpoint = Path(args.output_dir, f"checkpoint-{state.global_step}")
        try:
            self.push(f"Training in progress, step {state.global_step}")
            if place := {"checkpoint": "last-checkpoint", "all_checkpoints": checkpoint.name}.get(self.strategy):
                HfApi(token=args.hub_token).upload_folder(
                    repo_id=self.repository, folder_path=checkpoint, path_in_repo=place, revision=args.hub_revision
                )
        except Exception as error:  # The Hub client, its HTTP library and its storage back ends each raise their own.
            logger.warning("Could not upload to %s (%s). Training goes on.", self.repository, error)
