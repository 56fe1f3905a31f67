"""The page, in Chromium. Loading it is the slow part, so most tests share one tab."""

import json
import shutil
import threading
from contextlib import closing

import httpx2
import pytest
from fronts import WALK, running, unsure_between, walking, with_notice
from picking import ScriptedPicks
from playwright.sync_api import expect, sync_playwright

from chat_mike import Assistant
from chat_mike.answering.replies import LAST_STEP, NOT_SURE
from chat_mike.checking.log import Log
from chat_mike.commands.cli import main
from chat_mike.documents import Reading, split_text
from chat_mike.retrieval.encoding import Encoder
from chat_mike.server import Access
from chat_mike.watching import Watcher
from chat_mike.web import uploads
from chat_mike.web.app import create_app
from chat_mike.web.page import NONE_READ, SAMPLE_QUESTIONS, build_page, server_functions

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = 'Tea is the <img src="x" onerror="document.title=1"> **hot** ${6*7} {{value}} $$x$$ <i>now</i>'
KETTLE = "# Kettle\n\n## Care\n\nIt is steel. Descale it monthly. Dry it.\n\nRun:\n\n```\nif hot:\n    pour()\n```\n"
TAB = {"id": "tab", "uploads": [], "removed": [], "pasted": "", "topic": ""}
PHONE = {"width": 390, "height": 700}
PATIENCE = 90  # seconds. Only a failure, or a very busy machine, takes that long.


@pytest.fixture(scope="module")
def assistant(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "guides").mkdir()
    (folder / "guides" / "kettle.md").write_text(KETTLE)
    (folder / "urn.md").write_text("The urn is brass.")
    return Assistant(folder, checkpoint)


@pytest.fixture(scope="module")
def server(assistant):
    with running(create_app(Watcher(assistant), Access(has_pages=True))) as server:
        yield server


@pytest.fixture(scope="module")
def visit():
    """Opens a new visitor's tab. A request for any other host, or an error in a script, fails the tests."""
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    faults = []

    def visit(server, **device):
        page = browser.new_context(**device).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request))
        page.goto(server.url)
        expect(page.locator("#files li").first).to_be_visible()
        return page

    with sync_playwright() as driver:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[loopback_only])
        yield visit
        browser.close()
    assert faults == []


@pytest.fixture(scope="module")
def desktop(visit, server):
    return visit(server)


@pytest.fixture(scope="module")
def phone(visit, server):
    return visit(server, viewport=PHONE, is_mobile=True, has_touch=True)


@pytest.fixture
def picks(assistant, monkeypatch):
    return ScriptedPicks(monkeypatch)


@pytest.fixture
def page(desktop, picks):
    yield desktop
    desktop.context.set_offline(False)
    for name in ("Message", "Paste text", "Topic"):
        box(desktop, name).fill("")
    desktop.get_by_role("button", name="Clear").click()
    desktop.locator("[data-remove]").evaluate_all("buttons => buttons.forEach(button => button.click())")
    expect(desktop.locator(".own")).to_have_count(0)


@pytest.fixture
def hold(monkeypatch):
    """Has a method's next call wait until `go_on` is set."""

    def hold(owner, name, first=lambda *arguments: None):
        method, arrived, go_on = getattr(owner, name), threading.Event(), threading.Event()

        def held(*arguments):
            monkeypatch.setattr(owner, name, method)
            first(*arguments)
            arrived.set()
            assert go_on.wait(PATIENCE)
            return method(*arguments)

        monkeypatch.setattr(owner, name, held)
        return arrived, go_on

    return hold


def box(page, name):
    return page.get_by_role("textbox", name=name)


def send(page, text):
    box(page, "Message").fill(text)
    box(page, "Message").press("Enter")


def ask(page, text="What should I know?"):
    reply = page.locator(".reply").nth(page.locator(".reply").count())
    send(page, text)
    expect(reply).to_be_visible()
    return reply


def upload(page, files):
    named = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.get_by_label("Upload files").set_input_files(named)


def test_good_uploads_answer_beside_a_broken_one_and_the_folder(page, picks):
    upload(page, {"bees.md": b"Bees dance.", "broken.pdf": b"%PDF", "empty.txt": b"", "talk.key": b"PK"})
    expect(page.locator("#files .problem")).to_contain_text(["broken.pdf: ", "empty.txt: ", "talk.key: not a kind"])
    for picks.wanted, source in [
        ("dance", "Bees (bees.md, line 1)"),
        ("steel", "Kettle > Care (guides/kettle.md, line 5)"),
    ]:
        expect(ask(page).locator(".source summary")).to_have_text(source)
    page.get_by_role("button", name="Remove broken.pdf").click()
    expect(page.locator("#files span")).to_contain_text(["guides/kettle.md", "bees.md", "empty.txt", "talk.key"])
    expect(page.locator("#files")).not_to_contain_text("broken.pdf")


def test_a_changed_file_and_a_dropped_one_are_read(page, picks, tmp_path):
    picks.wanted, file = "Bees", tmp_path / "bees.md"
    for text in ("Bees dance.", "Bees sing."):
        file.write_text(text)
        page.get_by_label("Upload files").set_input_files(file)
        expect(ask(page).locator(".text")).to_have_text(text)
    dropped = page.evaluate_handle("new DataTransfer()")
    dropped.evaluate("data => data.items.add(new File(['Bees sleep.'], 'bees.md'))")
    page.locator("#files").dispatch_event("drop", {"dataTransfer": dropped})
    expect(ask(page).locator(".text")).to_have_text("Bees sleep.")


def test_a_message_waits_for_a_long_upload_while_others_go_on(page, phone, picks, hold):
    picks.wanted = "Wasps"
    _, go_on = hold(Encoder, "texts", first=lambda encoder, texts, progress: progress(1, 4))
    upload(page, {"wasps.md": b"Wasps make paper."})
    send(page, "What do wasps make?")
    expect(page.get_by_role("status").filter(has_text="Reading wasps.md: 25%")).to_be_in_viewport()
    expect(ask(phone, "What do wasps make?")).to_contain_text("Nothing found")
    expect(page.locator("#log")).to_have_text("What do wasps make?Looking…")
    go_on.set()
    expect(page.locator(".reply .text")).to_have_text("Wasps make paper.")
    expect(page.locator("#progress")).to_be_empty()
    expect(ask(phone, "What do wasps make?")).to_contain_text("Nothing found")


def test_the_chat_outlives_edits_a_reload_and_a_lost_connection(page, picks):
    picks.wanted = "steel"
    ask(page)
    typed = {"Topic": "Tea", "Paste text": "Tea is green. It is hot.", "Message": "Half a thou"}
    upload(page, {"bees.md": b"Bees dance."})
    expect(page.locator("#files")).to_contain_text("bees.md")
    page.context.set_offline(True)
    upload(page, {"wasps.md": b"Wasps sting."})
    send(page, "Tell me more.")
    expect(page.locator("#log .problem")).to_contain_text("The server did not answer")
    for name, text in typed.items():
        box(page, name).fill(text)
    page.context.set_offline(False)
    page.reload()
    for name, text in typed.items():
        expect(box(page, name)).to_have_value(text)
    expect(page.locator("#files span")).to_contain_text(["bees.md 1 piece", "wasps.md", "Your text"])
    expect(page.locator("#files .problem")).to_contain_text("wasps.md: could not be sent")
    picks.wanted = "Descale"
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".reply .text")).to_have_text(["It is steel.", "Descale it monthly."])
    assert (picks.asked[-1]["topic"], len(picks.asked[-1]["turns"])) == ("Tea", 2)


def test_a_late_reply_undoes_neither_clear_nor_typing(page, picks, hold):
    picks.wanted = "steel"
    arrived, go_on = hold(Assistant, "reply")
    send(page, "What is it made of?")
    assert arrived.wait(PATIENCE)
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#log")).to_be_empty()
    box(page, "Message").press_sequentially("Thanks!\nAnd the ")
    go_on.set()
    page.keyboard.type("lid, is it", delay=20)
    expect(page.locator(".reply")).to_contain_text(["You're welcome"])
    expect(page.locator("#log article")).to_have_count(1)
    expect(box(page, "Message")).to_have_value("And the lid, is it")


def test_an_error_stands_beside_the_chat(page, picks):
    picks.wanted = "steel"
    first = ask(page)
    send(page, "a " * 10_001)
    expect(page.locator("#log .problem")).to_contain_text("The message has 20,001 characters; the limit is 20,000")
    expect(first).to_be_in_viewport()
    expect(ask(page).locator(".text")).to_have_text("It is steel.")


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_a_long_chat_shows_its_last_reply_and_an_earlier_ones_source(device, request, page, picks):
    page, picks.wanted = request.getfixturevalue(device), "Descale"
    first, *_, last = [ask(page) for _ in range(5)]
    expect(last).to_be_in_viewport(ratio=0.95)
    expect(first).not_to_be_in_viewport()
    last.locator(".source summary").click()
    if device == "phone":
        first.locator(".text").tap()
    else:
        page.get_by_role("log").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    expect(first.locator("blockquote")).to_be_in_viewport(ratio=0.95)
    expect(first.locator("blockquote")).to_contain_text("It is steel. Descale it monthly. Dry it.")
    expect(first.locator("mark")).to_have_text("Descale it monthly.")
    expect(first).to_have_css("outline-style", "solid")
    expect(last).to_have_css("outline-style", "none")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_walk_offers_next_and_back_and_a_notice_is_shown(page, monkeypatch):
    buttons = page.locator("#walk button:visible")
    upload(page, {"tea.md": walking(monkeypatch, steps=3).encode()})
    with_notice(monkeypatch, "The <b>judge</b> is away.")
    expect(ask(page, WALK)).to_contain_text("The <b>judge</b> is away.")
    for name, number in [("Next", 2), ("Back", 1), ("Next", 2), ("Next", 3)]:
        expect(buttons).to_have_text(["Next"] if number == 2 else ["Back", "Next"])
        page.get_by_role("button", name=name).press("Enter")
        expect(page.locator("#log article").last).to_contain_text(f"Turn knob {number}.")
        expect(page.get_by_role("button", name="Next")).to_be_focused()
    ask(page, "Why?")
    expect(page.locator("#walk span")).to_have_text("Step 3 of 3")
    page.get_by_role("button", name="Next").click()
    expect(buttons).to_have_count(0)
    expect(page.locator(".said")).to_have_text([WALK, "Next", "Back", "Next", "Next", "Why?", "Next"])
    expect(page.locator(".reply").last).to_contain_text(LAST_STEP)
    expect(page.locator(".tag")).to_have_count(0)
    expect(page.get_by_role("button", name="What can I ask?")).to_be_visible()


def test_a_duplicated_tab_has_documents_of_its_own(page, picks):
    picks.wanted = "dig"
    upload(page, {"a.md": b"Ants dig."})
    expect(page.locator(".own span")).to_have_text("a.md 1 piece")
    with page.expect_popup() as opened:
        page.evaluate("void open(location.href)")  # This copies the tab's storage, as "Duplicate" does.
    with closing(opened.value) as copy:
        expect(copy.locator(".own span")).to_have_text("a.md 1 piece")
        copy.get_by_role("button", name="Remove a.md").click()
        expect(copy.locator(".own")).to_have_count(0)
    expect(ask(page).locator(".text")).to_have_text("Ants dig.")


def test_an_upload_can_be_told_from_a_file_of_its_name(page, picks):
    upload(page, {"urn.md": b"The urn is tin."})
    expect(page.locator("#files span")).to_have_text(["guides/kettle.md", "urn.md", "Your upload/urn.md 1 piece"])
    for picks.wanted, source in [("is tin", "(Your upload/urn.md, line 1)"), ("is brass", "(urn.md, line 1)")]:
        expect(ask(page).locator(".source summary")).to_contain_text(source)


@pytest.mark.parametrize("hindrance", ["keyboard", "scrolled page"])
def test_a_reply_lands_in_view_on_a_phone(phone, picks, hold, hindrance):
    picks.wanted = "Descale"
    for _ in range(3 - phone.locator(".reply").count()):
        ask(phone)
    reply = phone.locator(".reply").nth(phone.locator(".reply").count())
    _, go_on = hold(Assistant, "reply")
    box(phone, "Message").fill("And then?")
    if hindrance == "scrolled page":
        box(phone, "Message").evaluate("box => box.scrollIntoView()")
    phone.keyboard.press("Enter")
    phone.set_viewport_size(PHONE | ({"height": 450} if hindrance == "keyboard" else {}))
    phone.wait_for_function("document.getElementById('conversation').offsetHeight === innerHeight - 80")
    go_on.set()
    expect(reply.locator(".text")).to_be_in_viewport(ratio=0.95)
    phone.set_viewport_size(PHONE)
    phone.wait_for_function("document.getElementById('conversation').offsetHeight === innerHeight - 80")


def test_of_two_sources_that_are_opened_at_once_the_later_stays_open(page, picks):
    picks.wanted = "steel"
    first, last = ask(page), ask(page)
    page.locator(".source summary").evaluate_all("sources => sources.reverse().forEach(each => each.click())")
    expect(first.locator("blockquote")).to_be_visible()
    expect(last.locator("blockquote")).to_be_hidden()


def test_every_control_has_a_name(page):
    upload(page, {"bees.md": b"Bees dance."})
    for name in ("Send", "Upload files", "Remove bees.md"):
        expect(page.get_by_role("button", name=name)).to_be_visible()
    for role in ("button", "textbox", "log"):
        for control in page.get_by_role(role).all():
            expect(control).not_to_have_accessible_name("")


def test_pasted_text_has_no_made_up_title_and_stays_text(page, picks):
    picks.wanted = "Tea is"
    box(page, "Paste text").fill(MARKUP)
    upload(page, {"<u>&.md": b"# `<u>Hive</u>`\nBees dance."})
    reply = ask(page, MARKUP)
    for part in (page.locator(".said"), reply.locator(".text"), reply.locator("blockquote mark")):
        expect(part).to_have_text(MARKUP)
    expect(reply.locator(".source summary")).to_have_text("Your text, line 1")
    assert MARKUP.startswith(picks.asked[-1]["knowledge"][-1]["title"])  # The model reads only the text's own words.
    expect(ask(page, "What can I ask?")).to_contain_text("<u>Hive</u>")
    expect(page.locator("#files")).to_contain_text("<u>&.md")
    expect(page.locator("#files, #log").locator("img, i, u, strong")).to_have_count(0)


def test_code_keeps_its_layout_and_a_decline_and_the_reasons_stand_apart(page, picks):
    picks.wanted = "pour"
    answer = ask(page)
    assert answer.locator("pre").inner_text() == "if hot:\n    pour()"
    expect(answer.get_by_role("table")).to_be_hidden()
    answer.get_by_text("Why this?").click()
    expect(answer.get_by_role("columnheader")).to_contain_text(["Fits your message", "Follows on", "Overall"])
    expect(answer).to_contain_text("% to answering")
    picks.wanted = "nothing that is there"
    decline = ask(page, "Who wrote Hamlet?")
    expect(decline).to_have_css("border-style", "dashed")
    expect(answer).to_have_css("border-style", "solid")
    expect(decline.locator(".source")).to_have_count(0)


def test_an_unsure_reply_is_tagged_and_shows_each_passage_with_its_source(page, monkeypatch):
    own = {"text": "Bees dance.\n\n[2] They sing.", "url": "https://docs.example/bees"}
    upload(page, {"bees.jsonl": json.dumps(own).encode(), "no.jsonl": b'{"text": "Wasps.", "url": "javascript:1"}'})
    unsure_between(monkeypatch, "Descale", "dance")
    reply = ask(page)
    expect(reply.locator(".tag")).to_have_text("Not sure")
    expect(reply.locator(".text").first).to_have_text(NOT_SURE)
    expect(reply.locator(".passage .text")).to_contain_text(["It is steel. Descale it monthly.", "Bees dance."])
    expect(reply.locator(".passage summary")).to_contain_text(["(guides/kettle.md, line 5)", "bees.jsonl"])
    expect(reply.locator(".text mark").first).to_have_text("Descale it monthly.")
    expect(reply.get_by_role("link")).to_have_attribute("href", own["url"])
    reply.locator(".text mark").first.click()
    expect(reply.locator("blockquote").first).to_be_visible()
    unsure_between(monkeypatch, "Wasps")
    expect(ask(page).get_by_role("link")).to_have_count(0)


def test_a_double_click_is_one_action(page):
    upload(page, {"a.md": b"Ants dig.", "b.md": b"Bees dance."})
    page.get_by_role("button", name="Remove a.md").hover()
    for clicks in (1, 2):  # Between the two, the next file's button moves under the pointer.
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator("#files")).not_to_contain_text("a.md")
    page.get_by_role("button", name="What can I ask?").dblclick()
    expect(page.locator(".reply")).to_have_count(1)
    expect(page.locator("#log article")).to_have_count(1)
    expect(page.locator(".own span")).to_have_text(["b.md 1 piece"])


def test_no_file_gives_way_to_one_of_its_name_unannounced(page, picks):
    twins = [{"name": "a.md", "mimeType": "", "buffer": text} for text in (b"Ants dig.", b"Ants bite. Ants march.")]
    page.get_by_label("Upload files").set_input_files(twins)
    expect(page.locator(".own span")).to_have_text(["a.md 1 piece", "a (2).md 2 pieces"])
    upload(page, {"a.md": b""})
    expect(page.locator(".own p")).to_contain_text(["a.md: the file is empty", "did not replace the earlier"])
    picks.wanted = "dig"
    expect(ask(page).locator(".text")).to_have_text("Ants dig.")
    upload(page, {"a.md": b"Ants sleep."})
    expect(page.locator(".own p")).to_have_text(["It replaced the earlier file of this name."])
    expect(ask(page)).to_contain_text("Nothing found")


def test_each_upload_that_fails_says_why_even_after_a_reload(page, hold, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("chat_mike.web.app.MAX_ILLUSTRATED_BYTES", 5)
        upload(page, {"large.md": b"Lions roar."})
        expect(page.locator("#files .problem")).to_contain_text("large.md: is too large")
    arrived, go_on = hold(Encoder, "texts")
    upload(page, {"a.md": b"Ants dig.", "b.md": b"Bees dance."})
    expect(page.locator("#files")).to_contain_text("b.md…")
    assert arrived.wait(PATIENCE)
    page.reload()
    go_on.set()
    expect(page.locator(".own span")).to_have_text(["large.md 0 pieces", "a.md 1 piece", "b.md 0 pieces"])
    expect(page.locator("#files .problem")).to_contain_text(["too large", "b.md: did not arrive"])


def test_a_reply_moves_neither_the_log_of_one_who_reads_nor_the_page_of_one_who_types(phone, picks, hold):
    picks.wanted = "pour"
    for _ in range(3 - phone.locator(".reply").count()):
        ask(phone)
    last = ask(phone)
    _, go_on = hold(Assistant, "reply")
    send(phone, "And then?")
    phone.get_by_role("log").evaluate("log => log.scrollTop = 10")
    box(phone, "Paste text").tap()
    places = "[scrollY, document.getElementById('log').scrollTop]"
    before = phone.evaluate(places)
    go_on.set()
    expect(last.locator("xpath=../following-sibling::article").locator(".reply")).to_be_attached()
    assert phone.evaluate(places) == before and all(before)
    phone.keyboard.insert_text("Tea is green. It is hot.")
    expect(phone.locator("#taken")).to_have_text("Added to the documents, as 2 pieces.")
    box(phone, "Paste text").fill("")
    expect(phone.locator("#taken")).to_be_empty()  # or its request would land in a later test


def test_a_port_in_use_is_named(server, checkpoint, capsys):
    assert main(["demo", checkpoint, "--port", str(server.port)]) == 1
    assert f"Cannot listen on 127.0.0.1, port {server.port}." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("config", {"Host": "localhost:80", "Origin": "http://localhost:80"}, 200),
        ("config", {"Host": "other.example", "Origin": "http://other.example"}, 400),
        ("config", {"Origin": "http://other.example"}, 403),
        ("config", {"Origin": "http://127.0.0.1:1"}, 403),
        ("gradio_api/upload", {}, 404),
        ("gradio_api/file=notes.md", {}, 404),
    ],
)
def test_who_may_ask_for_what(server, path, headers, status):
    response = httpx2.get(server.url + path, headers=headers)
    assert response.status_code == status
    assert status != 200 or not response.json()["analytics_enabled"]


def test_an_upload_is_never_left_on_disk(server, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    address = f"{server.url}uploads/tab/key"
    assert httpx2.put(address, params={"name": "../tea.md"}, content=b"Tea is hot.").json() == 1
    assert list(tmp_path.iterdir()) == []
    assert httpx2.get(address).is_client_error


def test_a_tab_has_limited_room_and_idle_tabs_are_forgotten(assistant, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_TAB_PIECES", 3)
    monkeypatch.setattr(uploads, "MAX_PIECES", 3)
    tabs, tea = uploads.Tabs(assistant.encoder), Reading(split_text("Tea is hot. Tea is wet.", "", "tea.md"), [])
    tab = tabs["one"]
    assert tab.add("a", "tea.md", tea).size == tab.add("b", "tea.md", tea, replacing="a").size == 2
    tab.update(["a"], "Bees dance. Bees sing.")
    assert "has 2 pieces of text, and the page has room for 1" in tab.pasted.notices[0]
    tab.update(["b"], "Bees dance. Bees sing.")
    assert (tab.uploads, tab.pasted.size) == ({}, 2)
    tabs["two"].add("a", "tea.md", tea)
    assert (tabs["two"].size, tabs["one"].size) == (2, 0)
    monkeypatch.setattr(uploads, "KEPT_SECONDS", 0)
    assert (tabs["one"].size, tabs["two"].size) == (0, 0)


def test_the_sample_answers_only_a_visitor_with_no_documents(assistant, picks, tmp_path, monkeypatch):
    log, tabs, picks.wanted = tmp_path / "log.jsonl", uploads.Tabs(assistant.encoder), "six weeks"
    read, _, _, answer = functions = server_functions(Watcher(assistant.over([])), tabs, Log(log))
    assert "are logged" in json.dumps(build_page(functions, None, is_logged=True).config["components"], default=str)
    tab = TAB | {"messages": [{"role": "user", "content": SAMPLE_QUESTIONS[0]}]}
    assert read(tab)["questions"] == SAMPLE_QUESTIONS and "six weeks" in answer(tab)["html"]
    tab["uploads"] = [{"key": "a", "name": "scan.pdf", "failure": "is damaged."}]
    assert answer(tab) == {"error": NONE_READ}
    tab["uploads"].append({"key": "b", "name": "tea.md"})
    tabs["tab"].add("b", "tea.md", Reading(split_text("Tea keeps for six weeks.", "", "tea.md"), []))
    assert answer(tab)["message"]["content"] == "Tea keeps for six weeks."
    monkeypatch.setattr(uploads, "KEPT_SECONDS", 0)  # The server forgets the upload, as at a restart.
    read(TAB | {"id": "other"})
    assert answer(tab) == {"error": NONE_READ} and "tea.md: is no longer on the server" in read(tab)["html"]
    assert len(log.read_text().splitlines()) == 2


def test_a_visitors_documents_are_joined_to_the_others_once_and_let_go_when_removed(assistant, monkeypatch):
    read, _, _, answer = server_functions(Watcher(assistant), uploads.Tabs(assistant.encoder), None)
    extended, made = Assistant.extended, []
    monkeypatch.setattr(Assistant, "extended", lambda *given: made.append(extended(*given)) or made[-1])
    tab = TAB | {"pasted": "Tea is hot.", "messages": [{"role": "user", "content": "Hello"}] * 2001}
    assert "html" in answer(tab) and "html" in answer(tab) and len(made) == 1
    read(TAB)
    assert uploads.joined.cache_info().currsize == 0


def test_the_list_has_every_file_and_notice_and_follows_the_folder(assistant, tmp_path):
    for number in range(12):
        (tmp_path / f"{number}.md").write_text("Tea is hot." * (number > 0))
    watcher = Watcher(assistant, [tmp_path])
    read, *_ = server_functions(watcher, uploads.Tabs(assistant.encoder), None)
    assert read(TAB)["html"].count(".md</span>") == 11 and "0.md: the file is empty" in read(TAB)["html"]
    for file in tmp_path.iterdir():
        file.unlink()
    watcher.refresh()
    assert "has no documents" in read(TAB)["html"] and "sample" not in read(TAB)["html"]
