"""Options that several commands share."""

import argparse
import logging
import os
from pathlib import Path

from .errors import Failure

LOG_LEVELS = ("debug", "info", "warning", "error")


def add_home(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--home", metavar="DIR", help="where hostler keeps its data ($HOSTLER_HOME, else ~/.hostler)")


def home_of(args: argparse.Namespace) -> Path:
    return Path(args.home or os.environ.get("HOSTLER_HOME") or "~/.hostler").expanduser().absolute()


def start_logging() -> None:
    """For the commands that are servers: log to stderr, at the level in HOSTLER_LOG."""
    level = os.environ.get("HOSTLER_LOG") or "info"
    if level.lower() not in LOG_LEVELS:
        raise Failure(f"HOSTLER_LOG is {level!r}. Use one of: {', '.join(LOG_LEVELS)}.")
    from hostler.sessions.secrets import MaskingFormatter

    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("hostler: %(message)s"))
    logging.basicConfig(level=level.upper(), handlers=[handler])
