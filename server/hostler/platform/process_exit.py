"""Waiting for a process that is not our child."""

import os
import sys
from contextlib import suppress

import trio

_POLL_SECONDS = 1


async def wait_for_exit(process_id: int) -> None:
    """Never returns if there is no such process at the start, as when the id comes from another machine."""
    if not is_running(process_id):
        await trio.sleep_forever()
    if sys.platform == "linux":
        with suppress(AttributeError, OSError), os.fdopen(os.pidfd_open(process_id), "rb", buffering=0) as process:
            await trio.lowlevel.wait_readable(process)
            return
    while is_running(process_id):
        await trio.sleep(_POLL_SECONDS)


def is_running(process_id: int) -> bool:
    try:
        if sys.platform == "win32":
            import psutil

            return psutil.pid_exists(process_id)  # There, signal 0 is Ctrl-C.
        os.kill(process_id, 0)
        return True
    except (OSError, OverflowError):
        return False
