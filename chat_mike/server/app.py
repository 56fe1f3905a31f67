"""The routes, and the short queue in front of the assistant."""

import asyncio
import time
from functools import partial
from http import HTTPStatus
from types import ModuleType

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from ..checking.log import Log
from ..watching import Watcher
from . import completions, responses
from .access import Access
from .answers import MODEL, Answer
from .errors import HANDLED, ApiError, error_response
from .requests import Question, ResponseRequest, read_request

WORKERS = 4  # The model serves one at a time. The others may be waiting for a writer's endpoint.


def create_app(watcher: Watcher, access: Access, max_pending: int, log: Log | None = None) -> FastAPI:
    """Make the ASGI application. Past `max_pending` requests that wait or are being answered, the next gets a 503."""
    places, workers = asyncio.Semaphore(max_pending), asyncio.Semaphore(WORKERS)

    async def respond(protocol: ModuleType, kind: type[Question], request: Request) -> Response:
        question = await read_request(request, kind)
        if places.locked():
            message = "The server has too many requests waiting. Try again shortly."
            raise ApiError(HTTPStatus.SERVICE_UNAVAILABLE, message, "overloaded", headers={"Retry-After": "1"})
        async with places, workers:
            if await request.is_disconnected():
                raise ClientDisconnect
            answer = await run_in_threadpool(Answer, watcher.assistant, question, log)
        if question.stream:  # A reply is checked whole before any of it is shown, so all its events are ready at once.
            return Response("".join(protocol.events(answer)), media_type="text/event-stream")
        return JSONResponse(protocol.whole(answer))

    app = FastAPI(openapi_url=None, redirect_slashes=False, exception_handlers=dict.fromkeys(HANDLED, error_response))
    app.add_middleware(access.guard)
    app.add_middleware(CORSMiddleware, allow_origins=list(access.origins), allow_methods=["*"], allow_headers=["*"])
    model = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}
    app.add_route("/health", lambda _: JSONResponse({"status": "ok"}))
    app.add_route("/v1/models", lambda _: JSONResponse({"object": "list", "data": [model]}))
    app.add_route(f"/v1/models/{MODEL}", lambda _: JSONResponse(model))
    app.add_route("/v1/chat/completions", partial(respond, completions, Question), ["POST"])
    app.add_route("/v1/responses", partial(respond, responses, ResponseRequest), ["POST"])
    return app
