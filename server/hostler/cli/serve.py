"""`hostler serve`."""

import argparse

from hostler.faces.serve import NativeFace
from hostler.main import stdio_connection
from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import ContentLengthFraming, LineFraming

from .options import add_home, home_of, start_logging


def configure(parser: argparse.ArgumentParser) -> None:
    add_home(parser)
    parser.add_argument(
        "--framing",
        choices=["lines", "content-length"],
        default="lines",
        help="one message per line (the default), or LSP's headers",
    )
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> None:
    start_logging()
    framing = LineFraming if args.framing == "lines" else ContentLengthFraming
    async with stdio_connection(home_of(args), framing(MAX_MESSAGE_BYTES)) as connection:
        await connection.serve(NativeFace(connection))
