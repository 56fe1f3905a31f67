import shutil
from urllib.parse import urlsplit

import pytest
from picking import always_pick_a_sentence

from chat_mike.assistant import Assistant, load_pipeline
from chat_mike.cli import main
from chat_mike.documents import DocumentError
from chat_mike.web import inputs
from chat_mike.web.inputs import read_inputs

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = 'Tea is <img src="x" onerror="document.title=1"> **hot** ${6*7} {{value}} $$x$$ <i>now</i>'


@pytest.fixture(scope="module")
def server(checkpoint, tmp_path_factory):
    pytest.importorskip("gradio")
    from chat_mike.web.page import serve

    folder = tmp_path_factory.mktemp("demo")
    (folder / "water.txt").write_text("Water boils.")
    chat = load_pipeline(checkpoint)
    tea = chat.processor.generator_tokenizer.convert_tokens_to_ids("tea")
    chat.model.generation_config.update(sequence_bias=[[[tea], 100.0]], max_new_tokens=3)
    with pytest.MonkeyPatch.context() as patch:
        always_pick_a_sentence(patch)
        patch.setenv("GRADIO_TEMP_DIR", str(folder / "uploads"))
        server = serve(Assistant(folder, chat), "127.0.0.1", None)
        yield server
        server.close()


@pytest.fixture
def visit(server):
    """Opens a new visitor's page. Requests for any other host are stopped, and fail the test."""
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=60_000)
    foreign = []

    def visit():
        page = browser.new_page(viewport={"width": 1300, "height": 800})
        page.route(
            lambda url: urlsplit(url).hostname != "127.0.0.1", lambda r: foreign.append(r.request.url) or r.abort()
        )
        page.goto(server.local_url, timeout=60_000)
        return page

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield visit
        browser.close()
    assert foreign == []


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
@pytest.mark.filterwarnings("ignore:::gradio.queueing")
def test_two_visitors_chat_in_a_browser(visit, server, tmp_path):
    from playwright.sync_api import expect

    def say(page, text, shows):
        page.get_by_placeholder("Say something").fill(text)
        page.get_by_placeholder("Say something").press("Enter")
        expect(page.locator("body")).to_contain_text(shows)

    first, second = visit(), visit()
    why = first.locator("#why")
    first.get_by_label("Topic").fill("<u>Tea</u>")
    first.get_by_placeholder("Paste text here").fill(MARKUP)
    say(first, MARKUP, "Source of reply 1")
    expect(first.get_by_test_id("user")).to_have_text(MARKUP)
    expect(first.get_by_test_id("bot")).to_have_text("tea tea tea")
    expect(why.locator("mark")).to_have_text(MARKUP)
    expect(why).to_contain_text("<u>Tea</u>")
    expect(why).to_contain_text("took the initiative")
    expect(why.locator(".bars li")).to_have_count(4)
    expect(first.locator("#why, #chat").locator("img, i, u, strong")).to_have_count(0)

    say(second, "Hello.", "Source of reply 1")
    expect(second.locator("#why")).to_contain_text("Water boils.")
    expect(second.locator("body")).not_to_contain_text("Tea is")

    say(first, "Go on.", "Source of reply 2")
    expect(why).not_to_contain_text("Water boils.")
    first.get_by_test_id("bot").first.click()
    expect(why).to_contain_text("Source of reply 1")
    first.get_by_label("Clear").click()
    expect(why).not_to_contain_text("Source of reply")
    say(first, "Again.", "Source of reply 1")

    def upload(page, name, content):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
        expect(page.locator(".file-preview")).to_be_visible()

    upload(second, "bees.md", b"# Bees\nBees dance.")
    say(second, "And bees?", "Bees dance.")
    expect(second.get_by_test_id("user")).to_have_count(1)
    upload(first, "cafe.txt", "Café.".encode("latin-1"))
    say(first, "And this?", "cafe.txt, line 1: not UTF-8")
    expect(first.get_by_placeholder("Say something")).to_have_value("And this?")
    assert not server.analytics_enabled


def test_a_port_in_use_is_named(server, checkpoint, capsys):
    assert main(["demo", checkpoint, "--port", str(server.server_port)]) == 1
    assert f"Cannot listen on 127.0.0.1, port {server.server_port}." in capsys.readouterr().err


def test_uploads_and_pasted_text_keep_apart_and_name_no_path_of_the_server(tmp_path):
    uploads = [tmp_path / "a" / "notes.md", tmp_path / "b" / "notes.md"]
    for upload in uploads:
        upload.parent.mkdir()
        upload.write_text(f"# {upload.parent.name.upper()}\nIt is here.")
    found = [(sentence["title"], sentence["source"]) for sentence in read_inputs("Hot.\n# A\nWet.", uploads, "Tea")]
    assert found == [("A", "notes.md"), ("B", "notes (2).md"), ("Tea", "Pasted text"), ("A (pasted)", "Pasted text")]
    uploads[0].write_bytes(b"\xff")
    with pytest.raises(DocumentError, match=r"^notes\.md, line 1: not UTF-8"):
        read_inputs("", uploads, "")


def test_too_many_sentences_are_refused(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_SENTENCES", 2)
    with pytest.raises(DocumentError, match="3 sentences, and the page takes 2"):
        read_inputs("Tea is hot. Tea is wet. Tea is green.", [], "")
