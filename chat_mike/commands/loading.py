"""What the subcommands have in common: a model, and knowledge for it."""

import logging
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from transformers.utils.logging import disable_progress_bar

from modeling_mike import KnowledgeGroundedChatPipeline
from modeling_mike.loading import load_checkpoint

from ..documents import READERS, DocumentError, read_documents
from ..index import Index
from ..index_file import is_index, load_index


def add_model_and_knowledge(parser: ArgumentParser, knowledge_required: bool = True) -> None:
    parser.add_argument("model", metavar="MODEL", help="a checkpoint's folder or Hub id")
    parser.add_argument(
        "--knowledge",
        metavar="PATH",
        type=lambda path: Path(path).expanduser(),
        nargs="+",
        action="extend",
        required=knowledge_required,
        help=f"documents ({', '.join(READERS)}) and folders of them, or one file from `mike index`",
    )


def load_pipeline(name_or_path: str) -> KnowledgeGroundedChatPipeline:
    """On a GPU, if there is one."""
    disable_progress_bar()
    model, processor = load_checkpoint(name_or_path)
    return KnowledgeGroundedChatPipeline(model=model, processor=processor)


def load_knowledge(paths: Sequence[Path], chat: KnowledgeGroundedChatPipeline) -> Index:
    indexes = [path for path in paths if is_index(path) or path.suffix == ".safetensors"]
    if not indexes:
        logging.getLogger("pypdf").setLevel(logging.ERROR)  # It reports every oddity that it works around.
        return Index.build(read_documents(paths), chat)
    if len(paths) > 1:
        raise DocumentError(f"{indexes[0]}: an index cannot be mixed with other knowledge. Index it all together.")
    return load_index(paths[0], chat)
