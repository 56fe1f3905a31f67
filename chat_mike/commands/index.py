"""`mike index`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..documents import DocumentError
from ..index_file import is_index, save_index
from ..prose import printable
from .loading import add_model_and_knowledge, load_knowledge, load_pipeline


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_knowledge(parser)
    parser.add_argument("--output", metavar="FILE", type=Path, required=True, help="such as notes.safetensors")


def run(args: Namespace) -> None:
    output = args.output.expanduser()
    if output.exists() and not is_index(output):
        raise DocumentError(f"{output}: exists and is not an index, so it was left alone. Choose another --output.")
    output.parent.mkdir(parents=True, exist_ok=True)  # fails now rather than after the encoding
    chat = load_pipeline(args.model)
    index = load_knowledge(args.knowledge, chat)
    save_index(index, output, chat)
    print(f"Indexed {index.describe()} in {printable(str(output))}.")
