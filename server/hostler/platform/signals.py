"""How a server responds to signals."""

import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager

import trio

if sys.platform == "win32":
    _HANG_UP = signal.SIGBREAK  # Ctrl-Break, or the console has closed.
else:
    _HANG_UP = signal.SIGHUP


def ignore_job_control() -> None:
    """Ctrl-Z stops the client's whole process group, but other windows depend on the sessions that this server runs."""
    if sys.platform != "win32" and not os.isatty(0):
        for number in (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
            signal.signal(number, signal.SIG_IGN)


def exit_signals() -> AbstractContextManager[AsyncIterator[int]]:
    """SIGINT and SIGHUP stay ignored if the parent ignored them, as nohup does and a client that handles Ctrl-C."""
    heeded = [number for number in (signal.SIGINT, _HANG_UP) if signal.getsignal(number) != signal.SIG_IGN]
    return trio.open_signal_receiver(signal.SIGTERM, *heeded)
