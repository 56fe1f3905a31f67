"""`mike demo`"""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from modeling_mike import InputError

from .listening import add_address_arguments, is_local, listen, url_of
from .options import add_assistant_arguments, add_front_arguments, build_watcher, open_log, report

PORTS = range(7860, 7960)  # Gradio's


def add_arguments(parser: ArgumentParser) -> None:
    add_assistant_arguments(parser, knowledge_required=False)
    add_front_arguments(parser)
    add_address_arguments(parser, None, f"default: the first free one from {PORTS[0]}")


def run(args: Namespace) -> None:
    if find_spec("gradio") is None:
        raise InputError("The demo needs Gradio. Install this package's `demo` extra, or run `pip install gradio`.")
    from ..server import Access, http_server
    from ..web.app import create_app

    with listen(args.host, [args.port] if args.port else PORTS) as listener:
        log, watcher = open_log(args), build_watcher(args)
        app = create_app(watcher, Access([args.host.lower(), *args.allow_host], has_pages=True), log)
        if args.knowledge and not is_local(listener):
            report("The page has no login, so anyone who reaches this port can read the documents.")
        print(f"The demo is at {url_of(listener)}/. Ctrl-C stops it.", flush=True)
        with watcher.watching(report):
            http_server(app).run([listener])
