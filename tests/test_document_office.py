"""Word, Excel, PowerPoint and OpenDocument. LibreOffice saved the .xls and .od* files from the others."""

import tracemalloc
import zipfile
from datetime import date, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Color, Font

from chat_mike.documents import read_file

OFFICE = Path(__file__).with_name("documents") / "office"
MISREADS = OFFICE.with_name("misreads")
UNSEEN = OFFICE.with_name("unseen")


def read(file, *keys):
    return [tuple(piece.get(key) for key in keys) if keys else piece["text"] for piece in read_file(file).pieces]


def test_a_word_document_reads_as_its_page_looks():
    pieces, notices = read_file(OFFICE / "guide.docx")
    assert {piece["title"] for piece in pieces} == {"Hire guide > Rules", "Hire guide > Header and footer"}
    assert [(piece["text"], piece.get("kind")) for piece in pieces] == [
        ("It holds 10^3 ml of H2O.", None),
        ("Fee is 25.", None),
        ("☒ Heater", "item"),
        ("☐ Lights", "item"),
        ("Size: large", None),
        ("☑ Floor ☐ Carpet", "item"),
        (r"The load is \frac{a+1}{2}\le\pi\times r^{2} at most.", None),
        ("Before box.", None),
        ("In the box.", None),
        ("Tab after\nnext line", None),
        ("Press [unread picture] to start.", None),
        ("Warranty: two years", "row"),
        ("Colour: red", "row"),
        ("Maker: Acme", "row"),
        ("Tent: Alpha; Cloth: canvas; Poles: ash", "row"),
        ("Tent: Beta; Cloth: nylon; Poles: steel", "row"),
        ("Alice; Sales; London", "row"),
        ("Bob; Support; Leeds", "row"),
        ("Cara; Finance; York", "row"),
        ("Ask first", "item"),
        ("Inner", "item"),
        ("run --x\n  more", "code"),
        ("Ring 0800", None),
    ]
    assert [notice.cause.partition(",")[0] for notice in notices] == [
        "its pictures were not read.",
        "a picture could not be read",
    ]


@pytest.mark.parametrize("name", ["clauses", "hidden", "symbol"])
def test_an_opendocument_text_reads_as_the_word_file_that_it_was_saved_from(name):
    saved = [
        (title, prefix, text.replace("‑", "-"))
        for title, prefix, text in read(OFFICE / f"{name}.odt", "title", "prefix", "text")
    ]
    assert saved == read(MISREADS / f"{name}.docx", "title", "prefix", "text")


def test_a_footnote_is_a_part_of_its_sentence():
    assert read(OFFICE / "outline.odt", "title", "text")[0] == ("Outline > 1 One > 1.1 Sub", "Text [Note: A note].")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_reads_as_displayed_without_what_is_hidden_or_struck(suffix):
    texts = read(OFFICE / f"prices.{suffix}")
    assert texts.pop(3).startswith("Country: France; Delivery days: ")
    assert texts.pop().startswith("Short date: ")
    assert texts == [
        "Price list 2027:",
        "Product: Kettle; Price: £1,234.50; Discount: 15.0%; From: 1 Mar 2027; Code: 00042; Ready: 9:30 AM",
        "Product: Toaster; Price: (£31.00); Discount: 7.5%; From: 2 Apr 2027; Code: 00007; Ready: 2:00 PM",
        "Country: Spain; Delivery days: 0.3",
        "City: York; Standard Small: 4; Standard Large: 6; Express Small: 8; Express Large: 12",
        "City: Leeds; Standard Small: 3; Express Small: 7; Express Large: TRUE",
    ]


def test_a_formula_gives_its_saved_result_or_else_a_gap():
    assert ("Country: France; Delivery days: 3", 10) in read(OFFICE / "prices.xls", "text", "line")
    pieces, (_, notice) = read_file(OFFICE / "prices.xlsx")
    assert pieces[3]["text"] == "Country: France; Delivery days: [unread formula]"
    assert notice.place == "line 10"


def test_a_date_that_each_computer_shows_its_own_way_is_unambiguous():
    assert read(OFFICE / "prices.xlsx")[-1] == "Short date: 2027-03-01"


def test_a_stray_cell_far_away_costs_nothing_and_too_many_are_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1000000"] = "Tea"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == ["Tea"]
    tracemalloc.start()
    assert "Name: Kettle; Price: 24" in read(UNSEEN / "lastrow.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    for number in range(1, 2300):
        book.active.cell(number, number, "Tea")
    book.save(tmp_path / "a.xlsx")
    assert "limit of 5,000,000 cells" in read_file(tmp_path / "a.xlsx").notices[0].cause


@pytest.mark.parametrize("suffix", ["xls", "ods"])
@pytest.mark.parametrize("name", ["partstruck", "superscript", "filter-left-on"])
def test_raised_struck_and_filtered_cells_read_alike_in_every_workbook(name, suffix):
    assert read(OFFICE / f"{name}.{suffix}") == read(UNSEEN / f"{name}.xlsx")
    for file in (OFFICE / f"{name}.{suffix}", UNSEEN / f"{name}.xlsx"):
        assert ["filtered out" in notice.cause for notice in read_file(file).notices] == [True] * ("filter" in name)


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (5, "0 days", "5 days"),
        (3_000_000, "#,##0 m", "3,000,000 m"),
        (-2.5, "0.0 kg", "-2.5 kg"),
        (7.5, "General hours", "7.5 hours"),
        (1200, "0.0E+0", "1.2E+3"),
        (date(2027, 3, 15), "dd.mm.yyyy", "15.03.2027"),
        (date(2027, 3, 15), "mmm d, yyyy", "Mar 15, 2027"),
        (time(0, 1, 2, 500_000), "mm:ss.0", "01:02.5"),
    ],
)
def test_a_number_format_keeps_its_words_and_stops(tmp_path, value, number_format, text):
    book = openpyxl.Workbook()
    book.active.append(["Takes", value])
    book.active["B1"].number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [f"Takes: {text}"]


def edited(file, folder, old, new):
    with zipfile.ZipFile(file) as original, zipfile.ZipFile(folder / file.name, "w") as copy:
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(old.encode(), new.encode()))
    return folder / file.name


def test_a_header_is_read_only_if_it_is_switched_on(tmp_path):
    assert read(OFFICE / "unused-header.odt") == read(UNSEEN / "unused-header.docx")
    assert (
        "Alder" in read(edited(UNSEEN / "unused-header.docx", tmp_path, "</w:sectPr>", "<w:titlePg/></w:sectPr>"))[-1]
    )
    assert "Alder" not in read(edited(UNSEEN / "unused-header.docx", tmp_path, '"first"', '"even"'))[-1]


def test_a_watermark_is_read_and_blacked_out_words_are_not(tmp_path):
    mark = '<w:pict><v:textpath xmlns:v="urn:schemas-microsoft-com:vml" string=" SUPERSEDED"/></w:pict>'
    assert "SUPERSEDED" in read(edited(UNSEEN / "unused-header.docx", tmp_path, "Ltd</w:t>", f"Ltd</w:t>{mark}"))[-1]
    black = '</w:t></w:r><w:r><w:rPr><w:highlight w:val="black"/></w:rPr><w:t>400 pounds.'
    assert read(edited(UNSEEN / "unused-header.docx", tmp_path, "400 pounds.", black))[0] == (
        "The kettle costs [unread word]"
    )


@pytest.mark.parametrize(
    ("colour", "body", "is_seen"),
    [
        ("FFFFFF", "<w:p>{}</w:p>", False),
        ("FFFFFF", "<w:tbl><w:tr><w:tc><w:p>{}</w:p></w:tc></w:tr></w:tbl>", False),
        ("000080", "<w:p><w:pPr>{navy}</w:pPr>{0}</w:p>", False),
        ("000080", "<w:tbl><w:tr><w:tc><w:tcPr>{navy}</w:tcPr><w:p>{0}</w:p></w:tc></w:tr></w:tbl>", False),
        ("FFFFFF", "<w:p><w:pPr>{navy}</w:pPr>{0}</w:p>", True),
        ("FFFFFF", "<w:tbl><w:tr><w:tc><w:tcPr>{navy}</w:tcPr><w:p>{0}</w:p></w:tc></w:tr></w:tbl>", True),
        ("FFFFFF", '<w:p><w:r><w:drawing><w:anchor behindDoc="1"/></w:drawing></w:r>{}</w:p>', True),
        ("FFFFFF", '<w:background w:color="000080"/><w:p>{}</w:p>', True),
    ],
)
def test_words_in_the_colour_of_what_is_behind_them_leave_a_gap(tmp_path, colour, body, is_seen):
    run = f'<w:r><w:rPr><w:color w:val="{colour}"/></w:rPr><w:t>Or 300.</w:t></w:r>'
    added = body.format(run, navy='<w:shd w:val="clear" w:fill="000080"/>')
    texts = read(edited(UNSEEN / "unused-header.docx", tmp_path, "<w:sectPr>", f"{added}<w:sectPr>"))
    assert texts[1] == ("Or 300." if is_seen else "[unread word]")


@pytest.mark.parametrize("suffix", ["pptx", "odp"])
def test_slides_keep_their_numbers_and_lose_what_the_audience_does_not_see(suffix):
    pieces = read(OFFICE / f"launch.{suffix}", "title", "prefix", "text", "page")
    chart = ["May; Sold: 4", "June; Sold: 5"] if suffix == "pptx" else []
    assert [(title.rpartition(" > ")[2], prefix.strip(), *rest) for title, prefix, *rest in pieces] == [
        ("Kettle launch", "", "Spring 2027", 1),
        ("Setting up", "-", "Fill it.", 2),
        ("Setting up", "-", "Use cold water.", 2),
        ("Setting up", "-", "It costs £30.", 2),
        *(("Models", "", row, 4) for row in ["Model: Mini; Colour: red", "Model: Maxi; Colour: blue", *chart]),
        ("Descaling", "a)", "Add vinegar.", 5),
        ("Descaling", "b)", "Boil.", 5),
    ]


def test_a_slide_without_a_title_does_not_take_the_one_before(tmp_path):
    deck = edited(OFFICE / "launch.pptx", tmp_path, ">Descaling<", "><")
    assert read(deck, "title", "text")[-1] == ("Kettle launch > Slide 5", "Boil.")


def test_a_duration_a_long_code_and_a_formatted_tables_header_are_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Wer", "Wo"), ("Ann", "Ulm"), (), ("Shift", timedelta(hours=36)), ("Code", 4006381333931)]:
        book.active.append(row)
    book.active.append(("Start", time(6, 8, 38)))
    book.active["B6"].number_format = "h:mm"
    book.active.add_table(openpyxl.worksheet.table.Table(displayName="Staff", ref="A1:B2"))
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == ["Wer: Ann; Wo: Ulm", "Shift: 36:00:00", "Code: 4006381333931", "Start: 6:08"]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_cell_in_the_colour_of_its_fill_leaves_a_gap_and_raised_marks_cite_their_notes(suffix):
    pieces, (notice,) = read_file(OFFICE / f"white.{suffix}")
    assert [piece["text"] for piece in pieces] == [
        "Ware: Kettle; Lager: [unread word]",
        "Ware: Iron; Lager: [unread word]",
        "Ware: Fan",
        "Ware: Lamp; Lager: Ask [unread word]",
        "Ware: Mixer; Lager: North",
        "Ware: Hob; Lager: South",
        "Ware: Oven; Lager: £35 [Note: Members only] [Note: Weekdays only]",
        "Ware: Grill; Lager: £25 [Note: Used only]",
    ]
    assert "words could not be read" in notice.cause


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_white_cell_that_a_condition_may_fill_is_read(suffix):
    assert read(OFFICE / f"conditional.{suffix}")[0] == "Audit: Late"


@pytest.mark.parametrize(
    ("colour", "number_format", "is_table", "shown"),
    [
        (Color(theme=0), "0", False, "[unread word]"),
        (Color(indexed=9), "0", False, "[unread word]"),
        (Color(theme=1), "[White]0", False, "[unread word]"),
        (Color(theme=0), "0;[Red]-0", False, "[unread word]"),
        (Color(theme=0), "[Red]0", False, "70"),
        (Color(theme=0, tint=-0.5), "0", False, "70"),
        (Color(theme=0), "0", True, "70"),
    ],
)
def test_a_cells_colour_may_come_from_the_theme_the_format_or_a_table(tmp_path, colour, number_format, is_table, shown):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Price"])
    book.active.append(["Tea", 70])
    book.active["B2"].font, book.active["B2"].number_format = Font(color=colour), number_format
    if is_table:
        book.active.add_table(openpyxl.worksheet.table.Table(displayName="Prices", ref="A1:B2"))
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [f"Item: Tea; Price: {shown}"]


@pytest.mark.parametrize("suffix", ["pptx", "odp"])
def test_a_slide_shows_white_words_only_on_a_dark_background_shape_table_or_layout(suffix):
    gap = "[unread word]"
    assert read(OFFICE / f"white.{suffix}") == [
        *("It costs 30.", gap, gap, gap, "SEEN in red."),
        *("SEEN on dark.", gap),
        *("SEEN over shape.", "SEEN in shape.", gap),
        "Model: Mini; SEEN Price: 20",
        "It is 40.",  # A box beside this slide is left out.
        "SEEN on layout.",
    ]


@pytest.mark.parametrize(
    ("colour", "side", "is_covered"),
    [("000000", 2, True), ("000000", 0.1, False), ("ffffff", 2, True), ("ff0000", 2, False), ("ff0000", 30, True)],
)
def test_words_under_a_patch_on_a_slide_leave_a_gap(tmp_path, colour, side, is_covered):
    frame = (
        f'<a:xfrm><a:off x="720000" y="1800000"/><a:ext cx="{int(side * 360000)}" cy="{int(side * 360000)}"/></a:xfrm>'
    )
    fill = f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>'
    patch = f'<p:sp><p:nvSpPr><p:cNvPr id="9" name="Box"/></p:nvSpPr><p:spPr>{frame}{fill}</p:spPr></p:sp>'
    hidden = '<p:sp><p:nvSpPr><p:cNvPr id="4" name="TextBox 3" hidden="1"/>'
    deck = edited(OFFICE / "launch.pptx", tmp_path, hidden, patch + hidden)

    (tmp_path / "styled").mkdir()
    style = f'<style:graphic-properties draw:fill="solid" draw:fill-color="#{colour}"/>'
    style = f'<office:automatic-styles><style:style style:name="box" style:family="graphic">{style}</style:style>'
    styled = edited(OFFICE / "launch.odp", tmp_path / "styled", "<office:automatic-styles>", style)
    patch = f'<draw:rect draw:style-name="box" svg:x="2cm" svg:y="5cm" svg:width="{side}cm" svg:height="{side}cm"/>'
    for file in (deck, edited(styled, tmp_path, "</draw:page>", patch + "</draw:page>")):
        second = [text for text, page in read(file, "text", "page") if page == 2]
        assert second == (["[unread word]"] * 3 if is_covered else ["Fill it.", "Use cold water.", "It costs £30."])


@pytest.mark.parametrize("suffix", ["docx", "odt"])
def test_paragraphs_under_a_black_box_leave_a_gap(suffix):
    assert read(OFFICE / f"patched.{suffix}") == [
        "Staff are paid monthly.",
        "[unread word]",
        "Pay is reviewed in May.",
        *["[unread word]"] * 2,
        "A rule lies under this.",
        "A bar pushes this down.",
    ]


@pytest.mark.parametrize(
    ("colour", "hides"),
    [
        ('srgbClr val="030303"', True),
        ('prstClr val="black"', True),
        ('sysClr val="windowText" lastClr="000000"', True),
        ('schemeClr val="tx1"', True),
        ('srgbClr val="FFFF00"', False),
    ],
)
def test_a_box_is_black_however_its_colour_is_written(tmp_path, colour, hides):
    file = edited(OFFICE / "patched.docx", tmp_path, 'srgbClr val="000000"', colour)
    assert ("Ann earns 91,000." not in read(file)) == hides


def test_a_black_arrow_hides_nothing(tmp_path):
    assert "Ann earns 91,000." in read(edited(OFFICE / "patched.docx", tmp_path, 'prst="rect"', 'prst="line"'))


def test_an_opendocument_text_shows_no_white_words_and_its_header_no_hidden_ones(tmp_path):
    texts = read(OFFICE / "white.odt")
    assert texts[:4] == ["The fee is 30.", "[unread word]", "SEEN on navy.", "Item: Tea; SEEN Price: [unread word]"]
    assert texts[-3:] == ["[unread word]", "Area is 10^-3 and fee £25^1,2 on the 1st.", "Acme [unread word]"]
    navy_page = '<style:page-layout-properties fo:background-color="#000080"'
    assert read(edited(OFFICE / "white.odt", tmp_path, "<style:page-layout-properties", navy_page))[1] == "Floor 9111."


def test_a_column_of_no_width_is_hidden():
    assert read(OFFICE / "no-width.xlsx")[0] == "Item: Tea; Town: York; Left: 4"
