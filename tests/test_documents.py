"""Files and folders to pieces and notices."""

import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from chat_mike.documents import (
    MAX_TEXT_BYTES,
    DocumentError,
    Notice,
    as_piece,
    pieces,
    read_documents,
    read_file,
    read_paths,
    reading,
    split_text,
)
from chat_mike.documents.prose import MAX_PIECE_CHARACTERS
from chat_mike.documents.readers.office import package

CASES = Path(__file__).with_name("documents")
EXPECTED = [
    pytest.param(folder / case["file"], case["holds"], case.get("lacks", []), id=case["file"])
    for folder in (CASES, CASES / "misreads", CASES / "unseen")
    for case in map(json.loads, (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines())
]


def write(folder, name, content):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def read(*paths):
    return [(piece["title"], piece["text"]) for piece in read_documents(paths)]


def texts(text):
    return [piece["text"] for piece in split_text(text, "Tea", "pasted")]


@pytest.mark.parametrize(("file", "holds", "lacks"), EXPECTED)
def test_ordinary_files_keep_their_facts(file, holds, lacks):
    pieces = [f"{piece['title']} {piece.get('prefix', '')}{piece['text']}" for piece in read_paths(file).pieces]
    for parts in holds:
        assert any(all(part in piece for part in parts) for piece in pieces), pieces
    assert not [piece for piece in pieces for part in lacks if part in piece]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_as_windows_saves_it_and_only_a_guess_gets_a_notice(tmp_path, encoding):
    text = "Excess weight is charged at €11 per kilo, in the hold or in the cabin."
    pieces, notices = read_file(write(tmp_path, "a.txt", text.encode(encoding)))
    assert [piece["text"] for piece in pieces] == [text]
    assert ["Windows-1252" in notice.cause for notice in notices] == [True] * (encoding == "cp1252")


def test_read_documents_gives_a_title_a_text_and_the_file(tmp_path):
    file = write(tmp_path, "green_tea-notes.txt", "Tea is a drink.")
    expected = [{"title": "Green tea notes", "text": "Tea is a drink.", "source": str(file)}]
    assert read_documents([file]) == read_documents(str(file)) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee uses approx. 80.5 g, e.g. Sencha.", "It keeps until Dec. 12.", "Add salt etc.", "Then stir."],
        ["Test x != y in a.b?c=1.", "git add stages it.", 'He said "Stop."', "Nobody did."],
        ["No. It is free.", "J. R. Hill wrote it.", "It has vitamin C.", "The rest is water."],
        ["It has dia. 40 mm and wt. 3 kg.", "Govt. offices stock an equiv. of it.", "Open Mon.-Fri. 9 to 5."],
        ['The board is 36".', 'It says "pine".', "Prices are falling.", "40 are left."],
        ["Er verfällt am 31. März.", "Ab dem 3. Tag gilt er inkl. Porto.", "Stand: 1. April 2027.", "Das ist alles."],
        ["Wir feiern unser 25. Jubiläum.", "Das ist alles."],
        ["We open at 9.", "August is busy.", "It costs 31.", "May is not."],
        ["茶是一种饮料。", "它起源于中国！"],
    ],
)
def test_sentences_end_only_where_they_end(sentences):
    assert texts(" ".join(sentences)) == sentences


@pytest.mark.parametrize("unit", ["oolong ", "茶是一种饮料，", "-=", "Cup is full. ", "茶是饮料。"])
def test_a_huge_paragraph_is_cut_and_none_is_lost(unit):
    text = f"x{unit * 10_000}"
    pieces = texts(text)
    assert max(map(len, pieces)) <= MAX_PIECE_CHARACTERS
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_padding_after_an_admonitions_marks_costs_little(tmp_path):
    file = write(tmp_path, "a.md", f"!!! note{' ' * 50_000}(Tea is hot.)")
    start = time.process_time()
    assert read(file) == [("A", "!!! note (Tea is hot.)")]
    assert time.process_time() - start < 2  # Quadratic time would take ten times this.


def test_unprintable_characters_are_removed():
    assert texts("\x1b[32mTea\x1b[0m\x07 is\u00a0ho\u00adt\ud800.") == ["Tea is hot."]


def test_a_heading_in_pasted_text_starts_a_document():
    pieces = split_text("Tea is hot.\r\n# Cups\r\nCups vary.\n#1 is blue.", "Tea", "pasted")
    assert [(piece["title"], piece["line"]) for piece in pieces] == [("Tea", 1), ("Cups", 3), ("Cups", 4)]
    assert split_text(" \n", "Tea", "pasted") == []


def test_a_given_piece_keeps_its_place_and_cannot_point_at_others():
    assert as_piece({"text": "Hot.", "page": 2, "under": 7}) == {"title": "", "text": "Hot.", "source": "", "page": 2}
    assert as_piece({"text": "Hot.", "url": "https://example.org/tea"})["url"] == "https://example.org/tea"
    with pytest.raises(DocumentError, match='"text" is a string'):
        as_piece({"title": "Tea"})


@pytest.mark.parametrize(
    ("files", "titles"),
    [
        ({"a.md": "# Tea\n## Use\nSip."}, ["Tea > Use"]),
        ({"shop.md": "# Returns\nNone.\n# Hours\nAll."}, ["Shop > Returns", "Shop > Hours"]),
        ({"soap-and-coffee.md": "# Soap\nRub.\n# Coffee\nSip."}, ["Soap", "Coffee"]),
        ({"soap.md": "# Use\nRub.", "tea.md": "# Use\nSip."}, ["Soap > Use", "Tea > Use"]),
        ({"soap/notes.txt": "Rub.", "tea/notes.txt": "Sip."}, ["Soap > Notes", "Tea > Notes"]),
        ({"soap/README": "Rub.", "tea/index.md": "Sip."}, ["Soap", "Tea"]),
        ({"tea.md": "Sip.", "tea.txt": "Brew."}, ["tea.md > Tea", "tea.txt > Tea"]),
    ],
)
def test_a_title_is_the_path_of_headings_and_belongs_to_one_file(tmp_path, files, titles):
    for name, content in files.items():
        write(tmp_path, name, content)
    assert [title for title, _ in read(tmp_path)] == titles


def test_an_upload_goes_by_the_name_given(tmp_path):
    pieces, _ = read_file(write(tmp_path, "f81d.txt", "Sip."), source="green-tea.txt")
    assert (pieces[0]["title"], pieces[0]["source"]) == ("Green tea", "green-tea.txt")


def test_folders_are_read_in_order_and_once_and_the_rest_is_summed_up(tmp_path):
    for name in ["c.TXT", "b/inner.md", "a.txt", ".hidden.txt", ".git/log.txt", "~$open.docx", "1.png", "2.png"]:
        write(tmp_path, name, "Tea is hot.")
    (tmp_path / "b" / "circle").symlink_to(tmp_path)
    pieces, notices = read_paths([tmp_path, tmp_path / "a.txt"])
    assert [piece["title"] for piece in pieces] == ["A", "Inner", "C"]
    assert notices == [Notice(str(tmp_path), "passed over 2 .png files, 1 linked folder.")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", ": the file is empty"),
        ("a.md", " \n", ": the file has no text"),
        ("a.html", "<title>App</title><script>start()</script>", ": the file has no text"),
        ("a.txt", "Гарантия два года.".encode("cp1251"), ": not UTF-8"),
        ("a.csv", "保証は二年です".encode("shift_jis"), ": not UTF-8"),
        ("a.md", "Tea.".encode("utf-16-le"), ": not UTF-8"),
        ("a.doc", "Tea.", ": not a kind of file that can be read (.txt, "),
        ("a.xlsx", "Tea.", ": the file is damaged"),
        ("a.xls", "Tea is hot.", ": cannot be opened"),
        ("a.docx", "Tea.", ": the file is damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0", ": has a password"),
        ("a.csv", 'a,b\n1,"open\n2,3', ", line 2: not a valid row"),
        ("a.jsonl", '"Tea."\n\n{"text": }', ", line 3, column 10: not valid JSON"),
        ("a.jsonl", '{"body": "Tea."}', ', line 1: expected a string, or an object whose "text"'),
        ("a.jsonl", '{"title": 1, "text": "Tea."}', ', line 1: "title" must be a string'),
        ("a.jsonl", '{"knowledge": "Tea."}', ', line 1: "knowledge" must be a list'),
        ("a.jsonl", '{"knowledge": ["Tea.", 2]}', ", line 1, knowledge[1]: expected a string"),
        pytest.param("a.jsonl", "[" * 100_000, ", line 1: the JSON is nested too deeply", id="nested"),
        pytest.param("a.md", "> " * 1500 + "Tea.", ": its parts are nested too deeply", id="quoted"),
        pytest.param("a.pdf", (CASES / "broken.pdf").read_bytes(), ": not a readable PDF", id="broken"),
        pytest.param("a.pdf", (CASES / "scan.pdf").read_bytes(), ": the PDF has no text. If it is a scan", id="scan"),
    ],
)
def test_a_bad_file_is_named_and_skipped_and_is_an_error_only_alone(tmp_path, caplog, name, content, message):
    bad, good = write(tmp_path, name, content), write(tmp_path, "good.txt", "Tea is hot.")
    assert read(bad, good) == [("Good", "Tea is hot.")]
    assert caplog.messages[0].startswith(f"{bad}{message}")
    with pytest.raises(DocumentError) as refusal:
        read(bad)
    assert str(refusal.value) == caplog.messages[0]


def test_a_huge_cell_is_not_blamed_on_quotation_marks_alone(tmp_path):
    with pytest.raises(DocumentError, match=r"line 2: .* Shorten its longest cell"):
        read(write(tmp_path, "a.csv", f"a,b\ntea,{'hot ' * 40_000}"))


def test_paths_that_hold_no_document_are_refused(tmp_path):
    with pytest.raises(DocumentError, match="the folder has no documents"):
        read(tmp_path)
    with pytest.raises(DocumentError, match=r"ab\\x1bsent: no such file or folder"):
        read(tmp_path / "ab\x1bsent")
    with pytest.raises(DocumentError, match="cannot be read"):
        read(tmp_path / ("a" * 300))
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(DocumentError, match="not an ordinary file"):
        read(tmp_path)


def test_oversized_files_are_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "a.txt").open("wb") as large:
        large.truncate(MAX_TEXT_BYTES + 1)
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "b.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 1_000_001)
    with pytest.raises(DocumentError, match=r"a\.txt: larger than the limit of 50 MB.*\n.*b\.docx: .* limit of 1 MB"):
        read(tmp_path)


def test_the_limit_on_pieces_counts_all_files_together(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PIECES", 3)
    monkeypatch.setattr(pieces, "MAX_PIECES", 3)
    write(tmp_path, "a.txt", "One is here. Two is here.")
    write(tmp_path, "b.txt", "Three is here.")
    assert len(read(tmp_path)) == 3
    write(tmp_path, "c.txt", "Four is here.")
    with pytest.raises(DocumentError, match=r"c\.txt: .* limit of 3 pieces"):
        read(tmp_path)
    with pytest.raises(DocumentError, match=r"pasted: .* limit of 3 pieces"):
        texts("Tea is hot. " * 4)


@pytest.mark.parametrize(
    ("name", "unit"),
    [("a.txt", "Tea.\n\n"), ("a.md", "Tea.\n\n"), ("a.rst", "- Tea\n"), ("a.csv", "tea,4\n"), ("a.html", "<p>Tea.")],
)
def test_too_many_paragraphs_are_refused_before_they_are_cut(tmp_path, monkeypatch, name, unit):
    monkeypatch.setattr(pieces, "MAX_PIECES", 3)
    monkeypatch.delattr(reading, "cut_into_pieces")
    with pytest.raises(DocumentError, match="limit of 3 pieces"):
        read(write(tmp_path, name, unit * 9))


def test_importing_loads_no_model_library_and_no_formats_library():
    heavy = {"torch", "transformers", "datasets", "lxml", "pypdfium2", "docutils", "anydoc", "openpyxl", "markdown_it"}
    code = f"import sys, chat_mike.documents; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1]).strip() == b""
