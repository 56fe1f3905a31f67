"""The page, and what its controls do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Any

import gradio as gr

from modeling_mike import InputError
from modeling_mike.messages import check_text

from ..assistant import Assistant
from ..documents import MAX_TEXT_BYTES, READERS, DocumentError
from ..session import Session
from .explanation import PLACEHOLDER, explain
from .inputs import read_inputs
from .style import CSS, THEME

HEADING = "<h1>MIKe</h1><p>Chat about your documents. Click a reply to see where it came from, and who led.</p>"
HOUR = 3600


@dataclass
class Visit:
    """All that belongs to one browser tab."""

    inputs: tuple[str, list[str], str]  # the pasted text, uploads and topic that the session was made from
    session: Session


class Controls:
    def __init__(self, assistant: Assistant) -> None:
        self.assistant = assistant

    def send(
        self, visit: Visit | None, message: str, pasted: str, uploads: list[str] | None, topic: str
    ) -> Iterator[tuple[Any, ...]]:
        """Yield the visit, the message box, the transcript and the explanation, as the reply grows."""
        if not (message := message.strip()):
            yield (gr.skip(),) * 4
            return
        with _errors_shown():
            check_text(message, "The message")
            inputs = (pasted, uploads or [], topic.strip())
            if visit is None or visit.inputs != inputs:
                visit = Visit(inputs, self._open_session(*inputs))
            session = visit.session
            session.answer(message)
        yield (
            visit,
            "",
            _transcript(session),
            explain(session.turns[-1].reply, len(session.turns) - 1, session.assistant.index),
        )

    def _open_session(self, pasted: str, uploads: list[str], topic: str) -> Session:
        check_text(topic, "The topic")
        assistant = self.assistant.extended(read_inputs(pasted, uploads, topic))
        assistant.topic = topic
        if not assistant.index:
            raise InputError("Paste or upload some knowledge first.")
        return Session(assistant)


def inspect(visit: Visit | None, event: gr.SelectData) -> Any:
    number = (event.index if isinstance(event.index, int) else event.index[0]) // 2
    if visit is None or not 0 <= number < len(visit.session.turns):
        return gr.skip()
    return explain(visit.session.turns[number].reply, number, visit.session.assistant.index)


def restart(visit: Visit | None) -> tuple[Visit | None, list, str]:
    if visit:
        visit = Visit(visit.inputs, Session(visit.session.assistant))
    return visit, [], PLACEHOLDER


def build_page(assistant: Assistant) -> gr.Blocks:
    with gr.Blocks(title="MIKe", analytics_enabled=False, fill_width=True, delete_cache=(HOUR, 24 * HOUR)) as page:
        visit = gr.State()
        gr.HTML(HEADING, elem_id="heading")
        with gr.Row():
            with gr.Column(scale=3, min_width=260):
                topic = gr.Textbox(label="Topic", placeholder="Optional", max_lines=1)
                loaded = f"Leave it empty to use the {assistant.describe()} already loaded. " if assistant.index else ""
                pasted = gr.Textbox(
                    label="Knowledge",
                    info=f"{loaded}Changing it starts a new conversation.",
                    placeholder="Paste text here.\n\n# A line like this starts a document",
                    lines=16,
                    max_lines=16,
                    autoscroll=False,
                )
                uploads = gr.File(label="Documents", file_count="multiple", file_types=list(READERS), height=124)
            with gr.Column(scale=4, min_width=320):
                transcript = gr.Chatbot(
                    show_label=False, render_markdown=False, latex_delimiters=[], buttons=[], height=561, elem_id="chat"
                )
                message = gr.Textbox(
                    label="Message", show_label=False, placeholder="Say something", max_lines=4, submit_btn=True
                )
            with gr.Column(scale=4, min_width=320):
                why = gr.HTML(PLACEHOLDER, elem_id="why")

        hidden: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
        send = Controls(assistant).send
        message.submit(send, [visit, message, pasted, uploads, topic], [visit, message, transcript, why], **hidden)
        transcript.select(inspect, visit, why, **hidden)
        transcript.clear(restart, visit, [visit, transcript, why], **hidden)
    return page


def serve(assistant: Assistant, host: str, port: int | None) -> gr.Blocks:
    """Start the server in the background. `local_url` says where, and `close()` stops it."""
    page = build_page(assistant)
    page.launch(
        server_name=host,
        server_port=port,
        theme=THEME,
        css=CSS,
        max_file_size=MAX_TEXT_BYTES,
        footer_links=[],
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        ssr_mode=False,
        run_history=False,
        enable_monitoring=False,
    )
    return page


@contextmanager
def _errors_shown() -> Iterator[None]:
    try:
        yield
    except (DocumentError, InputError) as error:
        # Gradio shows the message as HTML.
        raise gr.Error(escape(str(error)), print_exception=False) from None


def _transcript(session: Session) -> list[dict[str, str]]:
    return [message for turn in session.turns for message in _exchange(turn.utterance, turn.reply["generated_text"])]


def _exchange(utterance: str, reply: str) -> list[dict[str, str]]:
    # With Markdown off, Gradio still renders HTML.
    return [{"role": "user", "content": escape(utterance)}, {"role": "assistant", "content": escape(reply)}]
