"""`hostler schema`."""

import argparse
from pathlib import Path

from hostler.schema import write

from .errors import Failure
from .screen import screen


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default="schema", type=Path, metavar="DIR", help="default: schema")
    parser.set_defaults(action=main)


def main(args: argparse.Namespace) -> None:
    try:
        paths = write(args.folder)
    except OSError as error:
        raise Failure(f"Cannot write into {args.folder}: {error.strerror}.") from None
    for path in paths:
        screen.out(str(path))
