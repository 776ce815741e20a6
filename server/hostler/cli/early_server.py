"""Starts the server of `hostler run` before the client is imported, so that the two load at the same time.

This module must therefore import nothing that is slow to load.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from .errors import Failure
from .options import home_of

# How --help, --home and --server begin. argparse also takes their abbreviations.
_OTHER_SERVER_OR_NONE = ("-h", "--h", "--s")


@contextmanager
def early_server(argv: list[str]) -> Iterator["subprocess.Popen[bytes] | None"]:
    """The default server, if the command is going to use that one. It ends with the block."""
    with ExitStack() as stack:
        process = None
        if sys.platform != "win32" and _uses_default_server(argv):
            with suppress(OSError, Failure):  # The ordinary start meets the same fault, and reports it.
                process = stack.enter_context(_start())
                stack.callback(process.terminate)
        yield process


def server_environment() -> dict[str, str]:
    return {"HOSTLER_LOG": "error", **os.environ}


def _uses_default_server(argv: list[str]) -> bool:
    return argv[:1] == ["run"] and not any(word.startswith(_OTHER_SERVER_OR_NONE) for word in argv)


def _start() -> "subprocess.Popen[bytes]":
    """As `hostler.client.connect` would."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "hostler", "serve", "--home", str(home_of(argparse.Namespace(home=None)))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=server_environment(),
        start_new_session=True,
    )
