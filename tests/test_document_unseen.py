"""Nothing is read that a reader of the file would not see, and no fact loses what limits or labels it."""

import pytest

from chat_mike.documents import has_gap, passage, read_file

MAIL = "From: Ann\nDate: {}\nSubject: {}\n\n"


@pytest.fixture
def reading(tmp_path):
    def reading(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_file(tmp_path / name)

    return reading


@pytest.fixture
def shown(reading):
    """Gives the passage that is shown for the piece that holds some words."""

    def shown(name, content, words):
        pieces = reading(name, content).pieces
        (number,) = (number for number, piece in enumerate(pieces) if words in piece["text"])
        return passage(pieces, number).text

    return shown


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mdx", "It is £5.\n\n{/* It was £3.\n\n```\nOr £2.\n```\n*/}"),
        ("a.mdx", "import {\n  Tabs,\n} from './tabs';\nexport const meta = {\n  was: '£3',\n};\n\nIt is £5."),
        ("a.mdx", "export const price = '£5';\n\nIt is {price}."),
        ("a.md", "It is £5. %%It was £3.%% ^price1  \n\n%%\n## Old\n\nOr £2.\n%%"),
        ("a.mdx", "{\n  // It was £3.\n}\n\n{\n  /* Or £2. */\n}\n\nIt is £5."),
        ("a.md", "{% capture old %}It was £3.{% endcapture %}\nIt is £5."),
        ("a.md", "It is ==£5==.%% Or £3,\nfor friends. %%"),
        ("a.md", "It is [[Prices/Tea#Now|£5]]."),
        ("a.md", "{% comment %}\nIt was £3.\n\nOr £2.\n{% endcomment %}\nIt is £5."),
        ("a.md", "It is {%- comment -%}£3{%- endcomment -%} £5.\n{: .price}"),
        ("a.md", "{# It was £3. #}\n{{/* Or £2. */}}\n{::comment}\nOr £1.\n{:/comment}\nIt is £5."),
        ("a.md", "---\ntitle: £5\n---\nIt is {{ page.title }}."),
        ("a.html", "<style>p > span:first-child{text-decoration:line-through}</style><p>It is <span>£3</span> £5."),
        (
            "a.html",
            "<style>.a.b{display:inline;text-decoration:line-through}</style><p>It is <i class='a b'>£3</i> £5.",
        ),
        (
            "a.html",
            "<style>@media screen{[data-old]{text-decoration:line-through}}</style>It is <i data-old>£3</i> £5.",
        ),
        (
            "a.html",
            "<style>#shop .old{display:none} a::after{display:none}</style><p id=shop>It is <i class=old>£3</i> £5.",
        ),
        ("a.html", "<p>It is <span class='text-sm line-through'>£3</span> £5."),
        ("a.html", "<p>It is £5.<ac:placeholder>Type the price.</ac:placeholder></p>"),
    ],
)
def test_comments_and_struck_words_are_left_out(reading, name, content):
    pieces, notices = reading(name, content)
    assert ([piece["text"] for piece in pieces], notices) == (["It is £5."], [])


@pytest.mark.parametrize(
    ("page", "is_seen"),
    [
        ("<p>{}<i style='color: White'>{}</i>", False),
        ("<p>{}<font color=#FFF><b>{}</b></font>", False),
        ("<style>.a{{color:rgb(254, 254, 254)}} i{{color:red}}</style><p>{}<i class=a>{}</i>", False),
        ("<style>p{{background:#123}} i{{color:#112233;background:none}}</style><p>{}<i>{}</i>", False),
        ("<p>{}<i style='background-color:black'>{}</i>", False),
        ("<link rel=stylesheet><p style='background:navy'>{}<i style='color:navy'>{}</i>", False),
        ("<style>i{{font-size:0px}}</style><p>{}<i>{}</i>", False),
        ("<p>{}<i style='opacity:0'>{}</i><i style='color:transparent'>now</i>", False),
        ("<p>{}<i style='position:absolute;left:-9999px'>{}</i>", False),
        ("<p>{}<i style='opacity:0.5;font-size:0.8em'>{}</i>", True),
        ("<p>{}<i style='opacity:0;transition:opacity 1s'>{}</i>", True),
        ("<style>i{{color:white}}</style><p>{}<i style='color:red'>{}</i>", True),
        ("<style>p{{color:white}} body{{background:navy}}</style><p>{}{}", True),
        ("<body bgcolor=black text=white><p>{}{}", True),
        ("<p style='background:black'><a href=b>{}{}</a>", True),
        ("<p style='color:white;background-image:url(a.png);background-color:white'>{}{}", True),
        ("<img><p style='color:white;position:absolute'>{}{}", True),
        ("<link rel=stylesheet><p class=banner style='color:white'>{}{}", True),
    ],
)
def test_words_in_the_colour_of_their_background_leave_a_gap_and_a_notice(reading, page, is_seen):
    pieces, notices = reading("a.html", page.format("It is ", "free"))
    assert [piece["text"] for piece in pieces] == ["It is free" if is_seen else "It is [unread word]"]
    assert bool(notices) != is_seen


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Write `{/* a */}` or `%%a%%` or `[[a]]`.", "Write {/* a */} or %%a%% or [[a]]."),
        ("- Run:\n  ```\n  {% comment %}\n    <Tab/> %%a%%\n  ```", "{% comment %}\n  <Tab/> %%a%%"),
        ("> ```\n> import a from 'b'\n>   {{ site.a }}\n> ```", "import a from 'b'\n  {{ site.a }}"),
        ("{% raw %}Write {{ site.name }}.{% endraw %}", "Write {{ site.name }}."),
        ("Press <Enter> to get {name}, {{ name }} or a[[1]].", "Press <Enter> to get {name}, {{ name }} or a[[1]]."),
        ("# A\nIt reads `test_*.py` and `old*` too.\n# B\n* One thing\n\nMore.", "It reads test_*.py and old* too."),
        ("Match `ab*` here.\n\n* One thing", "Match ab* here."),
        ("Type {# or {/* to begin.\n\nimport it as\n'csv'", "import it as 'csv'"),
        ("<td class=strike>£5</td>", "£5"),
        ("It is 4 m<sup>2</sup> and 10<sup>2</sup> kg.\n\n2 Adults fit.", "It is 4 m^2 and 10^2 kg."),
    ],
)
def test_what_only_looks_like_markup_is_kept(reading, content, text):
    assert text in [piece["text"] for piece in reading("a.md", content).pieces]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "Post is free.[^a] Ask.\n\n## Notes\n\n[^a]: In town. Not abroad."),
        ("a.md", "[^a]: In town.\n\n    Not abroad.\n\nPost is free[^a]. Ask."),
        ("a.md", "Post is free.^[In town. Not abroad.] Ask."),
        ("a.md", "Post is free.* Ask.\n\n\\* In town. Not abroad."),
        ("a.md", "Post is free*. Ask.\n\n* In town. Not abroad."),
        ("a.md", "Post is free.\\* Ask.\n\n*\\*In town. Not abroad.*"),
        ("a.md", "Post is free.<sup>1</sup> Ask.\n\n<sup>1</sup> In town. Not abroad."),
        ("a.txt", "Post is free.* Ask.\n\n* In town. Not abroad."),
        ("a.txt", "Post is free (*). Ask.\n\n(*) In town. Not abroad."),
        ("a.txt", "Post is free.† Ask.\n†In town. Not abroad."),
        ("a.txt", "Post is free.¹ Ask.\n\n¹ In town. Not abroad."),
        ("a.txt", "Post is free [1]. Ask.\n\nNotes\n-----\n[1] In town.\nNot abroad."),
        ("a.md", "Post is free.<sup>1</sup> Ask.\n\n## Notes\n\n1. In town. Not abroad."),
        ("a.html", "<p>Post is free.<sup>1</sup> Ask.<h2>Footnotes</h2><p>1. In town. Not abroad."),
        ("a.rst", "Post is free [#a]_. Ask.\n\n.. rubric:: Footnotes\n\n.. [#a] In town. Not abroad."),
        ("a.html", "<p>Post is free.<sup>*</sup> Ask.<p><small>* In town. Not abroad.</small>"),
        (
            "a.html",
            "<p>Post is free.<sup id=r><a href=#n>1</a></sup> Ask."
            "<ol><li id=n><p>In <a href=#t>town</a>. Not abroad. <a href=#r>↩</a></ol>",
        ),
        ("a.html", "<p>Post is free.<a name=r href=#n>[1]</a> Ask.<p><a name=n href=#r>[1]</a> In town. Not abroad."),
    ],
)
def test_a_footnote_is_a_part_of_the_sentence_that_cites_it(reading, name, content):
    texts = [piece["text"] for piece in reading(name, content).pieces]
    assert texts == ["Post is free [Note: In town. Not abroad].", "Ask."]


def test_cells_columns_and_headings_get_the_nearest_note_below(reading, shown):
    sheet = "Plan,Price*\nTeam**,4\n* Without VAT\n** Five seats,\n\nRoom,Price*\nSolo,2\n* With VAT"
    assert [piece["text"] for piece in reading("a.csv", sheet).pieces] == [
        "Plan: Team [Note: Five seats]; Price [Note: Without VAT]: 4",
        "Room: Solo; Price [Note: With VAT]: 2",
    ]
    content = "# Shop\n## Post[^1]\nIt is free.\n\n[^1]: In town."
    assert shown("a.md", content, "free") == "Post [Note: In town]\nIt is free."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "It is £25.[^a][^b] Ask.\n\n[^a]: In town.\n[^b]: On Mondays."),
        ("a.txt", "It is £25†‡. Ask.\n\n† In town.\n‡ On Mondays."),
        ("a.html", "<p>It is £25<sup>1,2</sup>. Ask.<p><sup>1</sup> In town.<p><sup>2</sup> On Mondays."),
    ],
)
def test_several_marks_together_each_cite_their_note(reading, name, content):
    texts = [piece["text"] for piece in reading(name, content).pieces]
    assert texts == ["It is £25 [Note: In town] [Note: On Mondays].", "Ask."]


def test_a_long_note_is_begun_where_it_is_cited_and_kept_whole(reading):
    first, *rest = reading("a.md", f"Post is free.[^a]\n\n[^a]: {'It is so in town. ' * 40}Not abroad.").pieces
    assert first["text"].startswith("Post is free [Note: It is so in town.")
    assert first["text"].endswith(" …].")
    assert rest[-1]["text"] == "Not abroad."


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.mdx", '<Tabs>\n  <TabItem value="a" label="{}">\n    Close it.\n\n    {}\n  </TabItem>\n</Tabs>\n'),
        (
            "a.md",
            '<Tabs values={{[{{a: 1}}]}}>\n<Tab\n  title="{}"\n>\n\n     Close it.\n\n     {}\n\n</Tab>\n</Tabs>\n',
        ),
        ("a.mdx", "<Accordion title={{'{}'}}>Close it. {}</Accordion>\n"),
        ("a.md", '=== "{}"\n\n    Close it.\n\n    {}\n'),
        ("a.md", '{{% tabs %}}\n{{% tab title="{}" %}}\nClose it.\n\n{}\n{{% endtab %}}\n{{% endtabs %}}\n'),
        ("a.md", '{{{{< tab "{}" >}}}}\nClose it.\n\n{}\n{{{{< /tab >}}}}\n'),
        ("a.mdx", "<Tabs items={{['{}']}}>\n  <Tabs.Tab>Close it. {}</Tabs.Tab>\n</Tabs>\n"),
        ("a.md", ":::{{tab-item}} {}\nClose it.\n\n{}\n:::\n"),
        (
            "a.html",
            '<ac:structured-macro ac:name="expand"><ac:parameter ac:name="title">{}</ac:parameter>'
            "<ac:rich-text-body><p>Close it.</p><p>{}</p></ac:rich-text-body></ac:structured-macro>",
        ),
    ],
)
def test_all_of_a_tab_and_nothing_after_it_has_its_label(reading, shown, name, form):
    content = form.format("Linux", "Use apt.") + form.format("Mac", "Use brew.") + "\nRestart."
    assert [shown(name, content, words) for words in ("apt", "brew", "Restart")] == [
        "Linux\nUse apt.",
        "Mac\nUse brew.",
        "Restart.",
    ]
    assert reading(name, content).pieces[-1]["line"] == content.count("\n") + 1 or name == "a.html"


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        (
            "a.mdx",
            '<ParamField path="wait" type="int" default={45} required>\n  It is in seconds.\n</ParamField>',
            "wait (type int, default 45, required)\nIt is in seconds.",
        ),
        ("a.mdx", '<Callout type="warning">\n  It is hot.\n</Callout>', "Warning: It is hot."),
        ("a.mdx", 'It is <Tooltip tip="Very">hot</Tooltip> now.', "It is hot now."),
        (
            "a.mdx",
            '<Steps>\n  <Step title="Fill">\n    It is dry.\n  </Step>\n'
            '  <Step title="Boil">\n    Wait.\n  </Step>\n</Steps>',
            "1. Fill: It is dry.\n2. Boil: Wait.",
        ),
        ("a.md", "> [!warning]- Steam\n> It is hot.", "Warning: Steam: It is hot."),
        ("a.md", "It is in [[Rooms/Kitchen#Shelf]].", "It is in Kitchen > Shelf."),
        ("a.html", '<p>It is on <time datetime="2027-03-15" />.</p>', "It is on 2027-03-15."),
        ("a.html", '<p>It is in <ac:link><ri:page ri:content-title="Rota" /></ac:link> now.</p>', "It is in Rota now."),
        (
            "a.html",
            '<p>It is <ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Red</ac:parameter>'
            '<ac:parameter ac:name="title">superseded</ac:parameter></ac:structured-macro>.</p>',
            "It is superseded.",
        ),
        (
            "a.html",
            '<ac:structured-macro ac:name="code"><ac:plain-text-body><![CDATA[It is <a> && b]]></ac:plain-text-body>',
            "```\nIt is <a> && b\n```",
        ),
        (
            "a.html",
            "<ac:task-list><ac:task><ac:task-id>7</ac:task-id><ac:task-status>complete</ac:task-status>"
            "<ac:task-body>It is paid.</ac:task-body></ac:task></ac:task-list>",
            "- ☒ It is paid.",
        ),
    ],
)
def test_words_in_a_components_attributes_are_read(shown, name, content, text):
    assert shown(name, content, "It is") == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mdx", "It is {props.price} now."),
        ("a.mdx", 'It is <Price plan="pro" /> now.'),
        ("a.md", "It is {{ site.price | round }} now."),
        ("a.md", 'It is {{< param "price" >}} now.'),
        ("a.md", "It is ![[Prices#^tea]] now."),
        ("a.md", "It is {% if sale %}£3{% else %}£5{% endif %}."),
        ("a.md", "{% if sale %}\nBuy.\n{% else %}\nWait.\n\nIt is £5.\n{% endif %}"),
        ("a.html", '<p>It is for <ac:link><ri:user ri:account-id="5b10" /></ac:link> now.</p>'),
        ("a.html", '<p>It is <ac:structured-macro ac:name="excerpt-include" /> now.</p>'),
    ],
)
def test_what_only_a_site_builder_knows_leaves_a_gap_and_a_notice(reading, shown, name, content):
    assert has_gap(shown(name, content, "It is"))
    assert "could not be read" in reading(name, content).notices[0].cause


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\nlayout: page\naliases: [Urn]\nstatus: superseded # in May\nowned_by:\n  - Ann\n  - 'Tom'\n---",
        '+++\naliases = ["Urn"]\nstatus = "superseded"\nowned_by = ["Ann", "Tom"]\nweight = 3\n+++',
    ],
)
def test_front_matter_gives_properties_and_other_names(reading, front_matter):
    pieces = reading("a.md", f"{front_matter}\n# Kettle\nIt boils.").pieces
    assert [piece["text"] for piece in pieces] == ["Status: superseded", "Owned by: Ann, Tom", "It boils."]
    assert {piece["title"] for piece in pieces} == {"Kettle (Urn)"}


@pytest.mark.parametrize(
    "opening",
    [
        "# Rates\n## Superseded",
        "# Superseded\n# Rates",
        "**Superseded**",
        "- Status: Superseded",
        "Status | Superseded\n-|-",
    ],
)
def test_a_mark_on_a_document_reaches_its_first_piece(reading, opening):
    first = reading("a.md", f"{opening}\n\n## Mileage\nIt is 25p.").pieces[0]
    assert "Superseded" in first["title"] + first["text"]


@pytest.mark.parametrize(
    ("title", "kept"),
    [
        ("Rates (Superseded) | Acme", "Rates (Superseded)"),
        ("WITHDRAWN - Rates - Acme", "Rates (WITHDRAWN)"),
        ("Rates | Archived mail | Acme", "Rates"),
    ],
)
def test_a_status_in_a_pages_title_is_kept_and_the_sites_name_is_not(reading, title, kept):
    assert reading("a.html", f"<title>{title}</title><h1>Rates</h1><p>It is 25p.").pieces[0]["title"] == kept


def test_only_a_site_builders_own_settings_are_left_out(reading):
    pieces = reading("a.md", "---\nstock: 4\ncustomer: Ann\nweight: 2 kg\nsidebar_position: 3\ndraft: true\n---").pieces
    assert [piece["text"] for piece in pieces] == ["Stock: 4", "Customer: Ann", "Weight: 2 kg", "Draft: true"]


@pytest.mark.parametrize(
    ("name", "thread"),
    [
        ("a.txt", "Subject: Re: Move\n\n{new}\n\nOn Monday, Ann wrote:\n> {old}"),
        ("a.txt", "{new}\nOn Monday, Ann <ann@example.org>\nwrote:\n\n> Hello.\n>\n> {old}"),
        ("a.txt", "Ann wrote:\n> {old}\n\n{new}"),
        ("a.txt", "Thanks!\n\nOn Friday, Tom wrote:\n> {new}\n>\n> On Monday, Ann wrote:\n>> {old}"),
        ("a.txt", "{new}\n-----Original Message-----\nFrom: Ann\nSent: Monday\nSubject: Move\n\nPLANS\n\n{old}"),
        ("a.txt", "{new}\n\n________\nFrom: Ann\nSent: Monday\nTo: Tom\nSubject: Move\n\n{old}"),
        ("a.md", "{new}\n\nOn Monday, Ann wrote:\n> {old}"),
        ("a.html", "<p>{new}<div><div>On Monday, Ann wrote:<br></div><blockquote>{old}</blockquote></div>"),
        ("a.html", "<p>{new}<p><b>From:</b> Ann<br><b>Sent:</b> Monday<br><b>Subject:</b> Move<p>{old}"),
        ("a.txt", "On 1 March 2027, a@example.org wrote:\n\n{old}\n\nOn 2 March 2027, t@example.org wrote:\n\n{new}"),
        (
            "a.html",
            "<p>Subject: Move<p>From: Ann<p>Date: Mon<p>{old}<p>Subject: Re: Move<p>From: Tom<p>Date: Fri<p>{new}",
        ),
        ("a.txt", f"{MAIL.format('Monday', 'Move')}{{old}}\n\n{MAIL.format('Friday', 'RE: Move')}{{new}}"),
        ("a.md", f"{MAIL.format('28/02/2027', 'Re: Move')}{{old}}\n\n{MAIL.format('01/03/2027', 'Re: Move')}{{new}}"),
        ("a.txt", f"{MAIL.format('02/03/2027', 'Re: Move')}{{new}}\n\n{MAIL.format('28/02/2027', 'Re: Move')}{{old}}"),
        (
            "a.txt",
            "Move\n\nAnn <ann@example.org> Mon, Mar 1, 2027 at 9:10 AM\nTo: Tom\n\n{old}\n\n"
            "Tom <tom@example.org> Mon, Mar 1, 2027 at 2:00 PM\nTo: Ann\n\n{new}",
        ),
    ],
)
def test_an_earlier_mail_is_shown_under_the_reply_to_it(shown, name, thread):
    content = thread.format(new="Make that June.", old="We move in May.")
    assert "Make that June.\nIn reply to this earlier mail:\n" in shown(name, content, "May")
    assert shown(name, content, "May").endswith("We move in May.")
    assert "May" not in shown(name, content, "June")


def test_a_memo_is_no_reply_to_its_letterhead_and_a_step_is_no_footnote(shown):
    assert shown("a.txt", "Acme Ltd.\n\nTo: All\nFrom: Ann\nDate: Monday\nSubject: Move\n\nIn May.", "May") == "In May."
    assert shown("a.md", "It is free.<sup>1</sup>\n\n## Steps\n\n1. Ask.", "free") == "It is free.^1"


def test_a_later_mail_on_another_subject_is_no_reply(shown):
    mails = f"{MAIL.format('2027-03-01', 'Move')}In May.\n\n{MAIL.format('2027-03-02', 'Lunch')}At noon."
    assert [shown("a.txt", mails, words) for words in ("May", "noon")] == ["In May.", "At noon."]


def test_a_reply_that_is_too_long_to_show_leaves_a_gap(shown):
    assert has_gap(shown("a.txt", f"{'I agree. ' * 90}Make that June.\n\nOn Monday, Ann wrote:\n> In May.", "May"))


def test_many_short_replies_are_cut_too(shown):
    text = shown(
        "a.txt", f"{MAIL.format('Friday', 'Re: Move')}Yes.\n\n" * 200 + f"{MAIL.format('Monday', 'Move')}In May.", "May"
    )
    assert has_gap(text)
    assert len(text) < 800
