"""The routes, and the short queue in front of the assistant."""

import asyncio
import time
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from ..assistant import Assistant
from .access import Access
from .completions import MODEL, Completion
from .errors import HANDLED, ApiError, error_response
from .requests import ChatRequest, read_request

WORKERS = 4  # The model serves one at a time. The others may be waiting for a writer's endpoint.


class Queue:
    def __init__(self, assistant: Assistant, max_pending: int) -> None:
        self.assistant = assistant
        self.places = asyncio.Semaphore(max_pending)
        self.workers = asyncio.Semaphore(WORKERS)

    async def complete(self, chat: ChatRequest, client: Request) -> Completion:
        if self.places.locked():
            message = "The server has too many requests waiting. Try again shortly."
            raise ApiError(HTTPStatus.SERVICE_UNAVAILABLE, message, "overloaded", headers={"Retry-After": "1"})
        async with self.places, self.workers:
            if await client.is_disconnected():
                raise ClientDisconnect
            return await asyncio.to_thread(Completion, self.assistant, chat)


def create_app(assistant: Assistant, access: Access, max_pending: int) -> FastAPI:
    """An ASGI application. Past `max_pending` requests that wait or are being answered, the next gets a 503."""
    queue = Queue(assistant, max_pending)
    model = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        dependencies=[Depends(access.check_caller)],
        exception_handlers=dict.fromkeys(HANDLED, error_response),
    )
    app.add_middleware(CORSMiddleware, allow_origins=list(access.origins), allow_methods=["*"], allow_headers=["*"])
    v1 = APIRouter(prefix="/v1", dependencies=[Depends(access.check_key)])

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok"}

    @v1.get("/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [model]}

    @v1.get(f"/models/{MODEL}")
    async def retrieve_model() -> dict[str, Any]:
        return model

    @v1.post("/chat/completions")
    async def complete(request: Request) -> Response:
        chat = await read_request(request)
        completion = await queue.complete(chat, request)
        if not chat.stream:
            return JSONResponse(completion.whole())
        # A reply is checked whole before any of it is shown, so all its events are ready at once.
        events = completion.events(with_usage=bool(chat.stream_options and chat.stream_options.include_usage))
        return Response("".join(events), media_type="text/event-stream")

    app.include_router(v1)
    return app
