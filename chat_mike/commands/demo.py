"""`mike demo`"""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from modeling_mike import InputError

from .options import add_assistant_arguments, build_assistant


def add_arguments(parser: ArgumentParser) -> None:
    add_assistant_arguments(parser, knowledge_required=False)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")


def run(args: Namespace) -> None:
    if find_spec("gradio") is None:
        raise InputError("The demo needs Gradio. Install this package's `demo` extra, or run `pip install gradio`.")
    if args.port is not None and not 0 < args.port < 2**16:
        raise InputError(f"--port must be from 1 to 65535, not {args.port}.")
    from ..web.page import serve

    assistant = build_assistant(args)
    try:
        page = serve(assistant, args.host, args.port)
    except OSError:  # Gradio's own advice is for programmers.
        raise InputError(
            f"Cannot listen on {args.host}, port {args.port or 7860}. Try another --port or --host."
        ) from None
    print(f"The demo is at {page.local_url}. Ctrl-C stops it.", flush=True)
    page.block_thread()
