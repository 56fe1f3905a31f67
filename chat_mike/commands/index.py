"""`mike index`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from common_mike import printable

from ..assistant import load_encoder
from ..documents import DocumentError
from ..retrieval.index import Index
from ..retrieval.index_file import Snapshot, is_index, load_index, save_index
from ..retrieval.indexing import Indexer
from .options import add_model_and_knowledge, progress_bar, show_notices


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_knowledge(parser)
    parser.add_argument("--output", metavar="FILE", type=Path, required=True, help="such as notes.safetensors")


def run(args: Namespace) -> None:
    output = args.output.expanduser()
    if output.exists() and not is_index(output):
        raise DocumentError(f"{output}: exists and is not an index, so it was left alone. Choose another --output.")
    saved = [path for path in args.knowledge if is_index(path)]
    if saved and len(args.knowledge) > 1:
        raise DocumentError(f"{saved[0]}: an index cannot be indexed with other knowledge. Give its documents instead.")
    output.parent.mkdir(parents=True, exist_ok=True)  # fails now rather than after the encoding
    with progress_bar() as progress:
        encoder = load_encoder(args.model, args.int8)
        if saved:  # written again in today's format
            collection = load_index(saved[0], encoder)
            save_index(Snapshot(collection), output, encoder)
        else:
            collection = Indexer(encoder, progress).update(output, args.knowledge)
    show_notices(collection.reading.notices)
    print(f"Indexed {Index([collection]).describe()} in {printable(str(output))}.")
