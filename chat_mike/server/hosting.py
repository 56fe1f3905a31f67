"""Running an application, without waiting for ever on a client that falls silent."""

import asyncio
from typing import Any

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

SILENCE_SECONDS = 30.0  # in the middle of a request
GRACE_SECONDS = 5  # for the replies that are under way when the server is told to stop


class ImpatientProtocol(H11Protocol):
    """uvicorn times out only a connection that is idle between two requests."""

    timer: asyncio.TimerHandle

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.timer = self.loop.call_later(SILENCE_SECONDS, self._hang_up_if_incomplete)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self.timer.cancel()
        self.timer = self.loop.call_later(SILENCE_SECONDS, self._hang_up_if_incomplete)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.timer.cancel()

    def shutdown(self) -> None:
        super().shutdown()
        self._hang_up_if_incomplete()

    def _hang_up_if_incomplete(self) -> None:
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            self.transport.close()


def http_server(app: ASGIApp) -> uvicorn.Server:
    """Make a server, whose `run([listener])` serves until Ctrl-C or SIGTERM."""
    config = uvicorn.Config(
        app, http=ImpatientProtocol, ws="none", log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS
    )
    return uvicorn.Server(config)
