"""The page as an ASGI application: who may ask, and the route that takes uploads."""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr
from fastapi import FastAPI, HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from ..checking.log import Log
from ..documents import read_file
from ..documents.files import MAX_ILLUSTRATED_BYTES
from ..server import Access
from ..server.errors import error_response
from ..watching import Watcher
from .page import HERE, THEME, build_page, server_functions
from .uploads import Tabs

# Gradio's other routes would store files, serve them and fetch addresses. The page needs none of that.
UNUSED_ROUTES = re.compile(r"/gradio_api/(?!component_server/?$|info/?$|heartbeat/)")
SUFFIXES = re.compile(r"(\.\w{1,16}){0,2}\Z", re.ASCII)


def create_app(watcher: Watcher, access: Access, log: Log | None = None) -> ASGIApp:
    tabs = Tabs(watcher.assistant.encoder)
    app = FastAPI(openapi_url=None, exception_handlers={ClientDisconnect: error_response})

    @app.put("/uploads/{tab_id}/{key}")
    async def upload(request: Request, tab_id: str, key: str, name: str, replacing: str = "") -> int:
        """Add a document, and give its number of pieces. The file is on disk only while it is read."""
        with TemporaryDirectory(prefix="mike-") as folder:
            file = Path(folder, f"upload{next(SUFFIXES.finditer(name))[0]}")
            with file.open("wb") as content:
                async for part in request.stream():
                    if content.tell() + len(part) > MAX_ILLUSTRATED_BYTES:
                        raise HTTPException(413)
                    content.write(part)
            reading = await asyncio.to_thread(read_file, file, name)
        return (await asyncio.to_thread(tabs[tab_id].add, key, name, reading, replacing)).size

    gr.mount_gradio_app(
        app,
        build_page(server_functions(watcher, tabs, log), watcher.assistant.topic, is_logged=bool(log)),
        "/",
        theme=THEME,
        css_paths=HERE / "page.css",
        footer_links=[],
        show_error=False,
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
    )
    return access.guard(app, closed=UNUSED_ROUTES)
