"""What the tests of the terminal, the page and the server share."""

import socket
import threading
from contextlib import contextmanager

from talking import talk_to

from chat_mike import Assistant
from chat_mike.answering.excerpts import excerpt
from chat_mike.answering.policy import Decision, Policy
from chat_mike.answering.ranking import Ranking, Scored
from chat_mike.server import http_server

WALK = "Walk me through it"


@contextmanager
def running(app):
    """A server on the loopback interface, with its `port` and `url`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = http_server(app)
        server.port = listener.getsockname()[1]
        server.url = f"http://127.0.0.1:{server.port}/"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()


def unsure_between(monkeypatch, *wanted):
    """Every reply is unsure. It offers the whole section of the first piece that holds each of these."""

    def decide(policy, message, chat):
        index = policy.index
        picks = [next(row for row, piece in enumerate(index.pieces) if words in piece["text"]) for words in wanted]
        excerpts = [excerpt(index, pick, *index.section(pick)) for pick in picks]
        return Decision("unsure", excerpts, ranking=Ranking([Scored(pick, 0.4) for pick in picks]))

    monkeypatch.setattr(Policy, "decide", decide)


def walking(monkeypatch, steps):
    """Give a manual with a procedure of so many steps. With any assistant, `WALK` starts it and "Why?" is answered."""
    talk_to(None, monkeypatch).chances = {WALK: {"Turn knob 1.": 0.9}, "Why?": {"It is tea.": 0.9}}
    return "# Tea\n\nIt is tea.\n\n## Brewing\n\n" + "".join(f"{n}. Turn knob {n}.\n" for n in range(1, steps + 1))


def with_notice(monkeypatch, notice):
    reply = Assistant.reply
    monkeypatch.setattr(Assistant, "reply", lambda *given, **more: reply(*given, **more) | {"notice": notice})
