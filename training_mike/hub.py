"""Uploading a job's model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi, get_token
from transformers import TrainingArguments

from modeling_mike import InputError, MikeModel, MikeProcessor
from training_mike.errors import JobError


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
    """The repository's full name. Called before any work, so that a bad token or name costs nothing."""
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
