"""`hostler acp`."""

import argparse

from hostler.faces.acp import AcpFace
from hostler.main import stdio_connection
from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import LineFraming

from .options import add_home, home_of, start_logging


def configure(parser: argparse.ArgumentParser) -> None:
    add_home(parser)
    runs = parser.add_mutually_exclusive_group()
    runs.add_argument("--provider", help="the provider of new sessions (default: that of the folder's own agent)")
    runs.add_argument("--agent", help="the agent of new sessions, by name or id (default: the folder's own)")
    parser.add_argument("--model", help="the model of new sessions")
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> None:
    start_logging()
    settings = {"agent": args.agent, "provider": args.provider, "model": args.model}
    async with stdio_connection(home_of(args), LineFraming(MAX_MESSAGE_BYTES)) as connection:
        await connection.serve(AcpFace(connection, settings))
