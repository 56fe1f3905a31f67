"""The page, in Chromium. Loading it is the slow part, so most tests share one tab."""

import shutil
import threading
from contextlib import closing

import pytest
from picking import ScriptedPicks
from playwright.sync_api import expect, sync_playwright

from chat_mike import Assistant
from chat_mike.cli import main
from chat_mike.retrieval.encoding import Encoder
from chat_mike.web import shelf
from chat_mike.web.page import SAMPLE_QUESTIONS, serve, server_functions

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = 'Tea is <img src="x" onerror="document.title=1"> **hot** ${6*7} {{value}} $$x$$ <i>now</i>'
KETTLE = "# Kettle\n\n## Care\n\nIt is steel. Descale it monthly. Dry it.\n\nRun:\n\n```\nif hot:\n    pour()\n```\n"
PATIENCE = 60  # seconds


@pytest.fixture(scope="module")
def assistant(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "guides").mkdir()
    (folder / "guides" / "kettle.md").write_text(KETTLE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        yield Assistant(folder, checkpoint, writer="quotation")


@pytest.fixture(scope="module")
def server(assistant):
    with closing(serve(assistant, "127.0.0.1", None)) as server:
        yield server


@pytest.fixture(scope="module")
def visit():
    """Opens a new visitor's tab. A request for any other host, or an error in a script, fails the tests."""
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    faults = []

    def visit(server, **device):
        page = browser.new_page(**device)
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.local_url) or faults.append(request))
        page.goto(server.local_url)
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
    return visit(server, viewport={"width": 390, "height": 700}, is_mobile=True, has_touch=True)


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
    expect(desktop.locator("#files li")).to_have_count(1)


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
    expect(ask(phone, "What do wasps make?")).to_contain_text("Not covered")
    expect(page.locator("#log")).to_have_text("What do wasps make?Looking…")
    go_on.set()
    expect(page.locator(".reply .text")).to_have_text("Wasps make paper.")
    expect(page.locator("#progress")).to_be_empty()
    expect(ask(phone, "What do wasps make?")).to_contain_text("Not covered")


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
    expect(page.locator("#files .problem")).to_contain_text("wasps.md: is not on the server")
    picks.wanted = "Descale"
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".reply .text")).to_have_text(["It is steel.", "Descale it monthly."])
    assert (picks.asked[-1]["topic"], len(picks.asked[-1]["messages"])) == ("Tea", 3)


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
    expect(page.locator("#log .problem")).to_contain_text("the limit is 20,000")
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
    for part in (page.locator(".said"), reply.locator(".text"), reply.locator("mark")):
        expect(part).to_have_text(MARKUP)
    expect(reply.locator(".source summary")).to_have_text("Your text, line 1")
    assert picks.asked[-1]["knowledge"][-1]["title"] == ""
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


def test_a_port_in_use_is_named(server, checkpoint, capsys):
    assert main(["demo", checkpoint, "--writer", "quotation", "--port", str(server.server_port)]) == 1
    assert f"Cannot listen on 127.0.0.1, port {server.server_port}." in capsys.readouterr().err
    assert not server.analytics_enabled


def test_a_request_can_name_only_uploads(assistant, tmp_path):
    file, uploads = tmp_path / "tea.txt", set()
    file.write_text("Tea is hot.")
    read, _, _ = server_functions(assistant, uploads)
    tab = {"id": "tab", "files": {"tea.txt": str(file)}, "pasted": ""}
    assert "tea.txt: is not on the server. Upload it again" in read(tab)["html"]
    uploads.add(str(file))
    assert "1 piece" in read(tab)["html"]


def test_a_shelf_reads_a_file_once_and_has_a_limit(assistant, tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "MAX_TAB_PIECES", 3)
    (tmp_path / "tea.txt").write_text("Tea is hot. Tea is wet.")
    files = {"tea.txt": str(tmp_path / "tea.txt")}
    own = shelf.Shelf(assistant, files.values())
    [first] = own.stock(files, "").values()
    again, refused = own.stock(files, "Bees dance. Bees sing.").values()
    assert again is first and "has 2 pieces of text, and the page has room for 1" in refused.notices[0]
    assert [entry.size for entry in own.stock({}, "Bees dance. Bees sing.").values()] == [2]


def test_the_sample_on_the_bundled_model(visit, assistant):
    with closing(serve(Assistant(), "127.0.0.1", None)) as server, closing(visit(server)) as page:
        for question in SAMPLE_QUESTIONS:
            page.get_by_role("button", name=question).click()
        answers = ["six weeks", "freezing weather", "Hold the round button", "wrenwatch pull", "isn't covered"]
        expect(page.locator(".reply .text")).to_contain_text(answers)
        assert "\n2. Let go" in page.locator(".reply .text").nth(2).inner_text()

        box(page, "Paste text").fill("The ferry leaves at nine. Dogs travel free.")
        reply = ask(page, "When does the ferry leave?").locator(".text")
        expect(reply).to_have_text("The ferry leaves at nine. Dogs travel free.")
        expect(page.locator("#files li")).to_have_text(["Your text 2 pieces"])
