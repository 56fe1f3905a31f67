"""`mike serve`"""

import os
from argparse import ArgumentParser, Namespace
from functools import partial
from importlib.util import find_spec

from modeling_mike import InputError

from .listening import add_names, add_server_arguments, run_server

PORT = 8000
SERVER_KEY_VARIABLE = "MIKE_API_KEY"


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"If {SERVER_KEY_VARIABLE} is set, clients must send it as their API key."
    add_server_arguments(parser, str(PORT), knowledge_required=True)
    add_names(parser, "--allow_origin", "URL", "a site whose pages may call the server, such as https://example.com")
    meaning = "how many requests may be under way before the next gets a 503 (default: %(default)s)"
    parser.add_argument("--max_pending", metavar="N", type=int, default=32, help=meaning)


def run(args: Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The server needs FastAPI and uvicorn. Install this package's `serve` extra.")
    if args.max_pending < 1:
        raise InputError(f"--max_pending must be at least 1, not {args.max_pending}.")
    from ..server import Access, create_app

    key = os.environ.get(SERVER_KEY_VARIABLE, "").strip()
    access = Access([args.host.lower(), *args.allow_host], args.allow_origin, key)
    create = partial(create_app, access=access, max_pending=args.max_pending)
    run_server(args, [PORT], create, "/v1", "" if key else f"Set {SERVER_KEY_VARIABLE}.")
