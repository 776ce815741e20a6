"""`hostler lsp`."""

import argparse

from hostler.faces.lsp import serve_lsp

from .default import default_provider
from .options import add_home, home_of, start_logging


def configure(parser: argparse.ArgumentParser) -> None:
    add_home(parser)
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> int:
    start_logging()
    home = home_of(args)
    return await serve_lsp(home, default_provider(home))
