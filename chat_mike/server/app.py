"""The routes, and the short queue in front of the assistant."""

import asyncio
import time
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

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
    model = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}
    app = FastAPI(openapi_url=None, redirect_slashes=False, exception_handlers=dict.fromkeys(HANDLED, error_response))
    app.add_middleware(access.guard)
    app.add_middleware(CORSMiddleware, allow_origins=list(access.origins), allow_methods=["*"], allow_headers=["*"])

    async def answer_in_turn(question: Question, client: Request) -> Answer:
        if places.locked():
            message = "The server has too many requests waiting. Try again shortly."
            raise ApiError(HTTPStatus.SERVICE_UNAVAILABLE, message, "overloaded", headers={"Retry-After": "1"})
        async with places, workers:
            if await client.is_disconnected():
                raise ClientDisconnect
            return await run_in_threadpool(Answer, watcher.assistant, question, log)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok"}

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [model]}

    @app.get(f"/v1/models/{MODEL}")
    async def retrieve_model() -> dict[str, Any]:
        return model

    @app.post("/v1/chat/completions")
    async def complete(request: Request) -> Response:
        question = await read_request(request, Question)
        answer = await answer_in_turn(question, request)
        if question.stream:
            return _streamed(completions.events(answer, bool(question.with_usage)))
        return JSONResponse(completions.whole(answer))

    @app.post("/v1/responses")
    async def respond(request: Request) -> Response:
        question = await read_request(request, ResponseRequest)
        answer = await answer_in_turn(question, request)
        return _streamed(responses.events(answer)) if question.stream else JSONResponse(responses.whole(answer))

    return app


def _streamed(events: Iterable[str]) -> Response:
    """A reply is checked whole before any of it is shown, so all its events are ready at once."""
    return Response("".join(events), media_type="text/event-stream")
