"""Commands for people."""

import argparse
import logging
import os
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.faces.serve import serve
from hostler.rpc import ContentLengthFraming, LineFraming


def main() -> None:
    parser = argparse.ArgumentParser(prog="hostler")
    command = parser.add_subparsers(required=True).add_parser("serve")
    command.add_argument("--home", default=os.environ.get("HOSTLER_HOME") or "~/.hostler")
    command.add_argument("--framing", choices=["lines", "content-length"], default="lines")
    args = parser.parse_args()
    logging.basicConfig(level=os.environ.get("HOSTLER_LOG", "info").upper(), format="hostler: %(message)s")
    framing = LineFraming if args.framing == "lines" else ContentLengthFraming
    trio.run(serve, Path(args.home).expanduser().absolute(), framing(p.MAX_MESSAGE_BYTES))
