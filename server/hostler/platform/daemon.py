"""Starts a process that outlives this one, and that nothing aimed at this one's group, session or tree can reach."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import BinaryIO

import trio

from .programs import OUT_OF_REACH

if sys.platform == "win32":
    import msvcrt

    from .windows.shared_files import open_shared

_GO_BETWEEN = str(Path(__file__).with_name("go_between.py"))


def open_log(path: Path) -> BinaryIO:
    """For a daemon's output, at its end. Only this user can read the file, and it can be deleted while it is open."""
    if sys.platform == "win32":
        descriptor = open_shared(path, write=True)
    else:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    return os.fdopen(descriptor, "ab")


async def start_daemon(argv: list[str], *, output: int, inherit: int) -> None:
    """It has this process's environment, and of its file descriptors only those two. Raises OSError.

    It gets one more argument, which `inherited` turns into its copy of `inherit`.
    """
    command = [sys.executable, "-I", "-S", _GO_BETWEEN, *argv]
    start = partial(trio.lowlevel.open_process, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=os.sep)
    with trio.CancelScope(shield=True):
        if sys.platform == "win32":
            handle, flags = msvcrt.get_osfhandle(inherit), OUT_OF_REACH["creationflags"]
            os.set_handle_inheritable(handle, True)
            startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]})
            start = partial(start, [*command, str(handle)], startupinfo=startup)
            try:
                go_between = await start(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
            except PermissionError:  # This process is in a job that lets nothing leave it.
                go_between = await start(creationflags=flags)
        else:
            go_between = await start([*command, str(inherit)], pass_fds=[inherit], **OUT_OF_REACH)
        await go_between.wait()


def inherited(argument: str) -> int:
    """In the daemon: the descriptor, which its own children do not get."""
    descriptor = int(argument)
    if sys.platform == "win32":
        descriptor = msvcrt.open_osfhandle(descriptor, 0)
    os.set_inheritable(descriptor, False)
    return descriptor
