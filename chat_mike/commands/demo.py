"""`mike demo`"""

from argparse import ArgumentParser, Namespace
from functools import partial
from importlib.util import find_spec

from modeling_mike import InputError

from .listening import add_server_arguments, run_server

PORTS = range(7860, 7960)  # Gradio's


def add_arguments(parser: ArgumentParser) -> None:
    add_server_arguments(parser, f"the first free one from {PORTS[0]}", knowledge_required=False)


def run(args: Namespace) -> None:
    if find_spec("gradio") is None:
        raise InputError("The demo needs Gradio. Install this package's `demo` extra, or run `pip install gradio`.")
    from ..server import Access
    from ..web.app import create_app

    access = Access([args.host.lower(), *args.allow_host], has_pages=True)
    run_server(args, PORTS, partial(create_app, access=access), "/", "The page has no login.")
