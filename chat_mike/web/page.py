"""The page's controls, and the four things that its script asks of the server."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import gradio as gr

from modeling_mike import InputError
from modeling_mike.pipeline_mike import MAX_TURNS, check_text

from ..checking.log import Log
from ..documents import READERS
from ..documents.files import MAX_ILLUSTRATED_BYTES
from ..watching import Watcher
from .uploads import Document, Tabs, joined
from .views import TEMPLATES, show_reply

HERE = Path(__file__).parent

FORGOTTEN = "is no longer on the server, which has restarted or needed the room. Upload it again."
NONE_READ = "None of your files could be read. The list of documents says why."

QUESTIONS = ["What can I ask?"]
SAMPLE_QUESTIONS = [
    "How long does the battery last?",
    "Tell me more.",
    "How do I reset it?",
    "Walk me through setting it up.",
    "Does it work with Alexa?",
]

HEADING = "<h1>MIKe</h1><p class='hint'>Answers from your documents, with sources.{}</p>"
# Gradio's own message box empties some time after Enter, and so loses what is typed meanwhile.
CHAT = """<div id="log" role="log" aria-label="Chat" tabindex="0"></div>
<p id="problem" class="problem" role="alert"></p>
<p id="progress" class="hint" role="status"></p>
<div id="questions"></div>
<div id="walk" hidden><span class="hint"></span><button>Back</button><button>Next</button></div>
<form id="draft">
<textarea aria-label="Message" placeholder="Ask a question" rows="1"></textarea><button>Send</button>
</form>"""
DOCUMENTS = f"""<h2>Documents</h2><ul id="files" aria-live="polite"></ul>
<label id="upload">Upload files, or drop them here <small class="hint">{" ".join(READERS)}</small>
<input type="file" multiple></label>"""
# The fonts are the system's, so that nothing is fetched from another host.
THEME = gr.themes.Base(
    primary_hue="indigo",
    neutral_hue="slate",
    radius_size="lg",
    font=[gr.themes.Font(name) for name in ("Inter", "Segoe UI", "Helvetica", "Arial", "sans-serif")],
    font_mono=[gr.themes.Font("monospace")],
).set(body_text_color_subdued="*neutral_500")

Tab = dict[str, Any]  # page.js sends its `tab` with each request


def server_functions(watcher: Watcher, tabs: Tabs, log: Log | None) -> list[Callable]:
    sample = None if watcher.assistant.index else watcher.assistant.extended(HERE / "sample")

    def own_documents(tab: Tab) -> list[Document]:
        held = tabs[tab["id"]]
        held.update(tab["removed"], tab["pasted"])
        own = [
            held.uploads.get(each["key"]) or Document.failed(each["name"], each.get("failure", FORGOTTEN))
            for each in tab["uploads"]
        ]
        return [*own, held.pasted] if tab["pasted"].strip() else own

    def read(tab: Tab) -> dict[str, Any]:
        own = own_documents(tab)
        given = sample if sample and not own else watcher.assistant
        files, taken = given.index.files, tabs[tab["id"]].pasted.size
        listed = zip_longest((each.apart_from(files) for each in own), tab["uploads"])
        listing = TEMPLATES.get_template("documents.html")
        return {
            "html": listing.render(own=listed, given=files, notices=watcher.notices, sample=given is sample),
            "questions": SAMPLE_QUESTIONS if given is sample else QUESTIONS,
            "taken": f"Added to the documents, as {taken:,} piece{'s' * (taken != 1)}." if taken else "",
        }

    def progress(tab_id: str) -> str:
        return tabs[tab_id].progress

    def duplicate(tab_ids: list[str]) -> None:
        original, copy = tab_ids
        tabs[copy].uploads |= tabs[original].uploads

    def answer(tab: Tab) -> dict[str, Any]:
        own, topic = own_documents(tab), tab["topic"].strip()
        asked = joined(watcher.assistant, *(each for each in own if each.size)) if own else sample or watcher.assistant
        if own and not asked.index:
            return {"error": NONE_READ}
        messages = tab["messages"][1 - 2 * MAX_TURNS :]
        try:
            check_text(messages[-1]["content"], "The message")
            reply = asked.reply(messages, topic)
        except InputError as error:
            return {"error": str(error)}
        if log:
            log.record(messages, reply, topic)
        message = {"role": "assistant", "content": reply["generated_text"], "knowledge": reply["knowledge"]}
        return {"html": show_reply(reply, asked.index), "message": message, "step": reply["step"]}

    return [read, progress, duplicate, answer]


def build_page(functions: list[Callable], default_topic: str | None, is_logged: bool) -> gr.Blocks:
    script = f"const MAX_BYTES = {MAX_ILLUSTRATED_BYTES};\n{(HERE / 'page.js').read_text(encoding='utf-8')}"
    html = partial(gr.HTML, apply_default_css=False, js_on_load=None)
    textbox = partial(gr.Textbox, interactive=True, autoscroll=False)
    with gr.Blocks(title="MIKe", analytics_enabled=False) as page, gr.Row():
        with gr.Column(scale=5, min_width=300, elem_id="conversation"):
            with gr.Row(elem_id="heading"):
                html(HEADING.format(" Questions and replies are logged." * is_logged), min_width=0)
                gr.Button("Clear", size="md", scale=0, min_width=70, elem_id="clear")
            chat = html(CHAT, js_on_load=script, server_functions=functions, elem_id="chat")
        with gr.Column(scale=2, min_width=280):
            html(DOCUMENTS)
            hint = "A line such as “# Tea” starts a document."
            pasted = textbox(label="Paste text", placeholder=hint, lines=7, max_lines=7, elem_id="pasted")
            html('<p id="taken" class="hint" role="status"></p>')
            topic = textbox(label="Topic", placeholder=default_topic or "Optional", max_lines=1, elem_id="topic")
        chat.restore(None, None, [pasted, topic], js="() => window.restored()")
    return page
