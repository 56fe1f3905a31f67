"""`mike index`"""

from argparse import Namespace

from common_mike import printable

from ..assistant import load_encoder
from ..documents import DocumentError
from ..retrieval.index import Index
from ..retrieval.index_file import is_index
from ..retrieval.indexing import Indexer, forgetting_deleted_documents, is_saved
from .opening import progress_bar, report


def run(args: Namespace) -> None:
    output = args.output
    if output.exists() and not is_index(output):
        raise DocumentError(f"{output}: exists and is not an index, so it was left alone. Choose another --output.")
    if len(args.knowledge) > 1 and (saved := next(filter(is_saved, args.knowledge), None)):
        raise DocumentError(f"{saved}: an index cannot be indexed with other knowledge. Give its documents instead.")
    output.parent.mkdir(parents=True, exist_ok=True)  # fails now rather than after the encoding
    with progress_bar() as progress, forgetting_deleted_documents():
        collection = Indexer(load_encoder(args.model, args.int8), progress).update(output, args.knowledge)
    report(*collection.reading.notices)
    access = "" if output.stat().st_mode & 0o044 else " Only you can read it."
    print(printable(f"Indexed {Index([collection]).describe()} in {output}.{access}"))
