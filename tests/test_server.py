import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import openai
import pytest
import tiny
import uvicorn
from fronts import WALK, running, unsure_between, walking, with_notice
from picking import always_pick_a_sentence
from talking import talk_to

from chat_mike import Assistant
from chat_mike.answering.replies import NOT_SURE
from chat_mike.checking.log import Log
from chat_mike.commands.cli import main
from chat_mike.server import Access, create_app, hosting, requests
from chat_mike.server.requests import MAX_BODY_BYTES
from chat_mike.watching import Watcher

APPLIANCES = Path(__file__).parent / "cases/answers/appliances"
QUESTION = [{"role": "user", "content": "How many litres does the kettle hold?"}]
TOOLS = [{"type": "function", "function": {"name": "boil"}}]
KEY = "open-sesame"
SITE = "https://chat.example.com"


@contextmanager
def client_of(app):
    with (
        running(app) as server,
        openai.OpenAI(base_url=f"{server.url}v1", api_key=KEY, max_retries=0, timeout=90) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def assistant(checkpoint):
    with pytest.MonkeyPatch.context() as patch:
        always_pick_a_sentence(patch)
        yield Assistant(APPLIANCES, checkpoint)


@pytest.fixture(scope="module")
def client(assistant):
    with client_of(create_app(Watcher(assistant), Access(["docs.example.com"], [SITE], KEY), max_pending=2)) as client:
        yield client


@pytest.fixture(scope="module")
def http(client):
    with httpx2.Client(base_url=str(client.base_url), headers={"Authorization": f"Bearer {KEY}"}) as http:
        yield http


def ask(client, messages=QUESTION, **options):
    return client.chat.completions.create(model="any name", messages=messages, **options)


def text_of(completion):
    return completion.choices[0].message.content


def test_a_completion_is_the_assistants_reply_with_its_source(client, assistant):
    completion, reply = ask(client, temperature=0.7, n=1, tools=TOOLS, tool_choice="auto"), assistant.reply(QUESTION)
    openai.types.chat.ChatCompletion.model_validate(completion.model_dump())
    title, file = reply["knowledge"]["title"], f"{reply['knowledge']['title'].lower()}.md"
    assert text_of(completion) == f"{reply['generated_text']}\n\nSource: {title} ({file}, line 3)"
    assert completion.choices[0].finish_reason == "stop"
    extras = {"status": "answered", "writer": "quotation", "unchecked": False, "notice": None, "step": None}
    assert completion.model_extra == extras | {"sources": reply["sources"], "citations": reply["citations"]}
    prompt, written = (
        len(assistant.processor.tokenizer.tokenize(text)) for text in (QUESTION[0]["content"], text_of(completion))
    )
    assert completion.usage.to_dict() == {
        "prompt_tokens": prompt,
        "completion_tokens": written,
        "total_tokens": prompt + written,
    }
    assert APPLIANCES.name not in completion.to_json()


def test_small_talk_has_no_source(client):
    completion = ask(client, [{"role": "user", "content": "Thanks!"}])
    assert (completion.status, completion.sources) == ("social", [])
    assert "Source" not in text_of(completion)


def test_system_messages_and_content_parts_change_nothing(client):
    parts = [{"type": "text", "text": QUESTION[0]["content"]}]
    messages = [{"role": "system", "content": "Speak of toasters."}, {"role": "user", "content": parts, "name": "Al"}]
    assert text_of(ask(client, messages)) == text_of(ask(client))


def test_a_stream_says_what_the_whole_says(client, http):
    whole = ask(client)
    first, *words, last, usage = ask(client, stream=True, stream_options={"include_usage": True})
    assert first.choices[0].delta.role == "assistant"
    assert len(words) > 1 and "".join(chunk.choices[0].delta.content for chunk in words) == text_of(whole)
    assert last.choices[0].finish_reason == "stop"
    assert first.model_extra == last.model_extra == whole.model_extra
    assert (usage.choices, usage.usage, usage.id) == ([], whole.usage, first.id)
    with client.chat.completions.stream(model="mike", messages=QUESTION) as stream:
        assert stream.get_final_completion().sources == whole.sources
    raw = http.post("chat/completions", json={"messages": QUESTION, "stream": True})
    assert raw.headers["content-type"].startswith("text/event-stream")
    assert raw.text.endswith("}\n\ndata: [DONE]\n\n") and "usage" not in raw.text


def test_a_reply_is_cut_where_the_client_asks(client):
    whole = ask(client)
    short = ask(client, max_tokens=12)
    assert short.choices[0].finish_reason == "length" and 0 < short.usage.completion_tokens <= 12
    assert text_of(whole).startswith(text_of(short))
    assert ask(client, max_completion_tokens=whole.usage.completion_tokens).choices == whole.choices
    assert text_of(ask(client, stop="\n\nSource")) == whole.sources[0]["text"]


def test_a_follow_up_works_from_the_text_alone(client, assistant, monkeypatch):
    talk_to(assistant, monkeypatch)
    for title, said in [("Kettle", "two years"), ("Toaster", "five years")]:
        earlier = f"The warranty lasts {said}.\n\nSource: {title} ({title.lower()}.md, line 3)"
        messages = [
            {"role": "user", "content": "How long is the warranty?"},
            {"role": "assistant", "content": earlier, "knowledge": {"text": "The blender has three speeds."}},
            {"role": "user", "content": "Tell me more."},
        ]
        [source] = ask(client, messages).sources
        assert source["title"] == title and source["position"] > 3


def test_a_response_is_the_same_answer_whole_or_streamed(client):
    completion = ask(client)
    tools = {"tools": [{"type": "function", "name": "boil"}], "tool_choice": {"type": "allowed_tools", "mode": "auto"}}
    response = client.responses.create(model="mike", input=QUESTION[0]["content"], instructions="Be brief.", **tools)
    openai.types.responses.Response.model_validate(response.model_dump())
    assert (response.status, response.output_text) == ("completed", text_of(completion))
    assert (response.mike, response.usage.total_tokens) == (completion.model_extra, completion.usage.total_tokens)
    with client.responses.stream(model="mike", input=QUESTION) as stream:
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        assert "".join(deltas) == stream.get_final_response().output_text == response.output_text
    *_, last = client.responses.create(model="mike", input=QUESTION, max_output_tokens=3, stream=True)
    assert (last.type, last.response.incomplete_details.reason) == ("response.incomplete", "max_output_tokens")


def test_a_response_goes_on_from_earlier_output_and_not_from_an_id(client):
    first = client.responses.create(model="mike", input=QUESTION)
    again = {"role": "user", "content": [{"type": "input_text", "text": "Say that again."}]}
    assert client.responses.create(model="mike", input=[*QUESTION, *first.output, again]).mike == first.mike
    with pytest.raises(openai.BadRequestError, match="send the whole conversation"):
        client.responses.create(model="mike", input="More.", previous_response_id=first.id)
    for reference in ({"type": "item_reference", "id": first.output[0].id}, {"id": first.output[0].id}):
        with pytest.raises(openai.BadRequestError, match=r'"item_reference" is not supported.*store: false'):
            client.responses.create(model="mike", input=[*QUESTION, reference, again])
    with pytest.raises(openai.BadRequestError, match=r'"text\.format" is not supported'):
        client.responses.create(model="mike", input="More.", text={"format": {"type": "json_object"}})


@pytest.mark.parametrize("line", (APPLIANCES.parents[1] / "asking/requests.jsonl").read_text().splitlines(), ids=len)
def test_what_chat_clients_send_is_answered(http, line):
    request = json.loads(line)
    response = http.post(request["path"].removeprefix("/v1/"), json=request["body"])
    assert response.status_code == 200 and '"answered"' in response.text


def test_a_walk_and_a_notice_come_through_both_protocols(assistant, monkeypatch, tmp_path):
    (tmp_path / "tea.md").write_text(walking(monkeypatch, steps=3))
    with_notice(monkeypatch, "The judge is away.")
    messages = []
    with client_of(create_app(Watcher(assistant, [tmp_path]), Access(), 2)) as client:
        for said, number in [(WALK, 1), ("Next", 2), ("Why?", 2), ("Next", 3), ("Back", 2)]:
            messages.append({"role": "user", "content": said})
            whole, (*_, last) = ask(client, messages), ask(client, messages, stream=True)
            response = client.responses.create(model="mike", input=messages)
            assert whole.step == last.step == response.mike["step"] == {"number": number, "of": 3}
            assert response.output_text == text_of(whole) and text_of(whole).endswith("\n\nNote: The judge is away.")
            messages.append(whole.choices[0].message)


def test_clients_at_once_get_the_replies_that_each_gets_alone(client):
    asked = [[{"role": "user", "content": f"Is the {thing} heavy?"}] for thing in ("kettle", "toaster", "blender")] * 4
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda messages: text_of(ask(client, messages)), asked))
    assert together == [text_of(ask(client, messages)) for messages in asked[:3]] * 4


def test_a_request_can_restrict_the_answer_to_some_files(client):
    for name in ("toaster.md", "blender.md"):
        assert {source["source"] for source in ask(client, extra_body={"files": [name]}).sources} == {name}
    with pytest.raises(openai.BadRequestError, match="no source is named") as caught:
        ask(client, extra_body={"files": [str(APPLIANCES / "toaster.md")]})
    assert caught.value.param == "files"


def test_sources_are_linked_turns_logged_and_changes_noticed(checkpoint, assistant, tmp_path, monkeypatch):
    folder, log = tmp_path / "docs", tmp_path / "log.jsonl"
    folder.mkdir()
    (folder / "tea.md").write_text("Tea costs 3 pounds.")
    watcher = Watcher(Assistant(model=checkpoint, source_url="https://docs.example/{path}"), [folder])
    with client_of(create_app(watcher, Access(), 2, Log(log))) as client:
        assert text_of(ask(client)) == "Tea costs 3 pounds.\n\nSource: Tea (tea.md, line 1) https://docs.example/tea.md"
        (folder / "tea.md").write_text("Tea costs 14 pounds.")
        (folder / "jam.md").write_text("Jam is free.")
        assert watcher.refresh() or watcher.refresh()
        unsure_between(monkeypatch, "Tea", "Jam")
        unsure = ask(client)
    assert text_of(unsure).split("\n\n") == [
        NOT_SURE,
        "[1] Tea (tea.md, line 1)\nTea costs 14 pounds.",
        "[2] Jam (jam.md, line 1)\nJam is free.",
        "Source 1: https://docs.example/tea.md",
        "Source 2: https://docs.example/jam.md",
    ]
    assert [json.loads(line)["got"]["status"] for line in log.read_text().splitlines()] == ["answered", unsure.status]


HALVES = [
    b"",
    b"POST /v1/responses HT",
    b"POST /v1/responses HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{",
]


@pytest.mark.parametrize("half", HALVES, ids=len)
def test_half_a_request_times_out_and_holds_up_no_stop(assistant, monkeypatch, half):
    def send_half(server):
        connection = socket.create_connection(("127.0.0.1", server.port), timeout=10)
        connection.sendall(half)
        return connection

    monkeypatch.setattr(hosting, "GRACE_SECONDS", None)
    with running(create_app(Watcher(assistant), Access(), 2)) as server:
        with monkeypatch.context() as patch:
            patch.setattr(*((requests, "BODY_SECONDS") if half.endswith(b"{") else (hosting, "SILENCE_SECONDS")), 0.05)
            with send_half(server) as connection:
                assert connection.recv(12) == (b"HTTP/1.1 408" if half.endswith(b"{") else b"")
        with send_half(server) as connection:
            assert httpx2.get(f"{server.url}health").is_success  # By now the half has been read.
            server.should_exit = True
            assert connection.recv(12) == b""


def test_the_docs_example_runs(client, capsys):
    [snippet] = re.findall(r"```python\n(.*?)```", (tiny.ROOT / "docs" / "serving.md").read_text("utf-8"), re.DOTALL)
    exec(snippet.replace("http://127.0.0.1:8000/v1", str(client.base_url)).replace("unused", KEY))
    assert capsys.readouterr().out.count("Source: ") == 2


def test_models_and_health(client, http):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("mike").id] == ["mike"]
    assert http.get(http.base_url.join("/health"), headers={"Authorization": ""}).json() == {"status": "ok"}
    with pytest.raises(openai.NotFoundError, match="Chat is at POST /v1/chat/completions"):
        client.embeddings.create(model="mike", input="tea")


@pytest.mark.parametrize(
    "name, value",
    [
        ("tool_choice", "required"),
        ("tool_choice", TOOLS[0]),
        ("tool_choice", {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": TOOLS}}),
        ("n", 2),
        ("response_format", {"type": "json_object"}),
    ],
)
def test_what_mike_cannot_do_is_refused_by_name(client, name, value):
    with pytest.raises(openai.BadRequestError, match=f'"{name}" is not supported') as caught:
        ask(client, **{name: value})
    error = caught.value
    assert (error.type, error.param, error.code) == ("invalid_request_error", name, "unsupported_parameter")


def saying(content, role="user"):
    return json.dumps({"messages": [{"role": role, "content": content}]})


MALFORMED = {
    "The body: Invalid JSON: EOF": "{",
    "The body: Invalid JSON: recursion limit": '{"messages": ' + "[" * 10_000,
    "The body: Invalid JSON: unexpected end of hex escape": saying("\ud800"),
    "The body: Input should be an object": "[]",
    "messages: Field required": "{}",
    'messages[0] must be a dict with "role"': '{"messages": [{}]}',
    "must end with one from the user": '{"messages": []}',
    "the limit is 2,000": json.dumps({"messages": QUESTION * 2001}),
    "max_tokens: Input should be greater than 0": json.dumps({"messages": QUESTION, "max_tokens": 0}),
    "must be a string, not 7": saying(7),
    "not 'tool'": saying("7", "tool"),
    'must be a part with "text"': saying([{"type": "file", "file": {"filename": "kettle.md"}}]),
    "the limit is 20,000": saying("a" * 20_001),
}


@pytest.mark.parametrize("cause", MALFORMED)
def test_a_malformed_request_is_told_why(http, cause):
    response = http.post("chat/completions", content=MALFORMED[cause])
    assert response.status_code == 400 and cause in response.json()["error"]["message"]


def test_a_body_may_have_a_bom_but_not_any_size(http):
    assert http.post("chat/completions", content=saying("Hello").encode("utf-8-sig")).status_code == 200
    response = http.post("chat/completions", content=iter([b" " * MAX_BODY_BYTES, b"{}"]))
    assert (response.status_code, response.json()["error"]["code"]) == (413, "request_too_large")


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "Docs.example.com"}, 200),
        ({"Host": "localhost.example.com"}, 400),
        ({"Origin": SITE}, 200),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer café".encode()}, 401),
    ],
)
def test_who_may_ask(http, headers, status):
    response = http.post("chat/completions", content=saying("Hello"), headers=headers)
    assert response.status_code == status
    assert response.headers.get("access-control-allow-origin") == (SITE if SITE in headers.values() else None)


def test_overload_is_a_503_and_passes(client, assistant, http, monkeypatch):
    reply, arrived, go_on = assistant.reply, threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(assistant, "reply", lambda *turn: (arrived.release(), go_on.wait(60)) and reply(*turn))
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(ask, client) for _ in range(2)]
        assert all(arrived.acquire(timeout=60) for _ in waiting)
        refused, malformed = (http.post("chat/completions", content=saying(content)) for content in ("Hello", 7))
        health = http.get(http.base_url.join("/health"))
        go_on.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert (malformed.status_code, health.status_code) == (400, 200)
    assert [each.result().status for each in waiting] == [ask(client).status] * 2


@pytest.mark.parametrize("bug", [(APPLIANCES / "absent.md").read_text, iter([]).__next__], ids=["path", "stop"])
def test_a_bug_is_a_500_that_shows_no_path(client, assistant, monkeypatch, bug):
    monkeypatch.setattr(assistant, "reply", lambda *turn: bug())
    with pytest.raises(openai.InternalServerError, match="Its log has the cause") as caught:
        ask(client, extra_headers={"Connection": "close"})
    assert "absent.md" not in caught.value.response.text


def test_the_command_listens_on_loopback_and_replicas_share_an_index(checkpoint, tmp_path, monkeypatch, capsys):
    index, served = tmp_path / "appliances.safetensors", []
    assert main(["index", checkpoint, "--knowledge", str(APPLIANCES), "--output", str(index)]) == 0
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        command = ["serve", checkpoint, "--knowledge", str(index), "--port", str(port)]
        assert main(command) == 1
        assert f"Cannot listen on 127.0.0.1, port {port}." in capsys.readouterr().err
    with monkeypatch.context() as patch:
        patch.setenv("MIKE_API_KEY", KEY)
        patch.setattr(
            uvicorn.Server, "run", lambda self, sockets: served.append((self.config.app, sockets[0].getsockname()))
        )
        assert main(command) == main(command) == 0
    assert {address for _, address in served} == {("127.0.0.1", port)}

    always_pick_a_sentence(monkeypatch)
    with client_of(served[0][0]) as one, client_of(served[1][0]) as other:
        again = {"role": "user", "content": "Say that again."}
        first = ask(one)
        assert ask(other, [*QUESTION, first.choices[0].message, again]).sources == first.sources != []
        with pytest.raises(openai.AuthenticationError):
            ask(one.with_options(api_key="another"))
        with pytest.raises(openai.PermissionDeniedError):
            ask(one, extra_headers={"Origin": SITE})
