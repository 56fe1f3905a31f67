"""One entry point for every corpus."""

from datasets import DatasetDict

from .cookdial import CookDial
from .data_files import DataFiles, checksums, local_files
from .errors import DataError
from .flodial import FloDialSmall
from .holle import HollE
from .hub import HubConversations
from .json_files import FilePath
from .json_lines import JsonLinesConversations
from .wow import WizardOfWikipedia


def load_conversations(
    name: str,
    data_files: DataFiles | None = None,
    *,
    data_dir: FilePath | None = None,
    cache_dir: FilePath | None = None,
    drop_last_wizard_turn: bool = False,
) -> DatasetDict:
    """Load a corpus as splits of validated `Conversation` rows.

    Args:
        name: `"wow"`, `"holle"`, `"cookdial"`, `"flodial-small"`, `"conversations"` (JSON Lines files), a Hub id or a
            folder of Parquet files.
        data_files: A path, a list of paths, or a mapping from each split's name to either. For WoW and Holl-E,
            files in the official layout, to read instead of the whole corpus.
        data_dir: The folder that `data_files` are relative to; without them, a local copy of the corpus.
        cache_dir: Where converted corpora are kept; by default the `datasets` cache.
        drop_last_wizard_turn: For WoW only: as the published figures do, drop the last turn of every
            conversation that the wizard opens.

    Raises:
        DataError: The data is missing or malformed.
    """
    if name == "wow":
        return WizardOfWikipedia(data_files, data_dir, cache_dir, drop_last_wizard_turn).load()
    if name == "holle":
        return HollE(data_files, data_dir, cache_dir).load()
    if name in ("cookdial", "flodial-small"):
        if data_files:
            raise DataError(f'"{name}" is read whole: pass data_dir instead of data_files')
        return (CookDial if name == "cookdial" else FloDialSmall)(data_dir, cache_dir).load()
    if name == "conversations":
        if not data_files:
            raise DataError('"conversations" needs data_files: a path, or a mapping from split to path')
        files = local_files(data_files, data_dir)
        return JsonLinesConversations(files, checksums(files), cache_dir).load()
    return HubConversations(str(name), data_files, data_dir, cache_dir).load()
