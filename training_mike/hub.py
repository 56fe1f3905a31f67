"""Uploading a job's model."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi, get_token
from transformers import TrainerCallback, TrainerState, TrainingArguments

from modeling_mike import InputError, MikeModel, MikeProcessor
from training_mike.errors import JobError

logger = logging.getLogger(__name__)


def repository_name(args: TrainingArguments) -> str:
    return args.hub_model_id or Path(args.output_dir).absolute().name


@contextmanager
def uploading(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub client, its HTTP library and its storage back ends each raise their own.
        raise JobError(f"Could not upload to {repository}: {' '.join(str(error).split())}") from error


def check_token(args: TrainingArguments) -> None:
    if args.push_to_hub and not (args.hub_token or get_token()):
        raise InputError("--push_to_hub needs a token. Run `hf auth login`, or set HF_TOKEN.")


def create_repository(args: TrainingArguments) -> str:
    """Create the repository before any work, so that a bad token or name costs nothing, and return its full name."""
    name = repository_name(args)
    with uploading(name):
        return HfApi(token=args.hub_token).create_repo(name, private=args.hub_private_repo, exist_ok=True).repo_id


def push_model(
    model: MikeModel, processor: MikeProcessor, args: TrainingArguments, message: str, **options: Any
) -> CommitInfo | None:
    if args.process_index > 0:
        return None
    name = repository_name(args)
    with uploading(name):
        defaults = {"private": args.hub_private_repo, "token": args.hub_token, "revision": args.hub_revision}
        return model.push_to_hub(name, processor, commit_message=message, **defaults | options)


class PushCheckpoints(TrainerCallback):
    """Pushes the model with its code and processor, which `Trainer`'s own pushes in mid-training leave behind."""

    def __init__(self, push: Callable[[str], object], repository: str, strategy: str) -> None:
        self.push, self.repository, self.strategy = push, repository, strategy

    def on_save(self, args: TrainingArguments, state: TrainerState, *_: Any, **kwargs: Any) -> None:
        checkpoint = Path(args.output_dir, f"checkpoint-{state.global_step}")
        try:
            self.push(f"Training in progress, step {state.global_step}")
            if place := {"checkpoint": "last-checkpoint", "all_checkpoints": checkpoint.name}.get(self.strategy):
                with uploading(self.repository):
                    HfApi(token=args.hub_token).upload_folder(
                        repo_id=self.repository, folder_path=checkpoint, path_in_repo=place, revision=args.hub_revision
                    )
        except JobError as error:
            logger.warning("%s Training goes on.", error)
