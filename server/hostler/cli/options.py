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
    return absolute(args.home or os.environ.get("HOSTLER_HOME") or "~/.hostler")


def absolute(path: str) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except FileNotFoundError:
        raise Failure("The current folder no longer exists.") from None
    except RuntimeError:
        raise Failure(f"Cannot expand the ~ in {path}.") from None


def start_logging() -> None:
    """For the commands that are servers: log to stderr, at the level in HOSTLER_LOG."""
    level = os.environ.get("HOSTLER_LOG") or "info"
    if level.lower() not in LOG_LEVELS:
        raise Failure(f"HOSTLER_LOG is {level!r}. Use one of: {', '.join(LOG_LEVELS)}.")
    from hostler.launch.secrets import MaskingFormatter

    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("hostler: %(message)s"))
    logging.basicConfig(level=level.upper(), handlers=[handler])
