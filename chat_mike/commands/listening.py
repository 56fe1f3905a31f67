"""What `mike demo` and `mike serve` share: where they listen, by what names, and how they run."""

import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from modeling_mike import InputError

from .options import add_assistant_arguments, add_front_arguments, build_watcher, open_log, report

MAX_PORT = 65535


def add_server_arguments(parser: ArgumentParser, default_port: str, knowledge_required: bool) -> None:
    add_assistant_arguments(parser, knowledge_required)
    add_front_arguments(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=_port, help=f"default: {default_port}")
    add_names(parser, "--allow_host", "NAME", "a name that clients call the server by, besides localhost")


def add_names(parser: ArgumentParser, flag: str, metavar: str, meaning: str) -> None:
    parser.add_argument(flag, metavar=metavar, type=_name, action="append", default=[], help=f"{meaning}; repeatable")


def run_server(args: Namespace, ports: Sequence[int], create_app: Callable[..., Any], path: str, risk: str) -> None:
    """Serve `create_app(watcher, log=log)` until Ctrl-C. Warn of the `risk` if other machines can reach it."""
    from ..server import http_server

    # Listening comes first, so that a port in use costs no wait for the documents.
    with _listen(args.host, [args.port] if args.port else ports) as listener:
        log, watcher = open_log(args), build_watcher(args)
        app, (host, port, *_) = create_app(watcher, log=log), listener.getsockname()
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
    raise InputError(f"Cannot listen on {host}, port {ports[0]}. Try another --port or --host.")


def _name(text: str) -> str:
    if "*" in text:
        raise ArgumentTypeError("takes no wildcard. Give each name in full.")
    return text.lower().rstrip("/")


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= MAX_PORT:
        raise ArgumentTypeError(f"must be from 1 to {MAX_PORT}, not {text}")
    return int(text)
