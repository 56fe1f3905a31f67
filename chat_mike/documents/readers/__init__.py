"""One reader for each format. Each module has `read(file) -> Document`, and raises `UnreadableError`.

No reader fetches an address, includes another file or runs anything.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from ..blocks import Document
from ..notices import UnreadableError

# By module name, since their libraries are slow to import.
READERS = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".rst": "rst",
    ".html": "html",
    ".htm": "html",
    ".docx": "office",
    ".pptx": "office",
    ".xlsx": "office.excel",
    ".xls": "office.excel",
    ".odt": "office",
    ".odp": "office",
    ".ods": "office",
    ".pdf": "pdf",
    ".csv": "delimited",
    ".tsv": "delimited",
    ".jsonl": "jsonl",
}

_SAVE_AS = {
    **dict.fromkeys([".doc", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".xlsb", ".xlsm", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".key"], ".pptx"),
}


def reader_for(file: Path) -> Callable[[Path], Document]:
    is_sphinx_source = file.name.endswith(".rst.txt")
    suffix = ".rst" if is_sphinx_source else file.suffix.lower() or ".txt"
    if suffix not in READERS:
        advice = f" Save it as {_SAVE_AS[suffix]}." if suffix in _SAVE_AS else ""
        raise UnreadableError(f"not a kind of file that can be read ({', '.join(READERS)}).{advice}")
    return import_module(f".{READERS[suffix]}", __name__).read
