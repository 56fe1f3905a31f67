"""One reader for each format. Each module has `read(file) -> Document`, and raises `UnreadableError`.

No reader fetches an address, includes another file or runs anything.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from ..blocks import Document
from ..notices import UnreadableError

# By module name, since their libraries are slow to import.
READERS = {".txt": "text", **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"), ".rst": "rst"}
READERS |= dict.fromkeys((".html", ".htm"), "webpage") | dict.fromkeys((".xlsx", ".xls"), "office.excel")
READERS |= dict.fromkeys((".docx", ".pptx", ".odt", ".odp", ".ods"), "office")
READERS |= {".pdf": "pdf", ".csv": "delimited", ".tsv": "delimited", ".jsonl": "jsonl"}
_SAVE_AS = {".docx": (".doc", ".rtf", ".pages"), ".xlsx": (".xlsb", ".xlsm", ".numbers"), ".pptx": (".ppt", ".key")}


def reader_for(file: Path) -> Callable[[Path], Document]:
    is_sphinx_source = file.name.endswith(".rst.txt")
    suffix = ".rst" if is_sphinx_source else file.suffix.lower() or ".txt"
    if suffix not in READERS:
        advice = "".join(f" Save it as {readable}." for readable, others in _SAVE_AS.items() if suffix in others)
        raise UnreadableError(f"not a kind of file that can be read ({', '.join(READERS)}).{advice}")
    return import_module(f".{READERS[suffix]}", __name__).read
