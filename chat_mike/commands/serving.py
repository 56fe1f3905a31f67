"""`mike demo` and `mike serve`"""

import os
import socket
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address

from common_mike import UserError

from .flags import PORTS, SERVER_KEY_VARIABLE
from .opening import build_watcher, open_log, report

LIBRARIES = {"demo": ["gradio"], "serve": ["fastapi", "uvicorn"]}


def run(args: Namespace) -> None:
    if missing := next((name for name in LIBRARIES[args.command] if not find_spec(name)), None):
        raise UserError(f"This command needs {missing}. Install this package's `{args.command}` extra.")
    from ..server import Access, create_app, http_server

    # Listening comes first, so that a port in use costs no wait for the documents.
    with _listen(args.host, [args.port] if args.port else PORTS[args.command]) as listener:
        log, watcher, names = open_log(args), build_watcher(args), [args.host.lower(), *args.allow_host]
        if args.command == "demo":
            from ..web.app import create_app as create_page

            app, path, risk = create_page(watcher, Access(names, has_pages=True), log), "/", "The page has no login."
        else:
            key = os.environ.get(SERVER_KEY_VARIABLE, "").strip()
            app = create_app(watcher, Access(names, args.allow_origin, key), args.max_pending, log)
            path, risk = "/v1", "" if key else f"Set {SERVER_KEY_VARIABLE}."
        host, port, *_ = listener.getsockname()
        if risk and args.knowledge and not ip_address(host).is_loopback:
            report(f"Anyone who reaches this port can read the documents. {risk}")
        served = watcher.assistant.describe() if args.knowledge else "the sample"
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}{path}"
        print(f"Serving {served} at {url}. Ctrl-C stops it.", flush=True)
        with watcher.watching(report):
            http_server(app).run([listener])


def _listen(host: str, ports: Sequence[int]) -> socket.socket:
    for port in ports:
        with suppress(OSError):
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a body waits 40 ms behind its head
            return listener
    raise UserError(f"Cannot listen on {host}, port {ports[0]}. Try another --port or --host.")
