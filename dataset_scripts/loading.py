"""One entry point for every corpus."""

from datasets import DatasetDict

from .errors import DataError
from .holle import HollE
from .hub import HubConversations
from .json_files import FilePath
from .json_lines import DataFiles, JsonLinesConversations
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
        name: `"wow"`, `"holle"`, `"conversations"` (JSON Lines files), a Hub id or a folder of Parquet files.
        data_files: A path, a list of paths, or a mapping from each split's name to either.
        data_dir: The local copy of WoW or Holl-E; otherwise the folder that `data_files` are relative to.
        cache_dir: Where converted corpora are kept; by default the `datasets` cache.
        drop_last_wizard_turn: For WoW only: as the published figures do, drop the last turn of every
            conversation that the wizard opens.

    Raises:
        DataError: The data is missing or malformed.
    """
    if name in ("wow", "holle") and data_files:
        raise DataError(f'"{name}" is read from a folder, data_dir; data_files are for "conversations"')
    if name == "wow":
        return WizardOfWikipedia(data_dir, cache_dir, drop_last_wizard_turn).load()
    if name == "holle":
        return HollE(data_dir, cache_dir).load()
    if name == "conversations":
        if not data_files:
            raise DataError('"conversations" needs data_files: a path, or a mapping from split to path')
        return JsonLinesConversations(data_files, data_dir, cache_dir).load()
    return HubConversations(str(name), data_files, data_dir, cache_dir).load()
