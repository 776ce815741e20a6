"""Starts a process that outlives this one, and that nothing aimed at this one's group, session or tree can reach.

As a script it is the go-between, which forks and exits: python -I -S daemon.py COMMAND...
"""

import os
import signal
import sys


async def start_daemon(argv: list[str], *, output: int, inherit: int) -> None:
    """It has this process's environment, and of its file descriptors only those two. Raises OSError."""
    # Here, so that the go-between starts fast.
    import subprocess

    import trio

    with trio.CancelScope(shield=True):
        go_between = await trio.lowlevel.open_process(
            [sys.executable, "-I", "-S", __file__, *argv],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            pass_fds=[inherit],
            start_new_session=True,
        )
        await go_between.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if os.fork() == 0:
        os.execv(sys.argv[1], sys.argv[1:])
