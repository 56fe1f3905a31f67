"""Where `mike demo` and `mike serve` listen, and by what names."""

import socket
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address

from modeling_mike import InputError

LOOPBACK = "127.0.0.1"
MAX_PORT = 65535


def add_address_arguments(parser: ArgumentParser, default_port: int | None, port_help: str) -> None:
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=_port, default=default_port, help=port_help)
    parser.add_argument(
        "--allow_host",
        metavar="NAME",
        type=full_name,
        action="append",
        default=[],
        help="a name that clients call the server by, besides localhost and its addresses; may be repeated",
    )


def full_name(text: str) -> str:
    if "*" in text:
        raise ArgumentTypeError("takes no wildcard. Give each name in full.")
    return text.lower().rstrip("/")


def listen(host: str, ports: Sequence[int]) -> socket.socket:
    """On the first port that is free. Call it before the documents are read, so that a port in use costs no wait."""
    for port in ports:
        with suppress(OSError):
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a body waits 40 ms behind its head
            return listener
    raise InputError(f"Cannot listen on {host}, port {ports[0]}. Try another --port or --host.")


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def is_local(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= MAX_PORT:
        raise ArgumentTypeError(f"must be from 1 to {MAX_PORT}, not {text}")
    return int(text)
