"""What each format's reader makes of a file. PDF, office files and tables have their own tests."""

import json

import pytest

from chat_mike.documents import read_file

MARKDOWN = """\
---
layout: page
---
# Green **tea**

![A cup](cup.png) Brew it at [80 degrees](https://example.org), never
in `boiling` water. It costs &pound;3.

<!-- Check the price. -->
Run cp <file> to get 2*3*4, 1~2, 3~4 or 2<sup>16</sup> <b>cups</b>.

!!! tip

    Warm the pot.

    ```
    warm()
    ```

> [!WARNING]
> It is hot.

> **Note**
>
> It cools.

Kinds {#kinds}
-----

| Name | Origin |
|---|---|
| Sencha | Japan |

Matcha
: A powder.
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
* Two cups

Start it with:

    brew --green
      --fast

OPENING HOURS
The shop opens at nine on every working day.

Day      Opens   Closes
---      -----   ------
Monday   9:00    17:00

--strong
    Doubles the leaves.
"""

RST = """\
Tea
===

.. toctree::
   pots

.. include:: secret.txt

Call :func:`~tea.brew` or see :ref:`the guide <guide>` and `the shop <https://example.org>`_.

.. py:function:: brew(minutes=3)
   :noindex:

   Brews a pot.

   .. versionadded:: 1.2

   .. code-block:: python
      :linenos:

      brew(*cups)

.. warning:: It is hot.

====== ======
Name   Origin
====== ======
Sencha Japan
====== ======

.. csv-table::
   :file: secret.txt
"""

HTML = """\
<html><head><title>Lunch | Acme</title><style>p {color: red}</style></head><body>
<nav>Home</nav><ul><li><a href="/a">About</a></li></ul>
<h1>Lunch<a href="#lunch">¶</a></h1><script>track()</script>
<div class="menu">Soup costs 5 &lt; 6.</div>
<div class="sidebar"><a href="/jobs">Jobs</a></div>
<table><tr><th rowspan="2">Dish</th><th colspan="2">Price</th></tr><tr><th>small</th><th>large</th></tr>
<tr><td rowspan="2">Pie</td><td>4</td><td>6</td></tr><tr><td>5</td><td>7</td></tr></table>
<table><tr><td>Cook</td><td>Anna</td></tr><tr><td>Seats</td><td>forty</td></tr></table>
<footer>Ring <a href="tel:1">555 0101</a></footer></body></html>
"""

JSONL = """\
"Tea is a drink. It is hot."
{"title": "Pots", "text": "A pot has a spout."}
{"title": null, "text": "Tea costs £3."}
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content, *keys):
        (tmp_path / name).write_bytes(content.encode())
        pieces, notices = read_file(tmp_path / name)
        assert not notices
        return [tuple(piece.get(key) for key in keys or ("title", "text")) for piece in pieces]

    return read


def test_markdown_loses_its_marks_and_keeps_its_symbols(read):
    assert read("drinks.md", MARKDOWN, "title", "text", "line") == [
        ("Green tea", "Brew it at 80 degrees, never in boiling water.", 6),
        ("Green tea", "It costs £3.", 7),
        ("Green tea", "Run cp <file> to get 2*3*4, 1~2, 3~4 or 2^16 cups.", 10),
        ("Green tea", "Tip: Warm the pot.", 14),
        ("Green tea", "warm()", 16),
        ("Green tea", "Warning: It is hot.", 21),
        ("Green tea", "Note: It cools.", 25),
        ("Green tea > Kinds", "Name: Sencha; Origin: Japan", 32),
        ("Green tea > Kinds > Matcha", "A powder.", 35),
    ]


def test_plain_text_shows_its_structure_by_layout(read):
    assert [(title.removeprefix("Green tea"), *rest) for title, *rest in read("a", TEXT, "title", "text", "kind")] == [
        (
            "",
            "Dr. Lee brews green tea at 80.5 degrees, as they do in Japan, because boiling water would spoil this "
            "well-known drink.",
            None,
        ),
        ("", "It costs £3.", None),
        ("", "You will need:", None),
        ("", "A pot that holds enough water for all of the guests", "item"),
        ("", "Two cups", "item"),
        ("", "Start it with:", None),
        ("", "brew --green\n  --fast", "code"),
        (" > OPENING HOURS", "The shop opens at nine on every working day.", None),
        (" > OPENING HOURS", "Day: Monday; Opens: 9:00; Closes: 17:00", "row"),
        (" > OPENING HOURS > --strong", "Doubles the leaves.", None),
    ]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "It opened in the spring of\n1984. It is big.", ["It opened in the spring of 1984.", "It is big."]),
        ("a.txt", "水壶的型号是 k2\n2.0版。", ["水壶的型号是 k2 2.0版。"]),
        ("a.txt", "Soup ....... 4.50\nFish pie .... 12", ["Soup: 4.50", "Fish pie: 12"]),
        ("a.txt", "Name    Role\nTom     Driver", ["Name: Tom; Role: Driver"]),
        ("a.md", '---\n"layout": post\nlast modified: 2020\n---\nIt is red.', ["Last modified: 2020", "It is red."]),
        ("a.md", "import Tabs from '@theme/Tabs';\n\n{% hint %}\nUnplug it.\n{% endhint %}", ["Hint: Unplug it."]),
        ("a.md", "It is bright[^1]\n\n[^1]: 800lm", ["It is bright [Note: 800lm]"]),
        ("a.html", "<div>Total due</div><div>£120</div>", ["Total due: £120"]),
        ("a.html", "<ul>Bring<li>Towel</li>or robe</ul>", ["Bring", "Towel", "or robe"]),
        ("a.html", f"<p>It is{' very' * 10} long<br>and wraps.</p>", [f"It is{' very' * 10} long and wraps."]),
        ("a.html", "<div><a href=a>Home</a> | <a href=b>Shop</a></div><p>Open daily.", ["Open daily."]),
        ("a.html", "<h1>Gym</h1><ul><li><a href=a>Home</a></ul><main>Open daily.</main>", ["Open daily."]),
        ("a.csv", "Tom,Cook,555 0102\nAnn,Clerk,555 0103", ["Tom; Cook; 555 0102", "Ann; Clerk; 555 0103"]),
        ("a.csv", "Plan,1 year,2024\nPro,10,12", ["Plan: Pro; 1 year: 10; 2024: 12"]),
        ("a.csv", "Our,Sales,\nshop,May,June\nYork,4,5", ["Our shop: York; Sales May: 4; Sales June: 5"]),
        ("a.csv", "```csv\nShop,Town\nAcme,York\n```", ["Shop: Acme; Town: York"]),
        ("a.md", "##\u00a0Care\nRinse it.", ["Rinse it."]),
        ("a.rst", "..\u00a0warning::\u00a0It is hot.", ["Warning: It is hot."]),
        ("a.tsv", 'Item\tSize\n"Big board\t24\nNail\t3', ['Item: "Big board; Size: 24', "Item: Nail; Size: 3"]),
    ],
)
def test_an_untidy_file_keeps_each_fact_whole(read, name, content, texts):
    assert read(name, content, "text") == [(text,) for text in texts]


def test_unpunctuated_facts_on_their_own_lines_stay_apart(read):
    facts = ["The shop opens at nine on every working day", "Parking is free for the first two hours"]
    assert read("a.txt", "\n".join(facts), "text") == [(fact,) for fact in facts]


def test_restructured_text_is_read_without_sphinx_and_includes_nothing(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.txt").write_text("Password")
    assert read("a.rst", RST) == [
        ("Tea", "Call brew or see the guide and the shop."),
        ("Tea > brew(minutes=3)", "Brews a pot."),
        ("Tea > brew(minutes=3)", "New in version 1.2."),
        ("Tea > brew(minutes=3)", "brew(*cups)"),
        ("Tea", "Warning: It is hot."),
        ("Tea", "Name: Sencha; Origin: Japan"),
        ("Tea", ".. csv-table::\n   :file: secret.txt"),
    ]


def test_a_web_page_is_read_without_menus_and_with_merged_cells(read):
    assert read("a.html", HTML) == [
        ("Lunch", "Soup costs 5 < 6."),
        ("Lunch", "Dish: Pie; Price small: 4; Price large: 6"),
        ("Lunch", "Dish: Pie; Price small: 5; Price large: 7"),
        ("Lunch", "Cook: Anna"),
        ("Lunch", "Seats: forty"),
        ("Lunch", "Ring 555 0101"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        'Dish,Price\nPie,"4,50"\n',
        "Dish;Price\n\n;\nPie;4,50\n",
        "Dish\tPrice\t\nPie\t4,50\t\n",
        "sep=;\nDish; Price\nPie; 4,50",
        "Lunch, this week;\n\nDish;Price\nPie;4,50\n",
    ],
)
def test_a_spreadsheets_row_has_its_column_names_however_it_was_saved(read, content):
    assert read("lunch.csv", content)[-1] == ("Lunch", "Dish: Pie; Price: 4,50")


def test_each_part_of_a_long_row_says_whose_it_is(read):
    parts = read("a.csv", f"Plan,Terms\nPro,{'It is billed yearly. ' * 100}", "text")
    assert len(parts) > 2
    assert all(text.startswith("Plan: Pro; Terms: It is") for (text,) in parts)
    assert sum(text.count("yearly") for (text,) in parts) == 100


def test_jsonl_lines_are_strings_or_objects(read):
    assert read("facts.jsonl", JSONL, "title", "text", "line") == [
        ("Facts", "Tea is a drink.", 1),
        ("Facts", "It is hot.", 1),
        ("Pots", "A pot has a spout.", 2),
        ("Facts", "Tea costs £3.", 3),
    ]


def test_conversations_give_each_knowledge_sentence_once_and_unsplit(read):
    line = json.dumps({"knowledge": [{"title": "Tea", "text": "Hot. Wet."}, "Cups vary."], "turns": []})
    assert read("chats.jsonl", f"{line}\n{line}") == [("Tea", "Hot. Wet."), ("Chats", "Cups vary.")]


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", TEXT), ("a.md", MARKDOWN), ("a.rst", RST), ("a.html", HTML), ("a.jsonl", JSONL)]
)
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_byte_order_marks_line_endings_and_blank_lines_change_nothing(read, name, content, newline):
    assert read(name, f"\ufeff\n{content}\n \n".replace("\n", newline)) == read(name, content)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("faq.md", "## {}\n{}\n\n"),
        ("faq.md", "**{}**\n\n{}\n\n"),
        ("faq.md", "**{}** {}\n\n"),
        ("faq.md", "**Q: {}**\nA: {}\n\n"),
        ("faq.md", "**Q:** {}  \n**A:** {}\n\n"),
        ("faq.md", "- **{}**\n  {}\n"),
        ("faq.md", "{}\n: {}\n\n"),
        ("faq.md", "<details><summary>{}</summary>\n\n{}\n\n</details>\n\n"),
        ("faq.txt", "Q: {}\nA: {}\n"),
        ("faq.txt", "Q. {}\n\nA. {}\n\n"),
        ("faq.txt", "Question: {} Answer: {}\n\n"),
        ("faq.txt", "{}\n{}\n\n"),
        ("faq.txt", "{}\n{}\n"),
        ("faq.txt", "{}\n\n{}\n\n"),
        ("faq.txt", "{}\n    {}\n\n"),
        ("faq.txt", "1. {}\n{}\n\n"),
        ("faq.txt", "1. {}\n\n{}\n\n"),
        ("faq.rst", "{}\n   {}\n\n"),
        ("faq.rst", "**{}**\n\n{}\n\n"),
        ("faq.html", "<dl><dt>{}</dt><dd>{}</dd></dl>"),
        ("faq.html", "<p><b>{}</b><br>{}</p>"),
        ("faq.csv", "{},{}\n"),
    ],
)
def test_an_answer_has_its_question_for_a_title_however_that_was_written(read, name, form):
    pairs = [("Is it free?", "No. It costs £3."), ("Who makes it?", "A shop in Ghent does.")]
    header = "Question,Answer\n" if name.endswith(".csv") else ""
    content = header + "".join(form.format(*pair) for pair in pairs)
    assert read(name, content) == [(f"Faq > {question}", answer) for question, answer in pairs]


def test_a_numbered_faq_may_state_some_of_its_questions(read):
    items = [("Is it free?", "It is."), ("It hums.", "Oil it."), ("I lost mine. Who sells it?", "Anna does.")]
    content = "".join(f" {number}. {asked}\n\n    {answer}\n\n" for number, (asked, answer) in enumerate(items, 1))
    assert read("faq.txt", f"Read on.\n\n{content}")[1:] == [(f"Faq > {asked}", answer) for asked, answer in items]


def test_a_numbered_line_heads_the_sections_that_share_its_number(read):
    content = "1. Leader\n\n1.1. Powers\n\n1. Appoint.\n\n2. Clerk\n\nShe writes.\n\n2.1. Powers\n\nNone."
    titles = ["1. Leader > 1.1. Powers", "2. Clerk", "2. Clerk > 2.1. Powers"]
    assert read("rules.txt", content, "title") == [(f"Rules > {title}",) for title in titles]


def test_the_heading_of_the_contents_heads_nothing_else(read):
    assert read("a.md", "# Tea\n## Contents\n- [Pots](#pots)\n### Pots\nWarm.") == [("Tea > Pots", "Warm.")]


def test_a_table_of_contents_is_left_out_and_a_bare_heading_is_not(read):
    links = "".join(f"- [{name}](#{name})\n" for name in ("Brewing", "Pots", "Closed on Sundays"))
    content = f"# Tea\n## Contents\n{links}## Brewing\nBoil.\n## Pots\nWarm.\n## Closed on Sundays\n"
    assert read("a.md", content) == [("Tea > Brewing", "Boil."), ("Tea > Pots", "Warm."), ("Tea", "Closed on Sundays")]


def test_myst_directives_that_hold_prose_are_not_code(read):
    content = (
        "(tea)=\n# Tea\n```{note}\n:class: wide\nSee {ref}`pots <pot-list>`.\n```\n"
        "````{tab} Linux\n```\n{ref}`brew`\n```\n````\n```{r}\nplot(tea)\n```\n"
    )
    assert read("a.md", content, "title", "text", "kind", "line") == [
        ("Tea", "Note: See pots.", None, 5),
        ("Tea > Linux", "{ref}`brew`", "code", 8),
        ("Tea", "plot(tea)", "code", 12),
    ]


def test_a_hash_is_a_comment_where_headings_are_underlined(read):
    content = "Tea\n===\n\nRun it so.\n\n# brew it strong\nbrew --strong\n\nThen wait."
    assert set(read("a.txt", content, "title")) == {("Tea",)}


def test_a_page_may_class_a_statement_as_a_question(read):
    content = (
        '<table><tr class="toc"><td>1. <a href="#a">It hums.</a></td></tr>'
        '<tr class="question"><td>1.</td><td>It hums.</td></tr>'
        '<tr class="answer"><td></td><td>Oil it.</td></tr></table>'
    )
    assert read("faq.html", content) == [("Faq > 1. It hums.", "Oil it.")]


def test_a_definitions_paragraphs_stay_apart(read):
    assert read("a.md", "Tea\n: It is a leaf.\n\n  It grows.\n", "text") == [("It is a leaf.",), ("It grows.",)]


def test_a_list_of_links_into_the_page_is_left_out_wherever_it_stands(read):
    contents = '<dl><dt><a href="a.html#pots">Pots</a></dt><dd><a href="#warm">Warming them</a></dd></dl>'
    elsewhere = '<ul><li><a href="b.html#cups">Cups</a></li><li><a href="b.html">Spoons</a></li></ul>'
    content = f'<h1>Tea</h1>{contents}<h2 id="pots">Pots</h2><p id="warm">Warm it.</p>{elsewhere}'
    assert read("a.html", content, "text") == [("Warm it.",), ("Cups",), ("Spoons",)]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.html", "<style>.old{display:none}</style><p>It is <i class='x old'>free</i> £5.", ["It is £5."]),
        ("a.html", "<style>@media print{.tip{display:none}}</style><p class=tip>Rinse it.", ["Rinse it."]),
        ("a.html", "<style>.a{display:none}.open .a{display:block}</style><p class=a>Rinse it.", ["Rinse it."]),
        ("a.html", "<a aria-controls=a></a><div id=a hidden>Rinse it.</div>", ["Rinse it."]),
        (
            "a.html",
            "<script></script><p>Press <span><span hidden>Command</span><span hidden>Ctrl</span></span>.",
            ["Press Command / Ctrl."],
        ),
        ("a.html", "<aside><label>Index</label><input type=search></aside><p>Rinse it.", ["Rinse it."]),
        (
            "a.html",
            "<p>Rinse it.<div class=nav><a accesskey=n href=b>Next</a> Chapter 2. Drying it</div>",
            ["Rinse it."],
        ),
        ("a.html", "<p><input type=checkbox> Flood<p><input type=checkbox checked> Fire", ["☐ Flood", "☒ Fire"]),
        ("a.html", "<p>Size: <select><option>S<option selected>L</select> for <input value=Ann>", ["Size: L for Ann"]),
        ("a.html", "<p>Add <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> cup.", ["Add 1/2 cup."]),
        ("a.html", "<p>Take 50 <font face=Symbol>m</font>g.", ["Take 50 μg."]),
        ("a.html", "<p>Press <img alt=Start> twice.<img><p><img alt=Kettle>", ["Press Start twice."]),
        ("a.md", "It is <span hidden>free</span> £5.", ["It is £5."]),
        (
            "a.md",
            "- Pots\n- Cups\n- Lids\n## Pots\n## Cups\n## Lids\nRed.",
            ["Pots", "Cups", "Lids", "Pots", "Cups", "Red."],
        ),
        ("a.md", "## Contents\n1. Pots\n2. Cups\n## 1. Pots\nWarm.\n## 2. Cups\nRed.", ["Warm.", "Red."]),
        ("a.md", "- Hot?\n- Wet?\n- Red?\n## Hot?\nVery.\n## Wet?\nVery.\n## Red?\nVery.", ["Very."] * 3),
        ("a.txt", "Q1: Sales rose.\n\nQ2: Sales fell.", ["Q1: Sales rose.", "Q2: Sales fell."]),
        ("a.txt", "Q: Which is hot?\n\nA) Tea\n\nB) Ice", ["A) Tea", "B) Ice"]),
        ("a.txt", "- 18 C in the freezer.\n+ 4 C in the fridge.", ["- 18 C in the freezer.", "+ 4 C in the fridge."]),
        ("a.txt", "- 2 eggs\n- 3 figs", ["2 eggs", "3 figs"]),
    ],
)
def test_what_is_seen_is_read_and_nothing_else(read, name, content, texts):
    assert read(name, content, "text") == [(text,) for text in texts]


@pytest.mark.parametrize("icon", ["<img src=a.png>", "<img src=a.png alt=[Note]>", ""])
def test_a_table_that_only_puts_an_icon_beside_a_note_is_read_as_prose(read, icon):
    note = f"<table><tr><td rowspan=2>{icon}<th>Note<tr><td><p>Save first. Undo is lost.</table>"
    assert read("a.html", note, "text") == [("Note: Save first.",), ("Undo is lost.",)]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.html", "<p>Press <img src=a.png> twice.", "Press [unread picture] twice."),
        ("a.md", "| Plan | Export |\n|-|-|\n| Pro | ![](a.png) |", "Plan: Pro; Export: [unread picture]"),
        ("a.html", "<p>It is <math><mtable></mtable></math>.", "It is [unread equation]."),
        ("a.txt", "Take 50 \uf06dg.", "Take 50 \ufffdg."),
    ],
)
def test_what_cannot_be_read_leaves_a_gap_and_a_notice(tmp_path, name, content, text):
    (tmp_path / name).write_bytes(content.encode())
    (piece,), (notice,) = read_file(tmp_path / name)
    assert piece["text"] == text
    assert notice.place == f"line {piece['line']}"
    assert "could not be read" in notice.cause


def test_items_keep_the_numerals_that_they_show(read):
    assert read("a.html", "<ol type=I start=14><li>Pay.</ol>", "prefix") == [("\nXIV. ",)]
    assert read("a.html", "<style>.r{list-style:lower-roman}</style><ol class=r><li>Pay.", "prefix") == [("\ni. ",)]
    assert read("a.txt", "i. Pay.\nii. Go.", "prefix") == [("\ni. ",), ("\nii. ",)]
    assert read("a.rst", "b. Pay.\nc. Go.", "prefix") == [("\nb. ",), ("\nc. ",)]


def test_a_very_long_line_of_restructured_text_is_read(read):
    assert read("a.rst", "Tea is hot. " * 1000, "text") == [("Tea is hot.",)] * 1000


def test_rows_of_html_in_markdown_have_their_lines(read):
    content = "Sizes.\n\n<table>\n<tr><th>Cup<th>Holds</tr>\n<tr><td>Small<td>4</tr>\n<tr><td>Large<td>9</tr></table>"
    assert read("a.md", content, "text", "line")[1:] == [("Cup: Small; Holds: 4", 5), ("Cup: Large; Holds: 9", 6)]


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("a.html", '<h2 id="care">Cleaning</h2>'),
        ("a.html", '<h2><a name="care"></a>Cleaning</h2>'),
        ("a.html", '<hr><a name="care"></a><h2>Cleaning</h2>'),
        ("a.html", '<section id="care"><h2>Cleaning</h2>'),
        ("a.md", "## Cleaning {#care}"),
        ("a.md", "(care)=\n## Cleaning"),
        ("a.rst", ".. _care:\n\nCleaning\n========"),
    ],
)
def test_pieces_carry_the_anchor_of_their_heading(read, name, heading):
    assert read(name, f"It boils.\n\n{heading}\n\nRinse it.", "anchor") == [(None,), ("care",)]


def test_a_json_lines_url_stays_with_its_own_pieces(read):
    content = '{"text": "It is hot. It is wet.", "url": "https://example.org/tea"}\n{"text": "Cups vary.", "url": null}'
    assert read("a.jsonl", content, "url") == [("https://example.org/tea",)] * 2 + [(None,)]
