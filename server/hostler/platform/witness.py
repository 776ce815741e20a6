"""Notes the moment at which this process dies."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import trio

from .environment import system_variables
from .programs import OUT_OF_REACH


async def start_witness(path: Path) -> trio.Process | None:
    """A process that writes to the file when its stdin closes. None if it cannot start."""
    if sys.platform == "win32":
        argv = [sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read(); print(file=open(sys.argv[1], 'w'))"]
    else:
        argv = ["/bin/sh", "-c", 'read _; echo > "$0"']
    quiet = subprocess.DEVNULL
    with suppress(OSError), trio.CancelScope(shield=True):
        return await trio.lowlevel.open_process(
            [*argv, str(path)],
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            env=system_variables(),
            cwd=os.sep,
            **OUT_OF_REACH,
        )
    return None
