"""The PDF reader, on pages set in the test."""

from pathlib import Path

import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, RectangleObject, StreamObject, TextStringObject

from chat_mike.documents import read_file

CASES = Path(__file__).with_name("documents")
FONTS = {"/Plain": "/Helvetica", "/Bold": "/Helvetica-Bold", "/Code": "/Courier"}


def names(entries):
    return DictionaryObject({NameObject(k): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()})


def at(line, text, x=50, font="Plain", size=10):
    return f"BT /{font} {size} Tf {x} {750 - 12 * line} Td ({text}) Tj ET"


def write_pdf(folder, pages, bookmarks=(), password=None):
    """`pages` are lists of what `at` gives, and `bookmarks` are (title, page) pairs."""
    fonts = {key: names({"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": font}) for key, font in FONTS.items()}
    writer = PdfWriter()
    for texts in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = names({"/Font": names(fonts)})
        content = StreamObject()
        content.set_data(" ".join(texts).encode())
        page.replace_contents(content)
    for title, page_number in bookmarks:
        writer.add_outline_item(title=title, page_number=page_number)
    if password is not None:
        writer.encrypt(password, owner_password="owner")
    writer.write(folder / "guide.pdf")
    return folder / "guide.pdf"


def lines(*texts):
    return [at(number, text) for number, text in enumerate(texts)]


def read(file, *keys):
    return [tuple(piece.get(key) for key in keys or ("title", "text")) for piece in read_file(file).pieces]


def test_hyphenation_is_undone_unless_the_word_is_a_compound(tmp_path):
    page = lines("Oolong is a well-known tea whose prepa-", "ration follows a well-", "known method.")
    assert read(write_pdf(tmp_path, [page])) == [
        ("Guide", "Oolong is a well-known tea whose preparation follows a well-known method.")
    ]


def test_a_sentence_crosses_pages_and_a_running_line_is_kept_once(tmp_path):
    bodies = ["Tea is made from", "the leaves of", "a shrub. It is hot."]
    pages = [[at(0, "Ring 555 0101"), at(4, body), at(58, number)] for number, body in enumerate(bodies, start=1)]
    assert read(write_pdf(tmp_path, pages), "text", "page") == [
        ("Tea is made from the leaves of a shrub.", 1),
        ("It is hot.", 3),
        ("Ring 555 0101", 1),
    ]


def test_bookmarks_become_titles_and_the_contents_are_left_out(tmp_path):
    pages = [
        lines("Welcome.", "1 Brewing . . . . . . . 2"),
        lines("1 Brewing", "Boil water.", "1.1 Pots", "Warm them."),
    ]
    assert read(write_pdf(tmp_path, pages, bookmarks=[("1 Brewing", 1), ("Pots", 1)]))[-2:] == [
        ("Guide > 1 Brewing", "Boil water."),
        ("Guide > 1.1 Pots", "Warm them."),
    ]
    assert not [text for _, text in read(tmp_path / "guide.pdf") if "Brewing" in text]


def test_prose_beside_a_chapters_contents_is_kept_and_so_is_a_list_of_prices(tmp_path):
    entries = lines("Contents", "Pots ...... 2", "Cups ...... 3", "Lids ...... 3", "Tins ...... 4")
    pages = [
        [*entries, at(7, "Tea is hot.")],
        lines("It is wet."),
        lines("List of prices", "Pot ...... 12", "Cup ...... 3"),
    ]
    texts = [text for _, text in read(write_pdf(tmp_path, pages))]
    assert texts == ["Contents", "Tea is hot.", "It is wet.", "List of prices", "Pot: 12", "Cup: 3"]


def test_type_shows_headings_code_lists_and_exponents(tmp_path):
    page = [
        at(0, "Tea", size=20),
        at(2, "Brewing", font="Bold"),
        at(3, "For the best cup that you have had, start the pot with:"),
        at(4, "brew --green", font="Code"),
        at(6, "1. Wait"),
        at(7, "2. Pour"),
        f"BT /Plain 10 Tf 50 {750 - 12 * 9} Td (It holds 10) Tj /Plain 7 Tf 4 Ts (3) Tj /Plain 10 Tf 0 Ts ( ml.) Tj ET",
    ]
    assert read(write_pdf(tmp_path, [page]), "title", "text", "kind")[1:] == [
        ("Tea > Brewing", "brew --green", "code"),
        ("Tea > Brewing", "Wait", "item"),
        ("Tea > Brewing", "Pour", "item"),
        ("Tea > Brewing", "It holds 10^3 ml.", None),
    ]


def test_a_table_keeps_wrapped_and_empty_cells_in_their_columns_even_on_its_side(tmp_path):
    rows = [("Kind", "Days", "Terms"), ("Annual", "25", "Ask two"), ("", "", "weeks ahead"), ("Unpaid", "", "Ask HR")]
    page = [at(n, cell, x) for n, row in enumerate(rows) for x, cell in zip((50, 150, 250), row, strict=True) if cell]
    expected = [("Kind: Annual; Days: 25; Terms: Ask two weeks ahead",), ("Kind: Unpaid; Terms: Ask HR",)]
    assert read(write_pdf(tmp_path, [page]), "text") == expected
    assert read(write_pdf(tmp_path, [["0 1 -1 0 800 0 cm", *page]]), "text") == expected


def test_columns_are_read_one_after_the_other():
    assert [text for _, text in read(CASES / "columns-by-row.pdf")] == [
        "The ferry leaves the north pier at eight and reaches the island by noon on calm days.",
        "Bicycles travel free of charge but must be tied to the rail on the lower deck.",
    ]


def test_columns_may_stand_between_short_lines(tmp_path):
    left = ["The canteen opens at eight and", "serves hot food until two, and"]
    right = ["visitors must sign in at the desk", "before they may come and eat."]
    page = [at(n, text, x) for x, texts in ((50, left), (300, right)) for n, text in enumerate(texts)]
    page += [at(4 + 2 * n, f"Rule {n} holds.") for n in range(8)]
    assert read(write_pdf(tmp_path, [page]), "text")[0] == (" ".join(left + right),)


def test_a_centred_header_names_the_column_below_it(tmp_path):
    page = [at(0, "Grade"), at(0, "Days", 110), at(0, "Terms", 300), at(2, "Junior"), at(2, "25", 110)]
    page += [at(4, "Senior"), at(4, "Ask the head of your department two weeks ahead", 150)]
    assert read(write_pdf(tmp_path, [page]), "text")[1] == (
        "Grade: Senior; Terms: Ask the head of your department two weeks ahead",
    )


def test_a_name_that_counts_with_the_pages_and_a_recurring_field_are_no_header(tmp_path):
    pages = [lines(f"Room {number}", "Price: 80") for number in (1, 2, 3)]
    assert read(write_pdf(tmp_path, pages)) == [("Guide", f"Room {number}\nPrice: 80") for number in (1, 2, 3)]


def test_each_invoice_keeps_its_own_total():
    assert ("Invoices > Invoice 102", "Total due: 3400 EUR") in read(CASES / "invoices.pdf")


def test_scanned_pages_get_a_notice_and_blank_ones_do_not(tmp_path):
    pieces, (notice,) = read_file(CASES / "part-scan.pdf")
    assert pieces
    assert "part-scan.pdf, pages 2, 3: 2 pages have no text" in str(notice)
    assert not read_file(write_pdf(tmp_path, [lines("Tea is hot."), []])).notices


def test_a_locked_pdf_gets_a_notice(tmp_path):
    (notice,) = read_file(write_pdf(tmp_path, [lines("Tea is hot.")], password="secret")).notices
    assert notice.cause == "the PDF is encrypted. Save a copy without a password."


def test_a_kits_contents_are_no_table_of_contents(tmp_path):
    page = lines("Contents", "Screws ...... 12", "Legs ...... 4")
    assert read(write_pdf(tmp_path, [page]), "text")[1:] == [("Screws: 12",), ("Legs: 4",)]


def test_struck_letters_are_left_out_and_underlined_ones_are_not(tmp_path):
    page = [at(0, "Leave is 2025 days."), "89.5 753 m 100.6 753 l S", "50 748.5 m 77 748.5 l S"]
    assert read(write_pdf(tmp_path, [page]), "text") == [("Leave is 25 days.",)]


def test_a_drawn_box_in_a_line_leaves_a_gap(tmp_path):
    pieces, notices = read_file(write_pdf(tmp_path, [["38 749 9 9 re S", at(0, "Flood damage")]]))
    assert [piece["text"] for piece in pieces] == ["[unread picture] Flood damage"]
    assert [notice.place for notice in notices] == ["page 1"]


def test_names_that_miss_a_column_name_none(tmp_path):
    rows = [("City", "Small parcel", ""), ("York", "4", "6"), ("Leeds", "3", "5")]
    page = [at(2 * n, cell, x) for n, row in enumerate(rows) for x, cell in zip((50, 150, 250), row, strict=True)]
    assert read(write_pdf(tmp_path, [page]), "text")[1:] == [("York; 4; 6",), ("Leeds; 3; 5",)]


def test_a_forms_ticks_and_empty_fields_are_read(tmp_path):
    writer = PdfWriter(
        write_pdf(tmp_path, [[at(0, "Flood", 65), at(2, "Fire", 65), at(4, "Boat:"), at(6, "Sign it.")]])
    )
    fields = ArrayObject()
    for line, left, kind, state in [(0, 50, "/Btn", "/Off"), (2, 50, "/Btn", "/Yes"), (4, 80, "/Tx", "/Off")]:
        field = names(
            {"/Subtype": "/Widget", "/FT": kind, "/AS": state, "/AP": names({"/N": names({"/Yes": names({})})})}
        )
        field[NameObject("/T")] = TextStringObject(f"field {line}")
        field[NameObject("/Rect")] = RectangleObject((left, 748 - 12 * line, left + 11, 759 - 12 * line))
        fields.append(writer.add_annotation(0, field).indirect_reference)
    writer.root_object[NameObject("/AcroForm")] = names({"/Fields": fields})
    writer.write(tmp_path / "form.pdf")
    assert read(tmp_path / "form.pdf", "text") == [("☐ Flood",), ("☒ Fire",), ("Boat: (blank)",), ("Sign it.",)]


@pytest.mark.parametrize(
    ("salary", "text"),
    [
        (f"{at(0, '91,000', 95)} 94 747 33 12 re f", "Ann earns [unread word] a year."),
        (f"94 747 33 12 re f {at(0, '91,000', 95)}", "Ann earns [unread word] a year."),
        (f"{at(0, '91,000', 95)} 94 747 14 12 re f", "Ann earns [unread word] a year."),
        (f"q 1 g {at(0, '91,000', 95)} Q", "Ann earns [unread word] a year."),
        (f"q 3 Tr {at(0, '91,000', 95)} Q", "Ann earns [unread word] a year."),
        (f"{at(0, '91,000', 95)} q 1 g 94 747 33 12 re f Q {at(0, '45,500', 95)}", "Ann earns 45,500 a year."),
        (f"{at(0, '45,500', 95)} {at(-9, 'Or 91,000.')} {at(4, 'Or 91,000.', 700)}", "Ann earns 45,500 a year."),
        (f"{at(0, '45,500', 95)} q 0 0 9 9 re W n {at(4, 'Or 91,000.')} Q", "Ann earns 45,500 a year."),
    ],
)
def test_what_the_page_does_not_show_is_left_out_with_a_notice(tmp_path, salary, text):
    pieces, notices = read_file(write_pdf(tmp_path, [[at(0, "Ann earns", 47), salary, at(0, "a year.", 129)]]))
    assert [piece["text"] for piece in pieces] == [text]
    assert "page 1: text that is covered or not shown" in str(notices[0])


def test_faint_reversed_and_scanned_text_is_seen_on_a_turned_and_cropped_page(tmp_path):
    scan = "q 300 0 0 40 40 650 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    page = [f"q .85 g {at(0, 'It is light.', size=6)} Q", f"40 722 200 14 re f q 1 g {at(2, 'It is white.')} Q"]
    writer = PdfWriter(write_pdf(tmp_path, [[*page, scan, f"3 Tr {at(7, 'It is scanned.')}"]]))
    writer.pages[0].rotate(90).cropbox = RectangleObject((30, 600, 400, 790))
    writer.write(tmp_path / "turned.pdf")
    assert read(tmp_path / "turned.pdf", "text") == [("It is light.",), ("It is white.",), ("It is scanned.",)]
    assert not read_file(tmp_path / "turned.pdf").notices


def test_the_text_that_ocr_puts_under_a_scan_is_read_and_that_under_a_smaller_picture_is_not(tmp_path):
    picture = "q {} cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
    pages = [[at(0, "Tea is hot."), picture.format(place)] for place in ("600 0 0 800 0 0", "200 0 0 60 0 720")]
    assert read(write_pdf(tmp_path, pages), "text", "page") == [("Tea is hot.", 1)]


def test_a_footnote_goes_into_its_sentence_and_not_into_another_pages(tmp_path):
    def cited(line, words):
        return f"BT /Plain 10 Tf 50 {750 - 12 * line} Td ({words}) Tj /Plain 7 Tf 4 Ts (1) Tj 0 Ts ET"

    pages = [
        [cited(0, "Rooms are cheap on all days."), at(2, "They are all warm.")],
        lines("Parking is dear."),
        [
            cited(0, "Post is free."),
            at(2, "Ask at the desk for it."),
            at(58, "1", size=8),
            at(58, "in town", 70, size=8),
        ],
        lines("Goodbye."),
    ]
    texts = [text for (text,) in read(write_pdf(tmp_path, pages), "text")]
    assert [text for text in texts if "town" in text] == ["Post is free [Note: in town]."]
    assert read(write_pdf(tmp_path, pages[2:3]), "text")[0] == ("Post is free [Note: in town].",)


def test_cells_of_two_lines_may_be_centred_under_centred_names(tmp_path):
    page = [at(0, name, x, "Bold") for name, x in (("Ln", 50), ("Title", 220), ("Rate", 350))]
    for top, number, title in ((2, 1, "Holiday"), (5, 2, "Winter")):
        page += [
            at(top, title, 100),
            at(top + 0.55, number),
            at(top + 0.55, f"${number}50", 350),
            at(top + 1.1, "Show", 100),
        ]
    assert read(write_pdf(tmp_path, [page]), "text") == [
        ("Ln: 1; Title: Holiday Show; Rate: $150",),
        ("Ln: 2; Title: Winter Show; Rate: $250",),
    ]
