"""A value gets a column's name only when the header is certain."""

import pytest

from chat_mike.documents import read_file


def rows(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return [piece["text"] for piece in read_file(folder / name).pieces]


@pytest.mark.parametrize(
    ("sheet", "last"),
    [
        # The header is certain.
        ("Ware,Preis/Tee,4/Brot,3", "Ware: Brot; Preis: 3"),
        ("Name,Team,Desk/Ann,Sales,north", "Name: Ann; Team: Sales; Desk: north"),
        (",Free,Pro/Export,no,yes", "Export; Free: no; Pro: yes"),
        ("Region,2023,2024/North,5,7", "Region: North; 2023: 5; 2024: 7"),
        ("Wer,Wo/" + "Ann,Ulm/Tom,Bonn/" * 5 + "Eva,Ulm", "Wer: Eva; Wo: Ulm"),
        ("Item,Price,Stock/Tea,,12/Pie,3,", "Item: Pie; Price: 3"),
        (",,/,Item,Price/,Tea,4", "Item: Tea; Price: 4"),
        ("Shop list,,/Made by,Anna,/Item,Price,Stock/Tea,4,12", "Item: Tea; Price: 4; Stock: 12"),
        ("Item,Price//Tea,4//Pie,3/Jam,2", "Item: Jam; Price: 2"),
        ("Name,Team,City/Ann,Sales,York//Tom,Legal,Hull/Eva,Post,Ely", "Name: Eva; Team: Post; City: Ely"),
        ("Item,Price/Tea,4//Pie,free/Jam,2", "Item: Jam; Price: 2"),
        ("Name,Team/Ann,Sales//Tom,Legal/Eva,Sales", "Name: Eva; Team: Sales"),
        ("Question,Answer/Is it hot?,Very.//Who makes it?,Ann does./Where?,In Ghent.", "In Ghent."),
        ("Item,Weight,Stock/,kg,-/Tea,4,2", "Item: Tea; Weight (kg): 4; Stock: 2"),
        ("Item,Price/Tea,4//Food,/Pie,3", "Item: Pie; Price: 3"),
        ("Item,Price/Tea,4/Country,Delivery days/France,3", "Country: France; Delivery days: 3"),
        ("Item,Price,,Land,Tage/Tea,4,,Peru,9/Pie,3,,,", "Land: Peru; Tage: 9"),
        ("City,Post,,Van,/,S,L,S,L/York,1,2,3,4", "City: York; Post S: 1; Post L: 2; Van S: 3; Van L: 4"),
        ("Field,Type,Note/id,number,Order id/name,text,Full name", "Field: name; Type: text; Note: Full name"),
        # It is not.
        ("Maker,Acme/Weight,2/Height,30", "Height: 30"),
        ("Cancellation,No fee/Deposit,a fifth", "Deposit: a fifth"),
        ("Kettle,n/a,red|Toaster,31,blue", "Toaster; 31; blue"),
        ("Kettle,24/Toaster,31.5", "Toaster: 31.5"),
        ("Kettle,2 kg,red/Toaster,300 g,blue", "Toaster; 300 g; blue"),
        ("Item,Price/Tea,4//Land,Sprache/Peru,Spanisch", "Peru: Spanisch"),
        ("Name,Team/Ann,Sales//Peru,Lima/Cuba,Havana", "Cuba: Havana"),
        ("Item,Price/Tea,4//Tax,20%", "Tax: 20%"),
        ("Item,Price,Stock/Tea,4,12/Pie,3,50,9", "Pie; 3; 50; 9"),
    ],
)
def test_a_sheets_last_row(tmp_path, sheet, last):
    assert rows(tmp_path, "a.csv", sheet.replace("|" if "|" in sheet else "/", "\n"))[-1] == last


@pytest.mark.parametrize(
    ("sheet", "places"),
    [
        ("Name,Team/Ann,Sales//Zoë,Legal/Kim,Design", ["line 4"]),
        ("Name,Team/Ann,Sales/,/Zoë,Legal/Kim,Design", ["line 4"]),
        ("Item,Price,Stock/Tea,4,12/Pie,3,50,9/Jam,2,7/Egg,1,50,3", ["line 3"]),
        ("Item,Price/Tea,4//Pie,3/Jam,2", []),
        ("Item,Price,Stock/Tea,4,12//Made by,Anna", []),
        ("Item,Price/Tea,4//Name,Team/Ann,Sales", []),
    ],
)
def test_rows_that_lose_a_headers_names_get_a_notice(tmp_path, sheet, places):
    (tmp_path / "a.csv").write_text(sheet.replace("/", "\n"), encoding="utf-8")
    assert [notice.place for notice in read_file(tmp_path / "a.csv").notices] == places


def test_two_columns_of_words_keep_their_bold_names_past_an_empty_row(tmp_path):
    page = "<table><tr><td><b>Wer</b><td><b>Wo</b><tr><td>Ann<td>Ulm<tr><td><td><tr><td>Tom<td>Bonn<tr><td>Eva<td>Kiel"
    assert rows(tmp_path, "a.html", page)[-1] == "Wer: Eva; Wo: Kiel"


def test_a_row_of_no_units_is_no_data(tmp_path):
    assert rows(tmp_path, "a.csv", "Name,Desk\n,-\nAnn,4") == ["Name: Ann; Desk: 4"]


def test_merged_cells_are_titles_or_are_said_once_for_each_name(tmp_path):
    page = (
        "<table><tr><th colspan=3>Fees<tr><th>City<th>Post<th>Van<tr><td colspan=3>North<tr><td>York<td colspan=2>free"
        "</table><table><tr><td>Name<td colspan=2>Ann<tr><td>Desk<td>north<td>upstairs</table>"
    )
    expected = ["Fees: North:", "City: York; Post: free; Van: free", "Name: Ann", "Desk; north; upstairs"]
    assert rows(tmp_path, "a.html", page) == expected


def test_a_header_that_markdown_forces_on_labels_and_values_names_nothing(tmp_path):
    assert rows(tmp_path, "a.md", "| Weight | 2 kg |\n|-|-|\n| Height | 30 cm |") == ["Weight: 2 kg", "Height: 30 cm"]


def test_a_sheet_saved_as_text_keeps_empty_and_quoted_cells_in_their_columns(tmp_path):
    sheet = 'Item\tPrice\tNote\r\n\t4\t"Hot,\nor cold"\r\nPie\t\tBig\r\n'
    assert rows(tmp_path, "a.txt", sheet) == ["Price: 4; Note: Hot, or cold", "Item: Pie; Note: Big"]


def test_a_merged_cell_over_names_groups_them(tmp_path):
    page = "<table><tr><td>Details<td colspan=2>Values<tr><td>Item<td>Price<td>Stock<tr><td>Tea<td>4<td>2</table>"
    assert rows(tmp_path, "a.html", page) == ["Details Item: Tea; Values Price: 4; Values Stock: 2"]


def test_a_title_over_tables_side_by_side_does_not_join_them(tmp_path):
    page = "<table><tr><td colspan=5>Shop<tr><td>Item<td>Price<td><td>Item<td>Price<tr><td>Tea<td>4<td><td>Pie<td>3"
    assert rows(tmp_path, "a.html", page) == ["Shop:", "Item: Tea; Price: 4", "Shop:", "Item: Pie; Price: 3"]
