"""Where `mike demo` and `mike serve` listen."""

from argparse import ArgumentParser, ArgumentTypeError

from modeling_mike import InputError

LOOPBACK = "127.0.0.1"
MAX_PORT = 65535


def add_address_arguments(parser: ArgumentParser, default_port: int | None, port_help: str) -> None:
    parser.add_argument("--host", default=LOOPBACK, help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=_port, default=default_port, help=port_help)


def cannot_listen(host: str, port: int) -> InputError:
    return InputError(f"Cannot listen on {host}, port {port}. Try another --port or --host.")


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= MAX_PORT:
        raise ArgumentTypeError(f"must be from 1 to {MAX_PORT}, not {text}")
    return int(text)
