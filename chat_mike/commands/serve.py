"""`mike serve`"""

import os
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from modeling_mike import InputError

from .listening import add_address_arguments, full_name, is_local, listen, url_of
from .options import add_assistant_arguments, add_front_arguments, build_watcher, open_log, report

SERVER_KEY_VARIABLE = "MIKE_API_KEY"


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"If {SERVER_KEY_VARIABLE} is set, clients must send it as their API key."
    add_assistant_arguments(parser)
    add_front_arguments(parser)
    add_address_arguments(parser, 8000, "default: %(default)s")
    parser.add_argument(
        "--allow_origin",
        metavar="URL",
        type=full_name,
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
    from ..server import Access, create_app, http_server

    key = os.environ.get(SERVER_KEY_VARIABLE, "").strip()
    access = Access([args.host.lower(), *args.allow_host], args.allow_origin, key)
    with listen(args.host, [args.port]) as listener:
        log, watcher = open_log(args), build_watcher(args)
        if not key and not is_local(listener):
            report(f"Anyone who reaches this port can read the documents. Set {SERVER_KEY_VARIABLE}.")
        print(f"Serving {watcher.assistant.describe()} at {url_of(listener)}/v1. Ctrl-C stops it.", flush=True)
        with watcher.watching(report):
            http_server(create_app(watcher, access, args.max_pending, log)).run([listener])
