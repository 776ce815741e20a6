"""`hostler lsp`."""

import argparse

from hostler.faces.lsp import LspFace
from hostler.main import stdio_connection
from hostler.platform.process_exit import wait_for_exit
from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import ContentLengthFraming

from .options import add_home, home_of, start_logging


def configure(parser: argparse.ArgumentParser) -> None:
    add_home(parser)
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> int:
    start_logging()
    async with stdio_connection(home_of(args), ContentLengthFraming(MAX_MESSAGE_BYTES)) as connection:
        face = LspFace(connection, wait_for_exit)
        await connection.serve(face)
    return face.exit_code
