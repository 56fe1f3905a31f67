"""The PDF reader, which undoes what typesetting did to the text."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from pypdf import PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError

from .formats import DocumentError, Passage
from .prose import SENTENCE_END, SOFT_HYPHEN, split_lines, tidy

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_CONTENTS_LINE = re.compile(r"(?:\. ?){5}\s*\w{1,5}$")
_PAGE_NUMBER = re.compile(r"\d+|[ivx]+")
_SECTION_NUMBER = re.compile(r"^(?:\d+|[A-Z](?=\.))(?:\.\d+)*\.? ")
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_WORD_AT_LINE_BREAK = re.compile(r"\b([^\W\d]+)-\n([a-z]+)")
_RUNNING_LINE_PAGES = 3


def read_pdf(file: Path) -> Iterator[Passage]:
    """Read the text layer, starting a passage at each line that a bookmark of its page names."""
    page_texts, bookmarks = _extract(file)
    pages = _without_running_lines([_lines(text) for text in page_texts])
    if not any(pages):
        raise DocumentError(f"{file}: the PDF has no text. If it is a scan, run OCR on it first.")
    compounds = {compound.lower() for text in page_texts for compound in _COMPOUND.findall(text)}

    headings: tuple[str, ...] = ()
    body: list[str] = []
    for number, lines in enumerate(pages):
        for line in lines:
            if (heading := _SECTION_NUMBER.sub("", line)) in bookmarks[number]:
                yield Passage(headings, _sentences(body, compounds))
                headings, body = bookmarks[number][heading], []
            else:
                body.append(line)
    yield Passage(headings, _sentences(body, compounds))


def _extract(file: Path) -> tuple[list[str], dict[int | None, dict[str, tuple[str, ...]]]]:
    """Return each page's text and, by page and title, each bookmark's path in the outline."""
    bookmarks: dict[int | None, dict[str, tuple[str, ...]]] = defaultdict(dict)

    def visit(outline: list, parents: tuple[str, ...]) -> None:
        path = parents
        for item in outline:
            if isinstance(item, list):  # The children of the item before it.
                visit(item, path)
            elif title := _SECTION_NUMBER.sub("", tidy(item.title or "")):
                path = (*parents, title)
                bookmarks[reader.get_destination_page_number(item)][title] = path

    with file.open("rb") as stream:
        try:
            reader = PdfReader(stream)
            visit(reader.outline, ())
            return [page.extract_text() for page in reader.pages], bookmarks
        except (FileNotDecryptedError, DependencyError):
            raise DocumentError(f"{file}: the PDF is encrypted. Save a copy without a password.") from None
        except Exception as error:  # On a damaged file pypdf also raises KeyError, TypeError and the like.
            raise DocumentError(f"{file}: not a readable PDF ({error}).") from error


def _lines(page_text: str) -> list[str]:
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), page_text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return [line for line in lines if line and not _CONTENTS_LINE.search(line)]


def _without_running_lines(pages: list[list[str]]) -> list[list[str]]:
    """Drop page numbers, headers and footers, which would land inside a sentence that crosses pages."""

    def wording(line: str) -> str:
        return re.sub(r"\d+", "", line).strip()

    def is_running(line: str) -> bool:
        recurs = at_edges[wording(line)] >= _RUNNING_LINE_PAGES and not SENTENCE_END.search(line)
        return recurs or bool(_PAGE_NUMBER.fullmatch(line))

    at_edges = Counter(text for lines in pages if lines for text in {wording(lines[0]), wording(lines[-1])})
    return [
        [line for index, line in enumerate(lines) if 0 < index < len(lines) - 1 or not is_running(line)]
        for lines in pages
    ]


def _sentences(lines: list[str], compounds: set[str]) -> Iterator[str]:
    """Split lines into sentences. A hyphen at a line's end stays only if the document has that compound elsewhere."""

    def soften(word: re.Match[str]) -> str:
        return word[0] if f"{word[1]}-{word[2]}".lower() in compounds else f"{word[1]}{SOFT_HYPHEN}\n{word[2]}"

    return split_lines(_WORD_AT_LINE_BREAK.sub(soften, "\n".join(lines)))
