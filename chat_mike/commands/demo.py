"""`mike demo`"""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from modeling_mike import InputError

from .listening import add_address_arguments, cannot_listen
from .options import add_assistant_arguments, build_assistant

FIRST_PORT = 7860  # Gradio's


def add_arguments(parser: ArgumentParser) -> None:
    add_assistant_arguments(parser, knowledge_required=False)
    add_address_arguments(parser, None, f"default: the first free one from {FIRST_PORT}")


def run(args: Namespace) -> None:
    if find_spec("gradio") is None:
        raise InputError("The demo needs Gradio. Install this package's `demo` extra, or run `pip install gradio`.")
    from ..web.page import serve

    assistant = build_assistant(args)
    try:
        page = serve(assistant, args.host, args.port)
    except OSError:  # Gradio's own advice is for programmers.
        raise cannot_listen(args.host, args.port or FIRST_PORT) from None
    print(f"The demo is at {page.local_url}. Ctrl-C stops it.", flush=True)
    page.block_thread()
