"""Files and folders to titled sentences, in document order."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple, TypedDict, TypeVar

from .formats import DocumentError, Passage, read_jsonl, read_markdown, read_plain_text
from .pdf import read_pdf
from .prose import printable, split_lines, tidy

__all__ = ["READERS", "DocumentError", "Sentence", "read_documents", "split_text"]

MAX_SENTENCES = 500_000
MAX_TEXT_BYTES = 50_000_000
MAX_PDF_BYTES = 200_000_000
MAX_HEADING_CHARACTERS = 200

READERS: dict[str, Callable[[Path], Iterator[Passage]]] = {
    ".txt": read_plain_text,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".pdf": read_pdf,
    ".jsonl": read_jsonl,
}

_PASTED_HEADING = re.compile(r"^#{1,6} +(\S.*)", re.MULTILINE)

T = TypeVar("T")


class Sentence(TypedDict):
    title: str
    text: str
    source: str


class _Section(NamedTuple):
    """What the model takes for one document, and so needs a title of its own."""

    file: Path
    headings: tuple[str, ...]


def read_documents(paths: Iterable[str | Path]) -> list[Sentence]:
    """Read files, and folders of them, into sentences. Raises `DocumentError` for one that cannot be used."""
    # A lone string is iterable too, and its first character may be the root folder.
    roots = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]
    found: list[tuple[_Section, str]] = []
    try:
        # Every path and size is checked before the slow part begins.
        files = {file.resolve(): file for root in roots for file in _find_files(root)}
        for file in files.values():
            found += _take(_read_file(file), MAX_SENTENCES - len(found), str(file))
    except OSError as error:
        raise DocumentError(f"{error.filename}: cannot be read ({error.strerror}).") from None
    if roots and not found:
        raise DocumentError(f"{', '.join(map(str, roots))}: no sentences found.")
    titles = _distinct_titles(dict.fromkeys(section for section, _ in found))
    sources = {section: printable(str(section.file)) for section in titles}
    return [Sentence(title=titles[section], text=text, source=sources[section]) for section, text in found]


def split_text(text: str, title: str, source: str) -> list[Sentence]:
    """Split pasted text as a text file would be, except that a line such as "# Tea" gives what follows a title."""
    _check_size(len(text.encode(errors="replace")), MAX_TEXT_BYTES, source)
    parts = [title, *_PASTED_HEADING.split(text)]
    sentences = (
        Sentence(title=tidy(heading[:MAX_HEADING_CHARACTERS]), text=sentence, source=source)
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
        for sentence in split_lines(body)
    )
    return _take(sentences, MAX_SENTENCES, source)


def _find_files(root: Path) -> list[Path]:
    suffixes = ", ".join(READERS)
    if root.is_dir():
        files = list(_walk(root))
        if not files:
            raise DocumentError(f"{root}: the folder has no documents ({suffixes}).")
    elif not root.exists():
        raise DocumentError(f"{root}: no such file or folder.")
    elif not _is_document(root):
        raise DocumentError(f"{root}: not a kind of file that can be read ({suffixes}).")
    else:
        files = [root]
    for file in files:
        limit = MAX_PDF_BYTES if file.suffix.lower() == ".pdf" else MAX_TEXT_BYTES
        _check_size(file.stat().st_size, limit, str(file))
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir() and not path.is_symlink():  # A link could lead in a circle.
            yield from _walk(path)
        elif _is_document(path):
            yield path


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in READERS and path.is_file()


def _read_file(file: Path) -> Iterator[tuple[_Section, str]]:
    for headings, sentences in READERS[file.suffix.lower()](file):
        section = _Section(file, tuple(heading[:MAX_HEADING_CHARACTERS] for heading in headings))
        yield from ((section, sentence) for sentence in sentences)


def _check_size(size: int, limit: int, source: str) -> None:
    if size > limit:
        raise DocumentError(f"{source}: larger than the limit of {limit / 1e6:g} MB. Split it into parts.")


def _take(sentences: Iterator[T], room: int, source: str) -> list[T]:
    taken = list(islice(sentences, room + 1))
    if len(taken) > room:
        raise DocumentError(f"{source}: takes the knowledge past the limit of {MAX_SENTENCES:,} sentences.")
    return taken


def _distinct_titles(sections: Iterable[_Section]) -> dict[_Section, str]:
    """Give each section the plainest title that no other section could claim, or else a numbered one."""
    choices = {section: _possible_titles(section) for section in sections}
    claims = Counter(title for titles in choices.values() for title in set(titles))
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def choose(titles: list[str]) -> str:
        unshared = (title for title in titles if claims[title] == 1)
        numbered = (f"{titles[0]} ({number})" for number in numbers[titles[0]])
        return next(chain(unshared, (title for title in numbered if title not in claims)))

    return {section: choose(titles) for section, titles in choices.items()}


def _possible_titles(section: _Section) -> list[str]:
    """For example "Usage", "Usage (Kettle)", "Usage (User guide)" and "Usage (Kitchen)"."""
    file = Path(os.path.abspath(section.file))
    folder = _readable(file.parent.name)
    name = folder if folder and file.stem.lower() in ("readme", "index") else _readable(file.stem)
    title, *surroundings = (folder, name, *section.headings)[::-1]
    return [title, *(f"{title} ({outer})" for outer in surroundings if outer and outer != title)]


def _readable(name: str) -> str:
    words = tidy(re.sub(r"[-_]", " ", name))
    return words[:1].upper() + words[1:]
