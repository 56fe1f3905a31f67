"""`mike serve`"""

import os
import socket
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from ipaddress import ip_address

from modeling_mike import InputError

from .listening import add_address_arguments, cannot_listen
from .options import add_assistant_arguments, build_assistant

SERVER_KEY_VARIABLE = "MIKE_API_KEY"


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"If {SERVER_KEY_VARIABLE} is set, clients must send it as their API key."
    add_assistant_arguments(parser)
    add_address_arguments(parser, 8000, "default: %(default)s")
    parser.add_argument(
        "--allow_host",
        metavar="NAME",
        action="append",
        default=[],
        help="a name that clients call the server by, besides localhost and its addresses; may be repeated",
    )
    parser.add_argument(
        "--allow_origin",
        metavar="URL",
        action="append",
        default=[],
        help="a site whose pages may call the server, such as https://chat.example.com; may be repeated",
    )
    parser.add_argument(
        "--max_pending",
        metavar="N",
        type=int,
        default=32,
        help="how many requests may be under way before the next gets a 503 (default: %(default)s)",
    )


def run(args: Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The server needs FastAPI and uvicorn. Install this package's `serve` extra.")
    if args.max_pending < 1:
        raise InputError(f"--max_pending must be at least 1, not {args.max_pending}.")
    if "*" in "".join([*args.allow_host, *args.allow_origin]):
        raise InputError("--allow_host and --allow_origin take no wildcard. Give each name in full.")
    import uvicorn

    from ..server import Access, create_app

    access = Access(
        hosts=[name.lower() for name in (args.host, *args.allow_host)],
        origins=[origin.lower().rstrip("/") for origin in args.allow_origin],
        key=os.environ.get(SERVER_KEY_VARIABLE, "").strip(),
    )
    with _listen(args.host, args.port) as listener:  # first, so that a port in use costs no wait
        assistant = build_assistant(args)
        if not access.key and not ip_address(listener.getsockname()[0]).is_loopback:
            print(
                f"mike: Anyone who reaches this port can read the documents. Set {SERVER_KEY_VARIABLE}.",
                file=sys.stderr,
            )
        host = f"[{args.host}]" if ":" in args.host else args.host
        print(f"Serving {assistant.describe()} at http://{host}:{args.port}/v1. Ctrl-C stops it.", flush=True)
        app = create_app(assistant, access, args.max_pending)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        raise cannot_listen(host, port) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a body waits 40 ms behind its headers
    return listener
