"""Waiting for a process that is not our child."""

import os

import trio

_POLL_SECONDS = 1


async def wait_for_exit(process_id: int) -> None:
    """Never returns if there is no such process at the start, as when the id comes from another machine."""
    if not _is_running(process_id):
        await trio.sleep_forever()
    try:
        descriptor = os.pidfd_open(process_id)
    except (AttributeError, OSError):  # Only Linux has pidfds.
        while _is_running(process_id):
            await trio.sleep(_POLL_SECONDS)
        return
    try:
        await trio.lowlevel.wait_readable(descriptor)
    finally:
        os.close(descriptor)


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except (OSError, OverflowError):
        return False
    return True
