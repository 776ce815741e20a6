"""`hostler acp`."""

import argparse

from hostler.faces.acp import serve_acp

from .default import default_provider
from .options import add_home, home_of, start_logging


def configure(parser: argparse.ArgumentParser) -> None:
    add_home(parser)
    runs = parser.add_mutually_exclusive_group()
    runs.add_argument("--provider", help="the provider of new sessions (default: the one `hostler setup` saved)")
    runs.add_argument("--agent", help="the name or id of the agent of new sessions")
    parser.add_argument("--model", help="the model of new sessions")
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> None:
    start_logging()
    home = home_of(args)
    runs = {"agent": args.agent} if args.agent else {"provider": args.provider or default_provider(home)}
    await serve_acp(home, runs | {"model": args.model})
