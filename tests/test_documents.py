import json
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from chat_mike import documents
from chat_mike.documents import DocumentError, read_documents, split_text
from chat_mike.prose import MAX_SENTENCE_CHARACTERS

MARKDOWN = """\
---
layout: page
---
Read this *first*.

# Green **tea**

![A cup](cup.png) Brew it at [80 degrees](https://example.org), never
in `boiling` water. It costs &pound;3.

<!-- Check the price.

Soon. -->

- Warm the pot
- Add <b>two</b> spoons

```python
brew()
```

<script>alert(1)</script>

Kinds
-----

| Name | Origin |
|---|---|
| Sencha | Japan |
"""

TEXT = """\
Green tea
=========

Dr. Lee brews green tea at 80.5 degrees, as they do in
Japan, because boiling water would spoil this well-
known drink. It costs £3.

You will need:
* A pot that holds enough water for all of the
  guests
2. Two cups
"""

JSONL = """\
"Tea is a drink. It is hot."
{"title": "Pots", "text": "A pot has a spout."}
{"title": null, "text": "Tea costs £3."}
"""


def write(folder, name, content):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def write_pdf(folder, pages, bookmarks=(), password=None):
    """`pages` are lists of lines, and `bookmarks` are (title, page) pairs."""
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = DictionaryObject({NameObject("/F"): DictionaryObject({NameObject(k): NameObject(font[k]) for k in font})})
    writer = PdfWriter()
    for lines in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content = StreamObject()
        content.set_data(f"BT /F 10 Tf 12 TL 50 750 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode())
        page.replace_contents(content)
    for title, page_number in bookmarks:
        writer.add_outline_item(title=title, page_number=page_number)
    if password is not None:
        writer.encrypt(password, owner_password="owner")
    writer.write(folder / "guide.pdf")
    return folder / "guide.pdf"


def read(*paths):
    return [(sentence["title"], sentence["text"]) for sentence in read_documents(paths)]


def texts(text):
    return [sentence["text"] for sentence in split_text(text, "Tea", "pasted")]


def test_a_sentence_has_a_title_a_text_and_its_file(tmp_path):
    file = write(tmp_path, "green_tea-notes.txt", "Tea is a drink.")
    expected = [{"title": "Green tea notes", "text": "Tea is a drink.", "source": str(file)}]
    assert read_documents([file]) == read_documents(str(file)) == expected


def test_wrapped_lines_are_rejoined_but_headings_and_list_items_are_not():
    assert texts(TEXT) == [
        "Green tea",
        "Dr. Lee brews green tea at 80.5 degrees, as they do in Japan, because boiling water would spoil this "
        "well-known drink.",
        "It costs £3.",
        "You will need:",
        "A pot that holds enough water for all of the guests",
        "Two cups",
    ]


def test_unpunctuated_facts_on_their_own_lines_stay_apart():
    facts = ["The shop opens at nine on every working day", "Parking is free for the first two hours"]
    assert texts("\n".join(facts)) == facts


def test_pasted_text_keeps_the_given_title_and_source():
    assert split_text("Tea is hot.", "Tea", "pasted") == [{"title": "Tea", "text": "Tea is hot.", "source": "pasted"}]
    assert split_text(" \n", "Tea", "pasted") == []


def test_a_heading_in_pasted_text_starts_a_document():
    sentences = split_text("Tea is hot.\r\n# Cups\r\nCups vary.\n#1 is blue.", "Tea", "pasted")
    assert [sentence["title"] for sentence in sentences] == ["Tea", "Cups", "Cups"]


def test_overlong_titles_and_knowledge_entries_are_cut(tmp_path):
    line = json.dumps({"knowledge": [{"title": "T" * 30_000, "text": "oolong " * 5000}]})
    titles, pieces = zip(*read(write(tmp_path, "chats.jsonl", line)), strict=True)
    assert set(titles) == {"T" * documents.MAX_HEADING_CHARACTERS}
    assert max(map(len, pieces)) <= MAX_SENTENCE_CHARACTERS
    assert " ".join(pieces).split() == ["oolong"] * 5000


def test_run_on_text_is_cut_between_words_and_none_is_lost():
    pieces = texts("oolong " * 1000)
    assert max(map(len, pieces)) <= MAX_SENTENCE_CHARACTERS
    assert " ".join(pieces).split() == ["oolong"] * 1000


def test_unprintable_characters_are_removed():
    assert texts("\x1b[32mTea\x1b[0m\x07 is\u00a0ho\u00adt\ud800.") == ["Tea is hot."]


def test_markdown_loses_its_markup_and_keeps_literal_html(tmp_path):
    assert read(write(tmp_path, "drinks.md", MARKDOWN)) == [
        ("Drinks", "Read this first."),
        ("Green tea", "Brew it at 80 degrees, never in boiling water."),
        ("Green tea", "It costs £3."),
        ("Green tea", "Warm the pot"),
        ("Green tea", "Add <b>two</b> spoons"),
        ("Green tea", "<script>alert(1)</script>"),
        ("Kinds", "Name: Sencha; Origin: Japan"),
    ]


def test_jsonl_lines_are_strings_or_objects(tmp_path):
    assert read(write(tmp_path, "facts.jsonl", JSONL)) == [
        ("Facts", "Tea is a drink."),
        ("Facts", "It is hot."),
        ("Pots", "A pot has a spout."),
        ("Facts", "Tea costs £3."),
    ]


def test_conversations_give_each_knowledge_sentence_once_and_unsplit(tmp_path):
    line = json.dumps({"knowledge": [{"title": "Tea", "text": "Hot. Wet."}, "Cups vary."], "turns": []})
    assert read(write(tmp_path, "chats.jsonl", f"{line}\n{line}")) == [("Tea", "Hot. Wet."), ("Chats", "Cups vary.")]


@pytest.mark.parametrize(("name", "content"), [("a.txt", TEXT), ("a.md", MARKDOWN), ("a.jsonl", JSONL)])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_byte_order_marks_line_endings_and_blank_lines_change_nothing(tmp_path, name, content, newline):
    saved = f"\ufeff\n{content}\n \n".replace("\n", newline)
    assert read(write(tmp_path / "saved", name, saved)) == read(write(tmp_path, name, content))


def test_pdf_hyphenation_is_undone_unless_the_word_is_a_compound(tmp_path):
    lines = ["Oolong is a well-known tea whose prepa-", "ration follows a well-", "known method."]
    assert read(write_pdf(tmp_path, [lines])) == [
        ("Guide", "Oolong is a well-known tea whose preparation follows a well-known method.")
    ]


def test_a_pdf_sentence_crosses_pages_without_headers_and_page_numbers(tmp_path):
    bodies = ["Tea is made from", "the leaves of", "a shrub."]
    pages = [["Tea Guide 2020", body, str(number)] for number, body in enumerate(bodies, start=1)]
    assert read(write_pdf(tmp_path, pages)) == [("Guide", "Tea is made from the leaves of a shrub.")]


def test_pdf_bookmarks_become_titles(tmp_path):
    pages = [["Welcome.", "1 Brewing . . . . . . . 2"], ["1 Brewing", "Boil water.", "1.1 Pots", "Warm them."]]
    assert read(write_pdf(tmp_path, pages, bookmarks=[("1 Brewing", 1), ("Pots", 1)])) == [
        ("Guide", "Welcome."),
        ("Brewing", "Boil water."),
        ("Pots", "Warm them."),
    ]


def test_a_pdf_that_opens_without_a_password_is_read(tmp_path):
    assert read(write_pdf(tmp_path, [["Tea is hot."]], password="")) == [("Guide", "Tea is hot.")]


@pytest.mark.parametrize(
    ("pages", "password", "cause"),
    [([["Tea is hot."]], "secret", "is encrypted"), ([[], ["2"]], None, "has no text. If it is a scan")],
)
def test_locked_and_scanned_pdfs_are_refused(tmp_path, pages, password, cause):
    with pytest.raises(DocumentError, match=f"guide.pdf: the PDF {cause}"):
        read(write_pdf(tmp_path, pages, password=password))


def test_folders_are_read_in_order_once_and_without_hidden_or_unknown_files(tmp_path):
    for name in ["c.TXT", "b/inner.md", "a.txt", ".hidden.txt", ".git/log.txt", "photo.png"]:
        write(tmp_path, name, "Tea is hot.")
    write(tmp_path, "empty.txt", "")
    (tmp_path / "b" / "circle").symlink_to(tmp_path)
    assert [title for title, _ in read(tmp_path, tmp_path / "a.txt")] == ["A", "Inner", "C"]


@pytest.mark.parametrize(
    ("files", "titles"),
    [
        ({"a.md": "# Tea\n## Use\nSip.\n# Soap\n## Use\nRub."}, ["Use (Tea)", "Use (Soap)"]),
        ({"soap.md": "# Use\nRub.", "tea.md": "# Use\nSip."}, ["Use (Soap)", "Use (Tea)"]),
        ({"soap/notes.txt": "Rub.", "tea/notes.txt": "Sip."}, ["Notes (Soap)", "Notes (Tea)"]),
        ({"soap/README.md": "Rub.", "tea/index.md": "Sip."}, ["Soap", "Tea"]),
        ({"a.md": "# Tea (1)\nPour.", "tea.md": "Sip.", "tea.txt": "Brew."}, ["Tea (1)", "Tea (2)", "Tea (3)"]),
    ],
)
def test_sections_never_share_a_title(tmp_path, files, titles):
    for name, content in files.items():
        write(tmp_path, name, content)
    assert [title for title, _ in read(tmp_path)] == titles


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", "Tea.", ": not a kind of file that can be read (.txt, "),
        ("a.txt", " \n", ": no sentences found"),
        ("a.txt", "Tea.\nCafé.".encode("latin-1"), ", line 2: not UTF-8"),
        ("a.md", "Tea.".encode("utf-16-le"), ": not UTF-8"),
        ("a.pdf", "Tea.", ": not a readable PDF"),
        ("a.jsonl", '"Tea."\n\n{"text": }', ", line 3, column 10: not valid JSON"),
        ("a.jsonl", '{"body": "Tea."}', ', line 1: expected a string, or an object whose "text"'),
        ("a.jsonl", '{"title": 1, "text": "Tea."}', ', line 1: "title" must be a string'),
        ("a.jsonl", '{"knowledge": "Tea."}', ', line 1: "knowledge" must be a list'),
        ("a.jsonl", '{"knowledge": ["Tea.", 2]}', ", line 1, knowledge[1]: expected a string"),
        pytest.param("a.jsonl", "[" * 100_000, ", line 1: the JSON is nested too deeply", id="nested"),
    ],
)
def test_a_bad_file_is_named_with_the_place_and_cause(tmp_path, name, content, message):
    file = write(tmp_path, name, content)
    with pytest.raises(DocumentError) as refusal:
        read(file)
    assert str(refusal.value).startswith(f"{file}{message}")


def test_a_missing_path_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(DocumentError, match="absent: no such file or folder"):
        read(tmp_path / "absent")
    with pytest.raises(DocumentError, match="the folder has no documents"):
        read(tmp_path)


def test_an_error_of_the_file_system_becomes_a_message(tmp_path):
    with pytest.raises(DocumentError, match=r"cannot be read|no such file"):
        read(tmp_path / ("a" * 300))


def test_an_oversized_file_is_refused_before_any_is_parsed(tmp_path):
    write(tmp_path, "a.jsonl", "not JSON")
    with (tmp_path / "b.txt").open("wb") as large:
        large.truncate(documents.MAX_TEXT_BYTES + 1)
    with pytest.raises(DocumentError, match=r"b\.txt: larger than the limit of 50 MB"):
        read(tmp_path)


def test_the_sentence_limit_counts_all_files_together(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_SENTENCES", 3)
    write(tmp_path, "a.txt", "One is here. Two is here.")
    write(tmp_path, "b.txt", "Three is here.")
    assert len(read(tmp_path)) == 3
    write(tmp_path, "c.txt", "Four is here.")
    with pytest.raises(DocumentError, match=r"c\.txt: .* limit of 3 sentences"):
        read(tmp_path)
    with pytest.raises(DocumentError, match=r"pasted: .* limit of 3 sentences"):
        texts("Tea is hot. " * 4)


def test_a_paragraph_of_100_000_sentences_is_read(tmp_path):
    sentences = [f"Cup {number} is full." for number in range(100_000)]
    assert [text for _, text in read(write(tmp_path, "cups.txt", " ".join(sentences)))] == sentences


def test_reading_documents_needs_no_model_libraries():
    code = "import sys, chat_mike.documents; print(*{'torch', 'transformers', 'datasets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]).strip() == b""
