"""The page's controls, and the three things that its script asks of the server."""

from collections.abc import Callable, Container
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypedDict

import gradio as gr

from modeling_mike import InputError

from ..assistant import Assistant
from ..documents import READERS
from ..documents.files import MAX_ILLUSTRATED_BYTES
from .shelf import Shelf
from .views import show_documents, show_reply

HERE = Path(__file__).parent
HOUR = 3600
TABS_KEPT = 32  # Any other tab's documents are read again when it next asks.

QUESTIONS = ["What can I ask?"]
SAMPLE_QUESTIONS = [
    "How long does the battery last?",
    "Tell me more.",
    "How do I reset the camera?",
    "How do I download photos?",
    "Does it work with Alexa?",
]

HEADING = "<h1>MIKe</h1><p class='hint'>Answers from your documents, with sources.</p>"
# Gradio's own message box empties some time after Enter, and so loses what is typed meanwhile.
CHAT = """<div id="log" role="log" aria-label="Chat" tabindex="0"></div>
<p id="problem" class="problem" role="alert"></p>
<p id="progress" class="hint" role="status"></p>
<div id="questions"></div>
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


class Tab(TypedDict):
    """What page.js sends."""

    id: str
    files: dict[str, str]  # each upload's name, and Gradio's path for it
    pasted: str
    topic: str
    messages: list[dict[str, Any]]


def server_functions(assistant: Assistant, uploads: Container[str]) -> list[Callable]:
    sample = None if assistant.index else assistant.extended(HERE / "sample")
    shelf_of = lru_cache(TABS_KEPT)(lambda tab_id: Shelf(assistant, uploads))

    def read(tab: Tab) -> dict[str, Any]:
        entries = shelf_of(tab["id"]).stock(tab["files"], tab["pasted"])
        if sample and not any(entry.size for entry in entries.values()):
            return {"html": show_documents(entries, sample, sample=True), "questions": SAMPLE_QUESTIONS}
        return {"html": show_documents(entries, assistant, sample=False), "questions": QUESTIONS}

    def progress(tab_id: str) -> str:
        return shelf_of(tab_id).progress

    def answer(tab: Tab) -> dict[str, Any]:
        shelf = shelf_of(tab["id"])
        asked = shelf.joined(shelf.stock(tab["files"], tab["pasted"]))
        if sample and not asked.index:
            asked = sample
        try:
            reply = asked.reply(tab["messages"], tab["topic"].strip())
        except InputError as error:
            return {"error": str(error)}
        message = {"role": "assistant", "content": reply["generated_text"], "knowledge": reply["knowledge"]}
        return {"html": show_reply(reply, asked.index), "message": message}

    return [read, progress, answer]


def build_page(assistant: Assistant) -> gr.Blocks:
    script = (HERE / "page.js").read_text(encoding="utf-8")
    html = partial(gr.HTML, apply_default_css=False, js_on_load=None)
    textbox = partial(gr.Textbox, interactive=True, autoscroll=False)
    with gr.Blocks(title="MIKe", analytics_enabled=False, delete_cache=(HOUR, 24 * HOUR)) as page, gr.Row():
        with gr.Column(scale=5, min_width=300, elem_id="conversation"):
            with gr.Row(elem_id="heading"):
                html(HEADING, min_width=0)
                gr.Button("Clear", size="md", scale=0, min_width=70, elem_id="clear")
            functions = server_functions(assistant, page.upload_file_set)
            chat = html(CHAT, js_on_load=script, server_functions=functions, elem_id="chat")
        with gr.Column(scale=2, min_width=280):
            html(DOCUMENTS)
            hint = "A line such as “# Tea” starts a document."
            pasted = textbox(label="Paste text", placeholder=hint, lines=7, max_lines=7, elem_id="pasted")
            topic = textbox(label="Topic", placeholder=assistant.topic or "Optional", max_lines=1, elem_id="topic")
        chat.restore(None, None, [pasted, topic], js="() => window.restored")
    return page


def serve(assistant: Assistant, host: str, port: int | None) -> gr.Blocks:
    """Start the server in the background. `local_url` says where, and `close()` stops it."""
    page = build_page(assistant)
    page.launch(
        server_name=host,
        server_port=port,
        theme=THEME,
        css_paths=HERE / "page.css",
        max_file_size=MAX_ILLUSTRATED_BYTES,
        footer_links=[],
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        ssr_mode=False,
        run_history=False,
        enable_monitoring=False,
    )
    return page
