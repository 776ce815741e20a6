"""`hostler key`."""

import argparse
import getpass
import sys

from hostler.isolation import keys
from hostler.isolation.access import is_key
from hostler.platform.console import is_console

from .errors import Failure

_MAX_BYTES = 16 * 1024


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=main)
    commands = parser.add_subparsers(required=True, metavar="ACTION")
    for name, run, summary in (
        ("set", put, "Save a key, read from a hidden prompt or from stdin"),
        ("list", show, "Print the names of the saved keys"),
        ("delete", delete, "Remove a key"),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        command.set_defaults(run=run)
        if run is not show:
            command.add_argument("name", help="what endpoint.api_key_name calls the key")


def main(args: argparse.Namespace) -> None:
    try:
        args.run(args)
    except keys.KeyringFailed as error:
        raise Failure(str(error)) from None


def put(args: argparse.Namespace) -> None:
    if not (args.name.strip() and args.name.isprintable()):
        raise Failure("A key's name must be one line of text.")
    replaced = keys.get(args.name)  # With no keyring this fails, before the key is typed in vain.
    if not (key := _read_key(args.name).strip()):
        raise Failure("The key is empty. Nothing was saved.")
    if not is_key(key):
        raise Failure("A key is one word of ASCII, and this is not. Nothing was saved.")
    keys.put(args.name, key)
    print(f"{'Replaced' if replaced else 'Saved'} {args.name}. Name it in endpoint.api_key_name.")


def show(args: argparse.Namespace) -> None:
    for name in keys.names():
        print(name)


def delete(args: argparse.Namespace) -> None:
    if not keys.delete(args.name):
        raise Failure(f"The keyring has no key named {args.name}. `hostler key list` shows those it has.")


def _read_key(name: str) -> str:
    if is_console(sys.stdin):
        try:
            return getpass.getpass(f"Key for {name}: ")
        except EOFError:
            return ""
    if len(data := sys.stdin.buffer.read(_MAX_BYTES + 1)) > _MAX_BYTES:
        raise Failure(f"A key is at most {_MAX_BYTES} bytes. Nothing was saved.")
    return data.decode("utf-8-sig", errors="replace")
